import sqlite3
from contextlib import closing

from tests.support import released
from tests.support.cameras import shoot, timecode_track
from vindex.store.database import FILE


def test_a_build_reads_what_the_first_format_did_not_keep(library, tmp_path):
    (root := tmp_path / "card").mkdir()
    paired = timecode_track(900_012, 25, 1, 25)
    shoot(root / "a.mov", "-timecode 00:00:00:00 -metadata date=2020-08-28", 50, 1, edit=paired)
    library.build(root)
    expected = library.assets()
    with closing(sqlite3.connect(library.folder / FILE)) as index, index:
        index.execute("UPDATE contents SET specs = NULL, recorded = NULL, timecode = '10:00:00:12'")
    assert not library.assets(recorded_from="2020-01-01")
    assert library.build(root).seconds == 0
    assert library.assets(recorded_from="2020-01-01") == expected
    assert expected[0].timecode == "10:00:00:24"


def test_a_released_index_lacks_only_the_facts_of_offline_footage(library, tmp_path):
    released.unpack(tmp_path)
    spans = [(one.asset_id, 0, 1) for one in library.assets() if one.frame_rate]
    [offline] = library.assets(state="offline")
    warnings = library.export(spans, tmp_path / "cut.edl").warnings
    assert [warning.path for warning in warnings] == [offline.path]
