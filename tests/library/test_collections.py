"""Collections keep what people chose, and never hand on other footage than that."""

import csv
import dataclasses
import itertools
import json
import os
import shutil
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import vindex
from tests.support import quick, shelves
from tests.support.programs import VINDEX
from vindex.records import to_json
from vindex.system import limits

picks = st.integers(0, 11)


@pytest.fixture
def kept(library, root):
    """A collection of the cat and the rocket."""
    quick.with_small_model(library).build(root)
    spans = [(root / name, 0.4, 1.6) for name in ("cat.mp4", "space/rocket.mp4")]
    return library.collections.add(library.collections.create("Cut"), spans)


@pytest.fixture
def empty(library):
    """A collection, in an index whose one asset is called "a"."""
    shelves.fill(library.folder, [{"asset_id": "a", "path": "/unplugged/a.mov"}])
    return library.collections.create("Cut")


def problems(library):
    return [select.problem for select in library.collections.get("Cut").selects]


def table(library, moments):
    [file] = library.export(moments, library.folder.parent / "cut.csv")
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))


class Cutting(RuleBasedStateMachine):
    """Files change under a collection that is being edited. All videos have the same size."""

    def __init__(self, folder, clips):
        super().__init__()
        top, self.clock = Path(tempfile.mkdtemp(dir=folder)), itertools.count(1)
        self.library = quick.with_small_model(vindex.Library(top / "index"))
        self.root, self.videos = top / "footage", [clips.new() for _ in range(3)]
        self.paths = [self.root / f"{name}.mp4" for name in "abcd"]
        self.root.mkdir()
        (self.root / "keeper.mp4").write_bytes(clips.new())
        self.write(0, 0)
        self.write(1, 1)
        self.build()
        self.collections, self.model = self.library.collections, []
        self.now = self.collections.create("Cut")
        self.add(0, "")
        self.add(1, "")

    def teardown(self):
        self.library.close()

    def on_disk(self):
        return {path: path.read_bytes() for path in self.paths if path.exists()}

    def changed(self, now):
        assert now.revision > self.now.revision
        self.now = now

    @rule(at=picks, video=picks)
    def write(self, at, video):
        self.paths[at % 4].write_bytes(self.videos[video % 3])
        os.utime(self.paths[at % 4], (0, next(self.clock)))

    @rule(at=picks, to=st.none() | picks)
    def move_or_delete(self, at, to):
        if (path := self.paths[at % 4]).exists():
            path.unlink() if to is None else path.replace(self.paths[to % 4])

    @rule()
    def build(self):
        self.library.build(self.root)
        self.indexed = self.on_disk()

    @rule(at=picks)
    def forget(self, at):
        if self.indexed.pop(self.paths[at % 4], None):
            self.library.remove(self.paths[at % 4])

    @rule(at=picks, note=st.sampled_from(["", "good", "=1+1"]))
    def add(self, at, note):
        if video := self.indexed.get(self.paths[at % 4]):
            span = {"asset_id": self.library.asset(self.paths[at % 4]).asset_id, "note": note}
            self.changed(self.collections.add("Cut", [span | {"start": 0, "end": 0.4}]))
            self.model.append({"id": self.now.selects[-1].id, "video": video, "note": note})

    @rule(at=picks, to=picks, note=st.sampled_from([None, "", "again"]))
    def edit(self, at, to, note):
        if self.model:
            moved = self.model.pop(at % len(self.model))
            self.model.insert(to, moved | ({} if note is None else {"note": note}))
            self.changed(self.collections.edit("Cut", moved["id"], position=to, note=note))

    @rule(at=picks)
    def remove(self, at):
        if self.model[1:]:
            self.changed(self.collections.remove("Cut", self.model.pop(at % len(self.model))["id"]))

    @invariant()
    def a_select_lives_just_while_its_bytes_are_indexed_and_not_written_over(self):
        selects, disk = self.collections.get("Cut").selects, self.on_disk()
        good = {
            str(at): video for at, video in self.indexed.items() if disk.get(at, video) == video
        }
        assert [(select.id, select.note) for select in selects] == [
            (m["id"], m["note"]) for m in self.model
        ]
        for select, model in zip(selects, self.model, strict=True):
            assert (select.problem is None) == (model["video"] in good.values())
            assert select.problem or good[select.path] == model["video"]
        if alive := [select.path for select in selects if not select.problem]:
            assert [row["path"] for row in table(self.library, self.now)] == alive


def test_random_histories_agree_with_a_list(tmp_path):
    clips = quick.Clips(tmp_path)
    with quick.one_extractor():
        run_state_machine_as_test(
            lambda: Cutting(tmp_path, clips),
            settings=settings(max_examples=10, stateful_step_count=30, phases=[Phase.generate]),
        )


def test_a_select_stays_with_its_asset_through_a_move_and_a_new_id(library, root, kept):
    shutil.copy(root / "cat.mp4", root / "a copy.mp4")
    library.build(root)
    library.add((root / "cat.mp4"), asset_id="MAM-17")
    (root / "space").rename(root / "moved")
    library.build(root)
    assert [(select.asset_id, select.path) for select in library.collections.get(kept).selects] == [
        ("MAM-17", str(root / "cat.mp4")),
        (kept.selects[1].asset_id, str(root / "moved/rocket.mp4")),
    ]
    library.remove(root / "moved")
    gone = library.collections.get(kept).selects[1]
    assert (gone.problem, gone.path) == ("removed", str(root / "moved/rocket.mp4"))
    library.add(root / "moved/rocket.mp4", asset_id="MAM-18")
    assert library.collections.get(kept).selects[1].asset_id == "MAM-18"


def test_a_replaced_file_is_left_out_before_and_after_a_build(library, root, kept, shots, tmp_path):
    hits = library.search("a cat", min_score=0)
    shutil.copy(shots["coffee"], root / "cat.mp4")
    assert [row["name"] for row in table(library, hits)] == ["rocket.mp4"]
    for _ in ("before", "after"):
        assert problems(library) == ["replaced", None]
        assert [row["name"] for row in table(library, kept.selects)] == ["rocket.mp4"]
        written = library.export(kept, tmp_path / "cut.edl")
        assert "cat.mp4" not in written[0].read_text()
        assert [warning.path for warning in written.warnings] == [str(root / "cat.mp4")]
        with pytest.raises(vindex.NotFoundError, match=r"Nothing can be exported.*replaced"):
            library.export(kept.selects[0], tmp_path / "cut.edl")
        library.build(root)
    with pytest.raises(vindex.VindexError, match="cannot be trimmed"):
        library.collections.edit(kept, kept.selects[0], end=1)
    library.collections.add(kept, kept.selects[0])
    assert problems(library) == ["replaced", None, "replaced"]
    shutil.copy(shots["cat"], root / "cat.mp4")
    library.build(root)
    assert problems(library) == [None, None, None]


def test_a_moment_keeps_to_its_own_footage_through_json(library, root, kept, shots):
    [hit] = library.search("a cat", k=1)
    as_json = json.loads(json.dumps([hit, kept.selects[0]], default=to_json))
    mine = library.restricted(within=[hit.asset_id])
    shutil.copy(shots["coffee"], root / "cat.mp4")
    library.build(root)
    assert [select.problem for select in mine.check_selects(as_json)] == ["replaced"] * 2
    for moments in ([hit], as_json):
        with pytest.raises(vindex.NotFoundError, match=r"Nothing can be exported.*replaced"):
            table(mine, moments)
    library.collections.add(kept, as_json)
    assert problems(library) == ["replaced", None, "replaced", "replaced"]
    shutil.copy(shots["cat"], root / "cat.mp4")
    library.build(root)
    assert problems(library) == [None] * 4
    [forbidden] = mine.check_selects([vars(kept.selects[1]) | {"path": None}])
    assert (forbidden.problem, forbidden.path) == ("removed", None)


def test_a_file_that_was_only_touched_is_still_the_footage(library, root, kept):
    os.utime(root / "cat.mp4", (0, 1))
    assert problems(library) == [None, None]
    assert library.footage(kept.selects[0].asset_id) == root / "cat.mp4"


def test_offline_footage_is_in_a_timeline_and_does_not_block_clips(library, root, kept, tmp_path):
    (root / "space").rename(tmp_path / "away")
    assert [select.offline for select in library.collections.get(kept).selects] == [False, True]
    assert library.export(kept, tmp_path / "cut.xml").moments == 2
    clips = library.export(kept, tmp_path / "clips")
    assert [path.name for path in clips] == ["01 cat 0-2s.mp4"]
    assert clips.warnings[0].reason == "select 2 was left out, since its file cannot be reached"


def test_imported_features_do_not_block_a_timeline(library, kept, footage, tmp_path):
    footage.save("features", ("cat", 4))
    library.import_features(footage.folder, fps=1)
    library.collections.add(kept, [("features", 0, 2)])
    assert library.export(kept, tmp_path / "cut.otio").moments == 2
    assert len(table(library, kept)) == 3


def test_collections_are_in_a_backup_and_outlast_an_upgrade(
    library, kept, untrained_model, tmp_path
):
    with vindex.Library(library.backup(tmp_path / "backup")) as copy:
        assert copy.collections.get("cut") == kept
    library.upgrade(model=f"local-dir:{untrained_model}")
    assert library.collections.get("cut") == kept


def test_collections_change_during_a_build(library, root, kept, shots):
    def meanwhile(_):
        with ThreadPoolExecutor(1) as other:
            other.submit(library.collections.add, kept, kept.selects[:1]).result()
        added.set()

    added = threading.Event()
    shutil.copy(shots["coffee"], root)
    library.build(root, progress=lambda now: added.is_set() or meanwhile(now))
    assert problems(library) == [None, None, None]


def test_people_who_work_at_once_lose_nothing(library, empty):
    def work(person):
        with vindex.Library(library.folder) as own:
            for take in range(5):
                note = f"{person} {take}"
                now = own.collections.add(
                    empty, {"asset_id": "a", "start": 0, "end": 1, "note": note}
                )
                [mine] = [select for select in now.selects if select.note == note]
                own.collections.edit(empty, mine, position=0)

    with ThreadPoolExecutor(4) as people:
        list(people.map(work, "wxyz"))
    now = library.collections.get(empty)
    assert (now.count, now.revision) == (20, 40)
    for person in "wxyz":
        notes = [select.note for select in now.selects if select.note[0] == person]
        assert notes == [f"{person} {take}" for take in (4, 3, 2, 1, 0)]


def test_a_stale_tab_cannot_change_another_select_or_collection(library, empty):
    collections = library.collections
    [old] = collections.add(empty, [("a", 0, 1)]).selects
    other = collections.create("Other")
    with pytest.raises(vindex.NotFoundError, match="has no select"):
        collections.edit(other, old, note="mine")
    collections.remove(empty, old)
    collections.add(empty, [("a", 2, 3)])
    with pytest.raises(vindex.NotFoundError, match="has no select"):
        collections.remove(empty, old)
    collections.delete(other)
    collections.create("Other")
    with pytest.raises(vindex.NotFoundError, match="no collection"):
        collections.delete(other)


def test_only_new_points_make_a_hit_inexact(library, empty):
    [hit] = library.collections.add(empty, vindex.Moment("a", None, 1, 2, 0.9)).selects
    assert library.collections.edit(empty, hit, start=1, end=2, note="a").selects[0].exact
    [trimmed] = library.collections.edit(empty, hit, end=1.6).selects
    assert (trimmed.exact, trimmed.start, trimmed.end_timecode) == (False, 1, "00:00:01:15")
    assert table(library, dataclasses.replace(trimmed, end=4))[0]["end"] == "4.0"


def test_notes_and_names_reach_every_format_as_text(library, empty, tmp_path):
    note = '=HYPERLINK("x")\r\n002  AX V C </note>&\u2028é\x07'
    line = '=HYPERLINK("x") 002 AX V C </note>& é_'
    library.collections.update(empty, name="<Cut>\n& more")
    library.collections.add(
        empty, {"asset_id": "a", "start": 0, "end": 1, "note": note, "exact": False}
    )

    def text(kind):
        return library.export(empty, tmp_path / f"cut.{kind}")[0].read_text("utf-8")

    assert table(library, empty)[0]["note"] == f"'{line}"
    assert text("edl").splitlines()[0::6] == ["TITLE: <Cut> & more", f"* COMMENT: {line}"]
    assert ElementTree.fromstring(text("xml")).findtext(".//lognote") == line
    assert ElementTree.fromstring(text("fcpxml")).findtext(".//note") == line
    [clip] = json.loads(text("otio"))["tracks"]["children"][0]["children"]
    assert clip["metadata"]["vindex"]["note"] == line
    assert library.collections.get(empty).selects[0].note == note


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda it: it.create("CUT"), "already a collection called 'Cut'"),
        (lambda it: it.create(" "), "needs a name"),
        (lambda it: it.create("x" * 201), "the limit is 200"),
        (lambda it: it.create("\udcff"), "valid Unicode"),
        (lambda it: it.update("Cut", name="new", note="x" * 10_001), "the limit is 10,000"),
        (lambda it: it.add("Cut", [("a", 0, 1), ("a", 2, 1)]), "^Moment 2: .*must end after"),
        (lambda it: it.add("Cut", [{"asset_id": "b", "start": 0, "end": 1}]), "no asset 'b'"),
        (lambda it: it.add("Cut", [{"asset_id": "a", "start": 0}]), "end must be"),
        (lambda it: it.add("Cut", [("a", 0, 1)] * (limits.SELECTS + 1)), "the limit is 10,000"),
        (lambda it: it.edit("Cut", 1, note="new", end=11), "end must be"),
        (lambda it: it.edit("Cut", 1, note="new", position=-1), "position must be"),
        (lambda it: it.add("Cut", [("a", 0, 1), {"asset_id": 4}]), "^Moment 2: "),
        (lambda it: it.delete("Cut", revision=0), "has changed 'Cut', so it was not deleted"),
        (lambda it: it.get(2**70), "whole number"),
    ],
)
def test_a_wrong_change_is_refused_whole(library, empty, change, complaint):
    before = library.collections.add(empty, [("a", 0, 1)])
    with pytest.raises(vindex.VindexError, match=complaint):
        change(library.collections)
    assert [library.collections.get(summary) for summary in library.collections.all()] == [before]


def test_the_command_names_the_line_that_is_wrong(library, empty):
    good = {"asset_id": "a", "start": 0, "end": 1}
    for wrong, complaint in [
        (good | {"end": 11}, "line 3: end must be"),
        ({"hits": [good, good | {"asset_id": "b"}]}, "line 3, hit 2: The index has no asset 'b'"),
    ]:
        result = subprocess.run(
            [*VINDEX, "collections", "add", "New", "--index", library.folder],
            input=f"{json.dumps(good)}\n\n{json.dumps(wrong)}\n",
            capture_output=True,
            text=True,
        )
        assert complaint in result.stderr
        assert library.collections.all() == [vindex.CollectionSummary(empty.id, "Cut", "", 0, 0)]


def test_a_restricted_library_has_no_collections(library, empty, tmp_path):
    full, mine = library.collections.add(empty, [("a", 0, 1)]), library.restricted(within=["a"])
    with pytest.raises(vindex.ForbiddenError):
        mine.collections.all()
    for moments in (full, full.selects):
        with pytest.raises(vindex.ForbiddenError):
            mine.export(moments, tmp_path / "cut.csv")
