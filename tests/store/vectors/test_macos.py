"""On a Mac, a process that loads both torch and FAISS aborts. The rule is tested on any system."""

import json
import subprocess
import sys

import pytest

HOST = """
import json, sys
import psutil, torch, vindex
from vindex.models.backbone import CLIP_MODEL
from vindex.store.vectors import vector_file

def libraries(process):
    paths = " ".join(part.path for part in process.memory_maps())
    return [name for name in ("libtorch", "faiss") if name in paths]

host, vector_file.IS_KEPT_APART = psutil.Process(), True
with vindex.Library(sys.argv[1]) as library:
    library.build(sys.argv[2], model=CLIP_MODEL)
    hits = [(hit.path, hit.start, hit.score) for hit in library.search("a cat")]
    children = [libraries(child) for child in host.children(recursive=True)]
    faults = library.check()
print(json.dumps([hits, faults, libraries(host), children, host.children()]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the maps of processes")
def test_a_host_that_uses_torch_builds_and_searches_without_loading_faiss(library, root):
    done = subprocess.run(
        [sys.executable, "-c", HOST, library.folder, root], capture_output=True, check=True
    )
    hits, faults, in_host, in_children, left_running = json.loads(done.stdout)
    assert (faults, in_host, left_running) == ([], ["libtorch"], [])
    assert list(filter(None, in_children)) == [["faiss"]]
    assert hits == [[hit.path, hit.start, hit.score] for hit in library.search("a cat")] != []
