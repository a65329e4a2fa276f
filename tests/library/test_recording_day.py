"""Filters, months and sorting all go by the day that the camera wrote."""

import contextlib
import sqlite3
from pathlib import Path

from tests.support.cameras import shoot

CLOCKS = {
    "evening": "2024-12-31T21:30:00-0700",  # 1 January in UTC
    "midnight": "2025-01-01T00:05:00+1100",  # 31 December in UTC
}


def names(assets):
    return [Path(asset.path).stem for asset in assets]


def test_a_video_belongs_to_its_local_day(library, tmp_path):
    (card := tmp_path / "card").mkdir()
    for name, clock in CLOCKS.items():
        tag = f"-movflags use_metadata_tags -metadata com.apple.quicktime.creationdate={clock}"
        shoot(card / f"{name}.mov", tag, seconds=1)
    library.build(card)
    assert names(library.assets(recorded_before="2025-01-01")) == ["evening"]
    assert names(library.assets(order="oldest")) == ["evening", "midnight"]
    [month] = library.facets(recorded_from="2025-01-01").months
    assert (month.month, month.assets) == ("2025-01", 1)
    assert names(library.assets(recorded_before="2025-01-01T00:00")) == ["midnight"]  # an instant

    # The migration from format 0002 leaves an index so, and the next build reads the zones.
    with contextlib.closing(sqlite3.connect(tmp_path / "index/index.sqlite")) as index, index:
        index.execute("UPDATE contents SET recorded_local = recorded, needs_probe = 1")
    assert library.build(card).seconds == 0
    assert names(library.assets(recorded_before="2025-01-01")) == ["evening"]
