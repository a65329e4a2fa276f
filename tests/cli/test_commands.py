import json
import os
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.programs import SHARED_DATA, needs_shared_data, rows, vindex, vindex_here


def test_build_search_list_events_export_and_remove(root, tmp_path):
    (root / "broken.mp4").touch()
    assert "broken.mp4: the file is empty" in vindex("build", root, status=3).stderr
    assert vindex("search", "a", "cat", cwd=root).stdout.split()[2:] == [
        "0:00.0",
        "-",
        "0:02.0",
        "cat.mp4",
    ]
    listed = rows(vindex("list", "--json"))
    assert [(row["state"], row["duration"], row["reason"]) for row in listed] == [
        ("failed", None, "the file is empty"),
        ("indexed", 2, None),
        ("indexed", 2, None),
    ]
    assert rows(vindex("events", listed[1]["asset_id"], "--json")) == [{"start": 0, "end": 2}]
    assert "1 failed" in vindex("status", "--check").stdout
    vindex("export", "a cat", "-o", tmp_path / "cut.edl", "--map-path", f"{root}=/Volumes/raid")
    assert "/Volumes/raid/cat.mp4" in (tmp_path / "cut.edl").read_text()
    missed = vindex("search", "a cat", "--within", "space", cwd=root)
    assert (missed.stdout, missed.stderr.splitlines()[0]) == ("", "No match. The nearest misses:")
    vindex("remove", "space", "broken.mp4", cwd=root)
    assert [row["path"] for row in rows(vindex("list", "--json"))] == [str(root / "cat.mp4")]


def test_a_queries_file_is_answered_in_order(footage, tmp_path):
    footage.save("pets", ("cat", 5), ("coffee", 5))
    footage.save("other", ("cat", 3))
    vindex("import", footage.folder, "--fps", 1)
    asked = [
        {"query": "a cup of coffee"},
        {"query": "a cat", "within": ["other"]},
        {"query": "a cat", "within": []},
    ]
    (tmp_path / "queries").write_text(
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, asked)), encoding="utf-8"
    )
    answers = rows(vindex("search", "--queries", tmp_path / "queries", "--json"))
    assert [
        [(hit["asset_id"], hit["path"], hit["end"]) for hit in answer["hits"]] for answer in answers
    ] == [[("pets", None, 10)], [("other", None, 3)], []]
    (tmp_path / "queries").write_text('{"query": "a cat"}\na dog\n')
    assert "line 2" in vindex("search", "--queries", tmp_path / "queries", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["build", "no-such-folder"], "Check the spelling"),
        (["search", "a cat"], "vindex build FOLDER"),
        (["search", " "], "Say what to look for"),
        (["import", ".", "--fps", "1"], "<asset id>.npy"),
        (["remove", "something"], "vindex build FOLDER"),
    ],
)
def test_a_mistake_gets_one_line_that_says_what_to_do(tmp_path, arguments, advice):
    [line] = vindex(*arguments, status=1, cwd=tmp_path).stderr.splitlines()
    assert advice in line
    assert list(tmp_path.iterdir()) == []


def test_wrong_usage_has_its_own_status():
    assert "--image" in vindex("search", status=2).stderr


def test_a_failed_download_says_what_to_do(root, tmp_path):
    with socket.socket() as closed:  # bound, but not listening
        closed.bind(("127.0.0.1", 0))
        unreachable = {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HOME": str(tmp_path),
            "VINDEX_MODELS": str(tmp_path),
        }
        lines = vindex("build", root, status=1, env=os.environ | unreachable).stderr.splitlines()
    assert len(lines) == 2
    assert "run `vindex fetch` elsewhere" in lines[1]


def test_no_command_imports_torch_and_help_imports_almost_nothing(root):
    vindex("build", root)
    for arguments, heavy in [
        (["--help"], "numpy"),
        (["list"], "onnxruntime"),
        (["status"], "faiss"),
        (["search", "a cat"], "av"),
    ]:
        imports = vindex(
            *arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        ).stderr.split()
        assert "click" in imports
        assert not {"torch", heavy} & set(imports)


def test_a_name_cannot_send_escapes_to_the_terminal(root):
    (root / "cat.mp4").rename(root / "\x1b[2J\udce9.mp4")
    vindex("build", root)
    assert "\\x1b[2J\\udce9.mp4" in vindex("list").stdout


def test_the_wheel_alone_runs_the_demo(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=Path(__file__).parents[2],
        check=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path)
    where = subprocess.check_output(
        [sys.executable, "-c", "import vindex; print(vindex.__file__)"], cwd=tmp_path, text=True
    )
    assert where.startswith(str(tmp_path))
    done = vindex("demo", cwd=tmp_path)
    assert [line.split()[2] for line in done.stdout.splitlines() if "space.mp4" in line] == [
        "0:05.6"
    ]
    assert sorted(
        line.split()[2] for line in done.stdout.splitlines() if "morning.mp4" in line
    ) == ["0:06.4", "0:16.4"]
    assert "No match" in done.stderr


@needs_shared_data
def test_real_footage_is_found(tmp_path):
    for name in ("big_buck_bunny.mp4", "bottle-detection.mp4"):
        shutil.copy(SHARED_DATA / "footage" / name, tmp_path)
    vindex("build", tmp_path)
    assert "bunny" in vindex("search", "a cartoon rabbit", "-k", 1).stdout
    assert "bottle" in vindex("search", "water bottles on a table", "-k", 1).stdout


def test_a_search_fills_a_collection_that_is_listed_shown_and_exported(root, tmp_path):
    vindex_here("build", root)
    found = vindex_here("search", "a cat", "--json").stdout
    [listed] = rows(vindex_here("list", "--name", "ROCK", "--order", "newest", "--json"))
    rocket = listed["asset_id"]
    typed = json.dumps({"asset_id": rocket, "start": 0.4, "end": 1})
    wrong = vindex("collections", "add", "Cut", input=typed.replace(rocket, "typo"), status=1)
    assert "no asset 'typo'" in wrong.stderr
    assert not vindex_here("collections").stdout
    vindex("collections", "add", "Cut", "--note", "keep", input=found + typed)
    assert [row["exact"] for row in rows(vindex_here("collections", "show", "cut", "--json"))] == [
        True,
        False,
    ]
    vindex_here("remove", root / "cat.mp4")
    assert "cat.mp4  (removed)  - keep" in vindex_here("collections", "show", "Cut").stdout
    done = vindex_here("export", "--collection", "Cut", "-o", tmp_path / "cut.edl")
    assert "select 1 was left out" in done.stderr
    assert "Exported 1 moment." in done.stderr
    vindex_here("export", "--collection", "Cut", "-k", 1, "-o", tmp_path / "cut.edl", status=2)
    assert [(row["name"], row["count"]) for row in rows(vindex_here("collections", "--json"))] == [
        ("Cut", 2)
    ]
    elsewhere = vindex_here("collections", "--index", tmp_path / "none", "delete", "Cut", status=1)
    assert "There is no index" in elsewhere.stderr
    assert "had 2 selects" in vindex_here("collections", "delete", "Cut").stderr
