"""What an asset manager needs besides searching: bulk adding, merging, vectors and restriction."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl

import vindex
from tests.support import programs, quick
from vindex.indexer.editing import merged
from vindex.models.backbone import CLIP_MODEL
from vindex.store.db.database import Database


@pytest.fixture
def library(library):
    return quick.with_small_model(library)


def test_each_item_of_a_bulk_add_is_reported_and_a_bad_one_leaves_nothing(library, root, shots):
    cat, broken = root / "cat.mp4", root / "broken.mp4"
    broken.touch()
    items = [
        ({"path": cat, "asset_id": "A", "master": "/vault/a", "timecode": "01:00:00:00"}, None),
        ({"path": root / "space/rocket.mp4", "metadata": {"team": "news"}}, None),
        ({"path": cat, "asset_id": "B"}, "Item 1 has the same path"),
        ({"path": shots["coffee"], "asset_id": "A"}, "Item 1 has the same id"),
        ({"path": shots["bricks"], "timecode": "01:00:00:99"}, "does not exist"),
        ({"path": broken, "asset_id": "C"}, "empty"),
        ({"path": root}, "is a folder"),
        ({"path": shots["coffee"], "id": "D"}, "no key called id"),
        ({"asset_id": "E"}, "needs a path"),
        ("a.mp4", "must be a dictionary"),
    ]
    for indexed in (2, 0):
        report = library.add_many(item for item, _ in items)
        for outcome, (_, cause) in zip(report.items, items, strict=True):
            assert cause in outcome.error if cause else library.asset(outcome.asset_id)
        assert (report.indexed, len(report.failed)) == (indexed, 8)
    assert [(asset.timecode, asset.metadata) for asset in library.assets()] == [
        ("01:00:00:00", {}),
        (None, {"team": "news"}),
    ]


def test_the_command_line_adds_filters_by_range_and_backs_up(root, tmp_path):
    def lines(*rows):
        (tmp_path / "lines").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        return tmp_path / "lines"

    name = "\u6771\u4eac"
    file = lines(
        {"path": str(root / "cat.mp4"), "asset_id": name, "metadata": {"stars": 4}},
        {"path": str(root / "gone.mp4")},
    )
    [report] = programs.rows(
        programs.vindex("add", file, "--json", "--model", CLIP_MODEL, status=3)
    )
    assert [item["asset_id"] for item in report["items"]] == [name, None]
    programs.vindex("backup", tmp_path / "copy")
    western = os.environ | {"PYTHONIOENCODING": "cp1252", "VINDEX_INDEX": str(tmp_path / "copy")}
    listed = programs.vindex("list", "--where", "stars >= 4", "--where", "stars<5", env=western)
    assert listed.stdout.startswith("\\u6771\\u4eac")
    assert "the signs are" in programs.vindex("list", "--where", "stars!=4", status=2).stderr
    file = lines({"query": "a cat", "where": {"stars": 3}}, {"query": "a cat"})
    answers = programs.rows(programs.vindex("search", "--queries", file, "--json"))
    assert [{hit["asset_id"] for hit in answer["hits"]} for answer in answers] == [set(), {name}]
    file = lines({"query": "a cat", "whithin": []})
    assert (
        "line 1: There is no key" in programs.vindex("search", "--queries", file, status=1).stderr
    )


@pytest.mark.parametrize(
    ("old", "patch", "new"),
    [
        ({"a": 1, "b": 2}, {"a": None, "c": [None]}, {"b": 2, "c": [None]}),
        ({"a": [{"b": 1}]}, {"a": {"b": {"c": None}}}, {"a": {"b": {}}}),
        ({"a": {"b": 1}, "e": None}, {"a": [2]}, {"a": [2], "e": None}),
    ],
)
def test_a_merge_follows_rfc_7396(old, patch, new):
    assert merged(old, patch) == new


def test_writers_that_merge_keep_each_others_keys_beside_a_build_that_never_rests(library, footage):
    footage.save("a", ("cat", 2))
    library.import_features(footage.folder, fps=1)
    done, begun = threading.Event(), threading.Event()

    def hog():
        with Database(library.folder, 0).writer() as access:
            while not done.is_set():
                with access.transaction():
                    begun.set()
                    done.wait(0.01)

    with ThreadPoolExecutor(5) as threads:
        build = threads.submit(hog)
        try:
            begun.wait()
            list(threads.map(lambda key: library.update("a", merge={key: 1}), "abcdefgh"))
        finally:
            done.set()
        build.result()
    assert library.asset("a").metadata == dict.fromkeys("abcdefgh", 1)


def test_features_come_back_in_the_form_that_import_takes(library, footage, tmp_path):
    footage.save("a", ("cat", 20), ("rocket", 30))
    library.import_features(footage.folder, fps=1)
    given, seconds = np.load(footage.folder / "a.npy").astype(float), library.features("a")
    assert (seconds * given).sum(axis=1) == pytest.approx(np.linalg.norm(given, axis=1), rel=1e-3)
    events, means = library.events("a"), library.features("a", per="event")
    last = seconds[round(events[-1].start) :].sum(axis=0)
    assert (len(means), means[-1] @ last) == (len(events), pytest.approx(np.linalg.norm(last)))
    np.save(footage.folder / "b.npy", seconds)
    library.import_features(footage.folder, fps=1)
    assert library.events("b") == events


def test_a_restricted_library_cannot_write_or_be_widened(library, footage, root, tmp_path):
    for name in "ab":
        footage.save(name, ("cat", 2))
    library.import_features(footage.folder, fps=1)
    with library.restricted(within="a") as mine:
        assert mine.restricted(within=["a", "b"]).assets() == [library.asset("a")]
        for attempt in (
            lambda: mine.update("a", metadata={}),
            lambda: mine.remove("a"),
            lambda: mine.build(root),
            lambda: mine.backup(tmp_path / "copy"),
            mine.check,
        ):
            with pytest.raises(vindex.ForbiddenError):
                attempt()
    assert len(library.assets()) == 2


def test_a_build_leaves_numpy_the_threads_that_it_had(library, root):
    with threadpoolctl.threadpool_limits(3, "blas"):
        library.build(root)
        pools = threadpoolctl.threadpool_info()
    assert {pool["num_threads"] for pool in pools if "numpy" in pool["filepath"]} == {3}
