import sqlite3
from contextlib import closing

import pytest

from tests.support import quick, released
from tests.support.cameras import field_coded, shoot, timecode_track
from tests.support.captions import POP_ON, write_captioned
from vindex.media.types import Cue
from vindex.store.assets import assets
from vindex.store.db.database import FILE, Database
from vindex.store.text import speech


@pytest.fixture
def card(library, tmp_path):
    quick.with_small_model(library)
    (tmp_path / "card").mkdir()
    return tmp_path / "card"


def as_first_format(library, *changes):
    with closing(sqlite3.connect(library.folder / FILE)) as index, index:
        for statement in ("UPDATE contents SET specs = NULL", *changes):
            index.execute(statement)


def test_old_videos_gain_captions_lose_flight_logs_and_keep_transcriptions(library, card):
    write_captioned(str(card / "news.ts"), "mpeg2video", POP_ON)
    (card.parent / "log.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nISO 1, EV 0, GPS 5\n")
    shoot(card / "drone.mov", "-c:s mov_text", seconds=1, inputs=f"-i {card.parent / 'log.srt'}")
    library.build(card)
    as_first_format(library, "DELETE FROM passages")
    with closing(Database(library.folder, 5)) as index, index.editor() as access:  # noqa: SIM117
        with access.transaction() as transaction:
            drone = assets.at_path(transaction, str(card / "drone.mov")).content
            speech.add(transaction, "track 0", [Cue(0, 1, "ISO 1, EV 0, GPS 5")], content=drone)
            speech.extend_transcription(transaction, drone, 0, [Cue(0, 1, "takeoff")])

    def found():
        return [len(library.search(said=words)) for words in ("green lantern", "gps", "takeoff")]

    assert found() == [0, 1, 1]
    assert library.build(card).seconds == 0
    assert (found(), library.check()) == ([1, 0, 1], [])


def test_old_field_coded_video_that_was_called_damaged_is_embedded_again(library, card):
    path = field_coded(card / "00001.MTS", [60] * 9 + [200] * 9)
    expected = library.add(path, asset_id="tape", metadata={"reel": 1}), library.shots("tape")
    as_first_format(
        library,
        "UPDATE contents SET damage = 'damaged near 0 s', frame_rate = '50'",
        "UPDATE blocks SET frames = zeroblob(length(frames))",
    )
    library.add(shoot(card / "other.mov", seconds=1))  # Only a build of its own path reads it.
    assert library.asset("tape").state == "partial"
    library.build(path)
    assert (library.asset("tape"), library.shots("tape")) == expected
    assert library.picture("tape", 1)
    assert library.check() == []


def test_a_build_reads_what_the_first_format_did_not_keep(library, card):
    paired = timecode_track(900_012, 25, 1, 25)
    shoot(card / "a.mov", "-timecode 00:00:00:00 -metadata date=2020-08-28", 50, 1, edit=paired)
    library.build(card)
    expected = library.assets()
    undated = "recorded = NULL, recorded_local = NULL"
    as_first_format(library, f"UPDATE contents SET {undated}, timecode = '10:00:00:12'")
    assert not library.assets(recorded_from="2020-01-01")
    assert library.build(card).seconds == 0
    assert library.assets(recorded_from="2020-01-01") == expected
    assert expected[0].timecode == "10:00:00:24"


def test_a_released_index_lacks_only_the_facts_of_offline_footage(library, tmp_path):
    released.unpack(tmp_path)
    spans = [(asset.asset_id, 0, 1) for asset in library.assets() if asset.frame_rate]
    [offline] = library.assets(state="offline")
    warnings = library.export(spans, tmp_path / "cut.edl").warnings
    assert [warning.path for warning in warnings] == [offline.path]
