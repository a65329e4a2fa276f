import datetime
import shutil

import pytest

from tests.support.forms import REMUX
from vindex import VindexError
from vindex.query import search
from vindex.query.visual.tuning import Tuning
from vindex.store.vectors import compaction


def ids(hits):
    return {hit.asset_id for hit in hits}


@pytest.mark.parametrize("exact_up_to", [20_000, 0], ids=["narrow", "broad"])
@pytest.mark.parametrize("clustered_from", [10**9, 100], ids=["flat", "clustered"])
def test_three_poor_assets_are_found_among_hundreds_of_better_ones(
    library, footage, monkeypatch, exact_up_to, clustered_from
):
    monkeypatch.setattr(search, "TUNING", Tuning(exact_events=exact_up_to))
    monkeypatch.setattr(compaction, "CLUSTERED_FROM_EVENTS", clustered_from)
    for number in range(60):
        footage.save(f"secret {number}", *[("cat", 2), ("galaxies", 2)] * 6)
    for name in ("bricks", "coffee", "rocket"):
        footage.save(name, (name, 5))
    library.import_features(footage.folder, fps=1)
    assert ids(
        library.search("a cat", min_score=0, within=["bricks", "coffee", "rocket", "gone"])
    ) == {"bricks", "coffee", "rocket"}
    assert library.search("a cat", within=["bricks"]).guesses[0].asset_id == "bricks"
    nothing = library.search("a cat", min_score=0, within=[])
    assert (nothing, nothing.guesses) == ([], [])


def test_a_copy_shows_once_and_never_reveals_a_path_that_is_not_allowed(library, root):
    shutil.copy(root / "cat.mp4", root / "space/secret.mp4")
    assert library.build(root).seconds == pytest.approx(4)
    [hit] = library.search("a cat")
    assert (hit.path, hit.other_paths) == (str(root / "cat.mp4"), (str(root / "space/secret.mp4"),))
    for path in (root / "cat.mp4", root / "space/secret.mp4"):
        [hit] = library.search("a cat", within=[library.asset(path).asset_id])
        assert (hit.path, hit.other_paths) == (str(path), ())


def test_a_folder_is_not_a_prefix_and_a_stale_id_is_not_a_folder(library, root, monkeypatch):
    shutil.copytree(root / "space", root / "space 2")
    library.build(root)
    assert [asset.path for asset in library.assets(within=root / "space")] == [
        str(root / "space/rocket.mp4")
    ]
    monkeypatch.chdir(root)
    assert library.assets(within=["space", "."]) == []
    assert len(library.assets(within="space/")) == len(library.assets(folder="space")) == 1


def test_metadata_date_and_duration_filters_all_hold(library, studio, shots, tmp_path):
    dated = studio.ffmpeg(
        f"{REMUX} -metadata creation_time=2021-06-01T12:00:00Z", tmp_path / "dated.mp4"
    )
    library.add(
        dated, asset_id="long", metadata={"project": "spring", "tags": ["a", "b"], "take": 2}
    )
    library.add(shots["cat"], asset_id="short", metadata={"project": "x' OR 1=1 --", "take": "2"})
    for filters, expected in [
        ({"where": {"project": "spring"}}, {"long"}),
        ({"where": {"project": "x' OR 1=1 --"}}, {"short"}),
        ({"where": {"tags": "b", "take": 2.0}}, {"long"}),
        ({"where": {"take": [2, "2"]}}, {"long", "short"}),
        ({"where": {"take": []}}, set()),
        ({"where": {"project": "spring"}, "within": ["short"]}, set()),
        ({"recorded_from": datetime.date(2021, 6, 1), "recorded_before": "2021-06-02"}, {"long"}),
        ({"recorded_before": "2021-06-01T13:00+02:00"}, set()),
        ({"min_duration": 5}, {"long"}),
        ({"max_duration": 5}, {"short"}),
    ]:
        assert ids(library.search("a cat", **filters)) == expected, filters


def test_ranges_of_numbers_and_dates(library, footage):
    described = {
        "a": {"stars": 3, "shot": "2024-05-31T23:30:00-02:00", "crew": {"camera": "Li"}},
        "b": {"stars": 4.5, "shot": "2024-05-31T14:00"},
        "c": {"stars": [1, 10], "shot": "2024-05-30"},
        "d": {"stars": "5", "shot": 20240531},
        "e": {"stars": True, "shot": "last May"},
    }
    for name in described:
        footage.save(name, ("cat", 2))
    library.import_features(footage.folder, fps=1)
    for name, metadata in described.items():
        library.update(name, metadata=metadata)
    for where, expected in [
        ({"stars": {"gte": 3, "lt": 10}}, "ab"),
        ({"stars": {"gt": 3}}, "bc"),
        ({"stars": {"lte": 1}}, "c"),
        ({"shot": {"lte": "2024-05-31"}}, "bc"),
        ({"shot": {"gt": datetime.date(2024, 5, 31)}}, "a"),
        ({"shot": {"gte": "2024-05-31", "lt": "2024-05-31T16:00:01+02:00"}}, "b"),
        ({"crew": [{"camera": "Li"}]}, "a"),
    ]:
        assert ids(library.assets(where=where)) == set(expected), where
        assert ids(library.search("a cat", where=where)) == set(expected), where
    for bounds, cause in [
        ({"at least": 4}, "There are: gt, gte, lt, lte"),
        ({}, "numbers or dates"),
        ({"gt": "4"}, "numbers or dates"),
        ({"gt": 1, "lt": "2024-01-01"}, "numbers or dates"),
    ]:
        with pytest.raises(VindexError, match=cause):
            library.search("a cat", where={"stars": bounds})


def test_durations_are_kept_and_compared_to_the_millisecond(library, footage):
    footage.save("a", ("cat", 21))
    library.import_features(footage.folder, fps=0.7)  # 30.000000000000004 s
    assert [asset.duration for asset in library.assets(min_duration=30, max_duration=30)] == [30]


def test_a_name_matches_however_its_accents_are_stored_or_its_folders_parted(library, root):
    typed, stored = "Caf\u00e9 [raw]", "Cafe\u0301 [raw]"
    (root / "space").rename(root / stored)
    for pattern in (typed, f"{typed.upper()}\\rocket.mp4", f"{root}/{typed}/", f".\\{typed}\\"):
        library.build(root, exclude=pattern)
        assert len(library.assets()) == 1, pattern
    assert library.build(root, include=typed).indexed == 1
    rocket = library.asset(root / typed / "rocket.mp4")
    assert library.assets(within=root / typed) == library.assets(folder=root / stored) == [rocket]
    is_case_ignored = (root / stored.upper()).exists()
    assert library.assets(folder=root / typed.upper()) == [rocket] * is_case_ignored
    assert library.remove(root / typed) == 1
    assert library.add(root / typed / "rocket.mp4").path == rocket.path
