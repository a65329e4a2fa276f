"""Every version must open an index of the released format whole."""

import json
import shutil

import pytest

from tests.support import released
from vindex.records import to_json


@pytest.fixture
def answers(tmp_path):
    """The `library` fixture then opens the released index."""
    return released.unpack(tmp_path)


def agree(records, expected, keys=None):
    """Later versions may add fields."""
    plain = json.loads(json.dumps(records, default=to_json))
    assert len(plain) == len(expected)
    for now, then in zip(plain, expected, strict=True):
        assert {key: now[key] for key in keys or then} == {key: then[key] for key in keys or then}


def test_it_opens_with_every_asset_event_and_line(answers, library):
    assert {one["state"] for one in answers["assets"]} == {"indexed", "offline", "failed"}
    agree(library.assets(), answers["assets"])
    for asset_id, events in answers["events"].items():
        agree(library.events(asset_id), events)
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
    assert (report.seconds, report.moved, report.unchanged, len(report.failed)) == (0, 1, 4, 1)
    assert {one.asset_id: one.metadata for one in library.assets()} == {
        one["asset_id"]: one["metadata"] for one in answers["assets"]
    }
    new = shutil.copy(shots["rocket"], root)
    assert library.build(root).indexed == 1
    found = {hit.path for hit in library.search("a rocket on a launch pad")}
    assert (found, library.check()) == ({new, "/vault/A001.braw"}, [])
