"""Servers such as gunicorn fork after they have loaded the application."""

import os
import subprocess
import sys

import pytest

from tests.support import quick

HOST = """
import os, signal, sys, vindex

def work(library):
    return library.thumbnail(library.search("a cat")[0].asset_id, 1)

library = vindex.Library(sys.argv[1])
expected = work(library)
if not (child := os.fork()):
    signal.alarm(120)
    try:
        work(library)
    except vindex.VindexError as error:
        print(error)
    library.close()
    with vindex.Library(sys.argv[1]) as own:
        sys.exit(work(own) != expected)
print(os.waitpid(child, 0)[1], work(library) == expected)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_fork_is_told_to_open_its_own_library_and_never_hangs(library, root, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    quick.with_small_model(library).build(root)
    said = subprocess.check_output([sys.executable, "-c", HOST, library.folder], text=True)
    assert said.splitlines() == [
        "This Library was used before the process forked. Open another.",
        "0 True",
    ]
