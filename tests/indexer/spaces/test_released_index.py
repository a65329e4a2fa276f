"""Every version must open the indexes of released versions whole.

An old index gains today's grounder, so its hits are compared by asset and by approximate time.
"""

import json
import shutil

import pytest

import vindex
from tests.support import released
from vindex.records import to_json

only_format_0002 = pytest.mark.parametrize("answers", ["0002"], indirect=True)


@pytest.fixture(params=released.FORMATS)
def answers(request, tmp_path):
    """The `library` fixture then opens the released index."""
    return released.unpack(tmp_path, request.param)


def plain(records):
    return json.loads(json.dumps(records, default=to_json))


def agree(records, expected, keys=None):
    """Later versions may add fields."""
    assert len(records) == len(expected)
    for now, then in zip(plain(records), expected, strict=True):
        assert {key: now[key] for key in keys or then} == {key: then[key] for key in keys or then}


def test_it_opens_with_every_asset_event_and_line(answers, library):
    assert {asset["state"] for asset in answers["assets"]} == {"indexed", "offline", "failed"}
    agree(library.assets(), answers["assets"])
    for asset_id, events in answers["events"].items():
        if asset_id != "imported":  # whose features are noise
            agree(library.events(asset_id), events)
    assert library.features("imported").shape[0] == 3
    agree(library.transcript("MAM-17"), answers["transcript"])
    assert library.check() == []


def test_it_finds_what_it_found(answers, library):
    for query, [then, *_] in answers["hits"].items():
        now = library.search(query)[0]
        agree([now], [then], ("asset_id", "path", "offline", "other_paths", "frame_rate"))
        assert (now.start, now.end) == pytest.approx((then["start"], then["end"]), abs=1)
    assert library.search("a rocket on a launch pad", exact=True)[0].start_timecode == "10:00:04:00"
    [said] = library.search(said="quarterly results", where={"tags": "b", "stars": 4})
    assert (said.asset_id, said.start, said.end) == ("MAM-17", 1, 2.5)


def test_it_builds_on_without_decoding_anything_again(answers, library, tmp_path, shots):
    root, drive = tmp_path / "footage", (tmp_path / "unplugged").rename(tmp_path / "drive")
    (root / "cat.mp4").rename(root / "kitten.mp4")
    report = library.build([root, drive])
    unchanged = len(answers["assets"]) - 3  # but for the moved, the failed and the imported one
    assert (report.seconds, report.moved, len(report.failed)) == (0, 1, 1)
    assert report.unchanged == unchanged
    assert {asset.asset_id: asset.metadata for asset in library.assets()} == {
        asset["asset_id"]: asset["metadata"] for asset in answers["assets"]
    }
    new = shutil.copy(shots["rocket"], root)
    assert library.build(root).indexed == 1
    found = {hit.path for hit in library.search("a rocket on a launch pad")}
    assert (found, library.check()) == ({new, "/vault/A001.braw"}, [])


def test_a_dry_run_foretells_its_build_and_does_not_migrate_it(answers, library, tmp_path):
    roots = [tmp_path / "footage", tmp_path / "drive"]  # The second is unplugged.
    (roots[0] / "cat.mp4").rename(roots[0] / "kitten.mp4")
    before = (library.folder / "index.sqlite").read_bytes()
    planned = library.build(roots, dry_run=True)
    assert (library.folder / "index.sqlite").read_bytes() == before
    assert not (library.folder / "index.sqlite-wal").stat().st_size
    assert (planned.moved, planned.changes) == (1, library.build(roots).changes)


@only_format_0002
def test_it_keeps_its_collections_pictures_and_text(answers, library):
    for then in answers["collections"]:
        now = library.collections.get(then["name"])
        agree([now], [then], ("id", "name", "note", "count", "revision"))
        agree(now.selects, then["selects"])
    shown = library.search(shown="harbour festival")
    agree(shown, answers["shown"], ("asset_id", "start", "end", "matched", "words"))
    [offline] = library.assets(state="offline")
    assert library.picture(offline.asset_id, 1)[8:12] == b"WEBP"


@only_format_0002
def test_an_upgrade_indexes_its_videos_as_a_new_build_does(answers, library, tmp_path):
    before, assets = library.features("MAM-17"), [asset.asset_id for asset in library.assets()]
    assert "too few pictures" in library.status().attention[-1]
    report = library.upgrade()
    [offline] = library.assets(state="offline")
    assert (report.failed, [warning.path for warning in report.warnings]) == ([], [offline.path])
    with vindex.Library(tmp_path / "new") as new:
        new.add(library.footage("MAM-17"), asset_id="MAM-17")
        assert library.features("MAM-17").tolist() == new.features("MAM-17").tolist()
    assert library.features("MAM-17").tolist() != before.tolist()
    assert ([asset.asset_id for asset in library.assets()], library.check()) == (assets, [])
    agree(library.transcript("MAM-17"), answers["transcript"])
    assert library.search("a photograph", within=[offline.asset_id], min_score=0)
    assert library.upgrade().seconds == 0
