"""What differs on Windows. `scripts/wine` runs these, as a user whose name is not ASCII."""

import contextlib
import os
import shutil
import subprocess
import time
import unicodedata

import pytest

from tests.support.programs import VINDEX
from vindex import Library
from vindex.media import tasks
from vindex.models.backbone.accelerated import AcceleratedTower
from vindex.system.workers import WorkerPool

pytestmark = pytest.mark.skipif(os.name != "nt", reason="this is not Windows")


def piped(*arguments):
    done = subprocess.run([*VINDEX, *map(str, arguments)], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def test_the_main_job_with_names_in_any_script_and_piped_output(root, tmp_path):
    name = unicodedata.normalize("NFD", "Café 東京")
    (root / "cat.mp4").rename(root / f"{name}.mp4")
    subtitle = "1\n00:00:00,500 --> 00:00:01,500\n" + "Привет"
    (root / "CAFÉ 東京.SRT").write_text(subtitle, encoding="utf-8")
    piped("build", root, "--exclude", "SPACE\\rocket.mp4")
    assert name in piped("list")
    assert "rocket" not in piped("list")
    assert name in piped("search", "a cat 猫", "--min-score", 0, "--within", root / "café 東京.MP4")
    assert "Привет" in piped("search", "--said", "привет")
    mapping = f"{str(root).upper()}=/Volumes/cards"
    piped("export", "a cat", "-o", tmp_path / "猫.edl", "--map-path", mapping)
    assert f"/Volumes/cards/{name}.mp4" in (tmp_path / "猫.edl").read_text("utf-8")
    piped("export", "a cat", "-o", tmp_path / "clips")
    assert [clip.name[3:].startswith(name) for clip in (tmp_path / "clips").iterdir()] == [True]


def test_an_edit_that_keeps_the_size_and_date_is_noticed(library, root):
    path, before = root / "cat.mp4", (root / "cat.mp4").stat()
    library.build(root)
    time.sleep(0.05)  # The clock ticks every 16 ms.
    with path.open("r+b") as file:
        file.seek(path.read_bytes().index(b"x264 - core"))
        file.write(b"X")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert library.build(root).indexed == 1


def test_a_closed_library_holds_no_file_open(root, tmp_path):
    with Library(tmp_path / "index") as library:
        library.build(root)
        library.thumbnail(library.search("a cat", exact=True)[0].asset_id, 1)
    shutil.rmtree(root)
    shutil.rmtree(library.folder)
    assert not library.folder.exists()


def test_a_worker_imports_numpy_while_it_waits_for_its_next_task(shots):
    with contextlib.closing(WorkerPool(1, stall_seconds=60)) as workers:
        assert workers.call(tasks.survey.survey, str(shots["cat"])).footage.duration == 2


def test_torch_loads_a_tower_from_the_users_own_folder(backbone):
    assert list(AcceleratedTower(backbone, "cpu").tower.parameters())
