"""What a second build does about each ordinary change to a library."""

import os
import shutil
import sys
import threading

import pytest

from tests.support.programs import in_own_mounts, wait_for


def states(library):
    return {os.path.basename(asset.path): asset.state for asset in library.assets()}


@pytest.fixture
def built(library, root):
    assert library.build(root).indexed == 2
    return library


def test_a_new_time_stamp_alone_decodes_nothing(built, root):
    os.utime(root / "cat.mp4", (1, 1))
    for _ in range(2):
        report = built.build(root)
        assert (report.unchanged, report.indexed, report.seconds) == (2, 0, 0)


def test_a_moved_folder_keeps_its_ids_and_metadata(built, root):
    before = built.update(root / "space/rocket.mp4", metadata={"mission": 1})
    (root / "space").rename(root / "launches")
    report = built.build(root)
    assert (report.moved, report.removed, report.seconds) == (1, 0, 0)
    after = built.asset(before.asset_id)
    assert (after.path, after.metadata) == (str(root / "launches/rocket.mp4"), {"mission": 1})


def test_a_whole_library_can_move(built, root):
    before = [asset.asset_id for asset in built.assets()]
    assert built.build(root.rename(root.with_name("elsewhere"))).moved == 2
    assert [asset.asset_id for asset in built.assets()] == before


def test_two_files_that_swap_names_keep_their_ids(built, root):
    cat, rocket = (built.asset(root / name) for name in ("cat.mp4", "space/rocket.mp4"))
    os.rename(cat.path, root / "between")
    os.rename(rocket.path, cat.path)
    os.rename(root / "between", rocket.path)
    assert built.build(root).seconds == 0
    assert (built.asset(cat.asset_id).path, built.asset(rocket.asset_id).path) == (
        rocket.path,
        cat.path,
    )


def test_a_renamed_file_keeps_its_id_when_another_takes_its_name(built, root, shots):
    cat = built.asset(root / "cat.mp4")
    os.rename(cat.path, root / "old.mp4")
    shutil.copy(shots["coffee"], cat.path)
    built.build(root)
    assert built.asset(cat.asset_id).path == str(root / "old.mp4")
    assert built.search("a cup of coffee")[0].path == cat.path


def test_a_changed_file_of_the_same_size_and_date_is_indexed_anew(library, root, shots):
    for name, query, gone in (
        ("cat", "a cat", "a cup of coffee"),
        ("coffee", "a cup of coffee", "a cat"),
    ):
        (root / "cat.mp4").write_bytes(shots[name].read_bytes().ljust(500_000, b"\0"))
        os.utime(root / "cat.mp4", (1, 1))
        library.build(root)
        assert library.search(query)
        assert "picture" not in [hit.matched for hit in library.search(gone)]


def test_a_file_that_changes_while_it_is_read_is_picked_up_whole_later(library, studio, tmp_path):
    data, path = studio["clock_wrap.ts"].read_bytes(), tmp_path / "copying.ts"
    path.write_bytes(data[: len(data) // 2])

    def finish_copying(progress):
        if progress.stage == "indexing" and path.stat().st_size < len(data):
            path.write_bytes(data)

    assert "changed while" in library.build(path, progress=finish_copying).failed[0].reason
    assert library.build(path).indexed == 1
    assert library.asset(path).duration == pytest.approx(12)


def test_a_deleted_file_leaves_even_if_its_folder_is_now_empty(built, root):
    (root / "space/rocket.mp4").unlink()
    assert built.build(root).removed == 1
    assert states(built) == {"cat.mp4": "indexed"}
    assert not built.search("a rocket on a launch pad")


@pytest.mark.parametrize("leaves_empty_folder", [False, True])
def test_an_unplugged_root_deletes_nothing_and_returns_for_free(built, root, leaves_empty_folder):
    away = root.rename(root.with_name("away"))
    if leaves_empty_folder:
        root.mkdir()
    assert built.build(root).offline == 2
    assert set(states(built).values()) == {"offline"}
    assert built.search("a cat", exact=True)[0].offline
    away.rename(root)
    report = built.build(root)
    assert (report.unchanged, report.seconds, set(states(built).values())) == (2, 0, {"indexed"})


def test_a_copy_does_not_take_the_place_of_an_unplugged_file(built, root, tmp_path):
    cat = built.asset(root / "cat.mp4")
    backup = shutil.copy(cat.path, tmp_path)
    root.rename(root.with_name("away"))
    built.build([root, backup])
    assert (built.asset(cat.asset_id).path, built.asset(cat.asset_id).state) == (
        cat.path,
        "offline",
    )
    assert built.search("a cat")[0].path == backup


def test_an_unmounted_share_inside_a_library_deletes_nothing(library, root, shots):
    script = (
        'mkdir "$1/nas"; mount -t tmpfs none "$1/nas"; cp "$2" "$1/nas"; vindex build "$1" '
        '--index "$3"'
    )
    in_own_mounts(script, root, shots["coffee"], library.folder)
    library.build(root)
    assert states(library) == {
        "cat.mp4": "indexed",
        "coffee.mp4": "offline",
        "rocket.mp4": "indexed",
    }


@pytest.mark.parametrize("name", ["space", "space/rocket.mp4"])
def test_what_cannot_be_read_goes_offline(built, root, name):
    (root / name).chmod(0)
    script = (
        'setpriv --bounding-set=-dac_override,-dac_read_search "$3" -m vindex build "$1" --index '
        '"$2"'
    )
    in_own_mounts(script, root, built.folder, sys.executable)
    (root / name).chmod(0o755)
    assert states(built) == {"cat.mp4": "indexed", "rocket.mp4": "offline"}
    assert built.build(root).seconds == 0
    assert set(states(built).values()) == {"indexed"}


def test_a_failed_file_is_tried_again_when_it_changes_or_on_request(built, root, shots):
    def files_opened(**options):
        seen = []
        assert len(built.build(root, progress=seen.append, **options).failed) == 1
        return max(progress.files for progress in seen)

    (root / "broken.mp4").write_bytes(b"")
    assert (files_opened(), files_opened(), files_opened(retry_failed=True)) == (1, 0, 1)
    shutil.copy(shots["coffee"], root / "broken.mp4")
    assert built.build(root).failed == []
    assert states(built)["broken.mp4"] == "indexed"


def test_excluding_a_file_later_does_not_delete_it(built, root):
    assert built.build(root, exclude="space").removed == 0
    assert len(built.assets()) == 2


def test_watching_keeps_the_index_current(built, root, shots):
    stop = threading.Event()
    watcher = threading.Thread(target=lambda: list(built.watch(root, interval=0.1, cancel=stop)))
    watcher.start()
    try:
        shutil.copy(shots["coffee"], root)
        (root / "cat.mp4").rename(root / "kitten.mp4")
        (root / "space/rocket.mp4").unlink()
        cat = built.search("a cat")[0].asset_id
        wait_for(lambda: set(states(built)) == {"kitten.mp4", "coffee.mp4"})
        assert built.asset(root / "kitten.mp4").asset_id == cat
    finally:
        stop.set()
        watcher.join()
