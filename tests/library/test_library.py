import os
import re
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import vindex

GUEST = """
import logging, signal, sys, typing
before = len(sys.modules)
import vindex
assert len(sys.modules) - before < 25 and "numpy" not in sys.modules
network = ("socket.connect", "socket.getaddrinfo")
sys.addaudithook(lambda event, _: event in network and sys.exit(event))

def settings():
    handlers = [signal.getsignal(number) for number in signal.Signals]
    return handlers, logging.root.handlers[:], logging.root.level

untouched = settings()
with vindex.Library(sys.argv[1]) as library:
    library.build(sys.argv[2])
    assert library.search("a cat", exact=True)
assert settings() == untouched
assert "torch" not in sys.modules
"""


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


def test_it_is_a_quiet_guest_in_a_script_with_no_main_guard(tmp_path, root):
    with vindex.Library(tmp_path / "index") as library:
        library.fetch()
    for name in ("host.py", "query.py", "indexer.py"):
        (tmp_path / name).write_text(GUEST)
    done = subprocess.run(
        [sys.executable, tmp_path / "host.py", tmp_path / "index", root],
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_the_examples_in_the_manual_run(tmp_path, studio, shots, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("footage").mkdir()
    shutil.copy(shots["galaxies"], "footage")
    shutil.copy(studio["prores.mov"], "a.mov")
    shutil.copy(studio["long_gop.mp4"], "proxy.mp4")
    shutil.copy(studio.folder / "cover.jpg", "still.jpg")
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert "10:00:03:08 10:00:06:17" in Path("selects.edl").read_text()


def test_a_hosts_id_survives_new_metadata_a_new_path_and_a_new_file(library, root, shots):
    library.build(root)
    assert (
        library.add(root / "cat.mp4", asset_id="MAM-17", metadata={"project": "spring"}).asset_id
        == "MAM-17"
    )
    assert len(library.assets()) == 2
    library.update(
        "MAM-17",
        metadata={"project": "summer"},
        path=(root / "cat.mp4").rename(root / "kitten.mp4"),
    )
    assert library.search("a cat", where={"project": "spring"}) == []
    assert library.search("a cat", where={"project": "summer"}, exact=True)[0].path == str(
        root / "kitten.mp4"
    )
    assert library.build(root).seconds == 0
    assert library.add(shots["coffee"], asset_id="MAM-17").metadata == {"project": "summer"}
    assert not library.search("a cat")
    assert library.remove("MAM-17") == 1
    assert {hit.path for hit in library.search("a cup of coffee", min_score=0)} == {
        str(root / "space/rocket.mp4")
    }


def test_a_proxy_answers_with_its_masters_path_and_timecode(library, studio):
    library.add(studio["long_gop.mp4"], master="/vault/A001.braw", timecode="10:00:00:00")
    [hit] = library.search("a rocket on a launch pad", exact=True, folder="/vault")
    assert (hit.path, hit.frame_rate, hit.start_timecode, hit.end_timecode) == (
        "/vault/A001.braw",
        25,
        "10:00:03:08",
        "10:00:06:17",
    )


def test_bad_arguments_name_their_cause_and_change_nothing(library, root, shots, tmp_path):
    library.add(root / "cat.mp4", asset_id="cat")
    (root / "broken.mp4").touch()
    before, new = (library.assets(), library.status().events), shots["coffee"]
    for attempt, cause in [
        (lambda: library.search("  "), "empty"),
        (lambda: library.search(7), "must be text"),
        (lambda: library.search("x" * 3000), "limit is 2,000"),
        (lambda: library.search("\udce9"), "Unicode"),
        (lambda: library.search(), "one of text"),
        (lambda: library.search("a", k=0), "k must"),
        (lambda: library.search("a", k=10**9), "10,000"),
        (lambda: library.search("a", offset=-1), "offset must"),
        (lambda: library.search("a", min_score=float("nan")), "min_score"),
        (lambda: library.search("a", within=17), "within"),
        (lambda: library.search("a", within=[None]), "must be text"),
        (lambda: library.search("a", where=[1]), "where"),
        (lambda: library.search("a", whithin=[]), "no option called whithin"),
        (lambda: library.search("a", recorded_from="01/02/2024"), "2024-05-31"),
        (lambda: library.search(said="?!"), "1 to 48 words"),
        (lambda: library.search(image=b"not a picture"), "damaged"),
        (lambda: library.search(image=tmp_path / "gone.jpg"), "gone.jpg"),
        (lambda: library.search(like=("cat", 1, 99)), "end must"),
        (lambda: library.add(new, metadata={"a": {1, 2}}), "JSON"),
        (lambda: library.add(new, metadata={1: 2}), "key"),
        (lambda: library.add(new, metadata=nested(100)), "nested"),
        (lambda: library.add(new, metadata={"a": "x" * 2**20}), "limit"),
        (lambda: library.add(new, asset_id=""), "empty"),
        (lambda: library.add(new, timecode="10:00:00:27"), "does not exist at 25"),
        (lambda: library.add(new, progress=3), "progress"),
        (lambda: library.add(new, grounder=tmp_path), "model.safetensors"),
        (lambda: library.add(root), "folder"),
        (lambda: library.add(root / "broken.mp4", asset_id="cat"), "empty"),
        (lambda: library.add(root / "cat.mp4", asset_id="other"), "already the asset"),
        (lambda: library.update("cat", metadata={"a": 1}, timecode="soon"), "timecode"),
        (lambda: library.update("cat", path=new), "same size"),
        (lambda: library.remove(["cat", "dog"]), "dog"),
        (lambda: library.build(tmp_path / "typo"), "typo"),
        (lambda: library.import_features(root, fps=0), "fps"),
        (lambda: library.export([("cat", 0, 1)], tmp_path / "out.aaf"), ".edl"),
        (lambda: library.events("dog"), "dog"),
    ]:
        with pytest.raises(vindex.VindexError, match=re.escape(cause)):
            attempt()
    assert (library.assets(), library.status().events) == before


def test_many_threads_search_while_others_add(library, shots):
    library.add(shots["cat"])
    expected, done = library.search("a cat"), threading.Event()

    def keep_searching():
        while not done.wait(0.05):
            assert library.search("a cat") == expected

    with ThreadPoolExecutor(8) as threads:
        searchers = [threads.submit(keep_searching) for _ in range(4)]
        try:
            list(threads.map(library.add, shots.values()))
        finally:
            done.set()
        assert [searcher.result() for searcher in searchers] == [None] * 4
    assert len(library.assets("indexed")) == len(shots)


def test_any_file_name_is_indexed_found_and_filtered(library, shots, tmp_path):
    names = [
        "take:2.mp4",
        "-dash.mp4",
        "100% %03d.mp4",
        'it\'s "q" #1.mp4',
        "\u65c5\U0001f389.mp4",
        os.fsdecode(b"caf\xe9.mp4"),
    ]
    (tmp_path / "names").mkdir()
    paths = [str(shutil.copy(shots["cat"], tmp_path / "names" / name)) for name in names]
    assert library.build(tmp_path / "names").indexed == len(names)
    assert [library.search("a cat", within=path, exact=True)[0].path for path in paths] == paths


def test_an_upgrade_is_advised_only_where_there_is_footage_to_embed(
    library, footage, shots, untrained_model
):
    footage.save("features", ("cat", 4))
    library.import_features(footage.folder, fps=1)
    assert library.status().attention == []
    cat = library.add(shots["cat"])
    assert "To move to it: vindex upgrade" in library.status().attention[0]
    with pytest.raises(vindex.VindexError, match="has not changed over"):
        library.upgrade(model=f"local-dir:{untrained_model}")
    assert "has 1 video to go" in library.status().attention[0]
    library.remove(cat.asset_id)
    assert library.status().attention == []
