"""Contact sheets of hits and topics."""

import contextlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from vindex.errors import NotFoundError, UnreadableError, VindexError
from vindex.export import resolve, sheet
from vindex.export.sheet import Group, Tile
from vindex.library.videos import Videos
from vindex.query import examples
from vindex.query.examples import GivenSpan
from vindex.records import Hits, Topic
from vindex.store import Snapshot
from vindex.system import arguments, limits
from vindex.system.clock import clock, length
from vindex.system.cores import usable_cores


class Sheets(Videos):
    def contact_sheet(
        self, moments: Iterable[GivenSpan] | Iterable[Topic], frames: int = 1, *, first: int = 1
    ) -> bytes:
        """A JPEG of hits, other moments or topics, numbered from `first`.

        A moment is shown at its peak or, with more `frames`, at even steps from start to end. A
        search without hits gets its guesses, marked as such. Where footage is out of reach, the
        small pictures in the index stand in.
        """
        frames = arguments.whole("frames", frames, 1, 12)
        first = arguments.whole("first", first, 1, limits.HITS)
        guesses = moments.guesses if isinstance(moments, Hits) else []
        if not (items := resolve.several(moments) or guesses):
            raise VindexError("There is nothing to put on a contact sheet.")
        count = sum(len(item.examples) if isinstance(item, Topic) else frames for item in items)
        if max(count, len(items)) > limits.SHEET_PICTURES:
            raise VindexError(
                f"The sheet would have {count:,} pictures; the limit is {limits.SHEET_PICTURES}."
            )
        with self._database.snapshot() as snapshot:
            groups = [
                _group(snapshot, item, frames, "guess" if items is guesses else f"{number}.")
                for number, item in enumerate(items, first)
            ]
        with ThreadPoolExecutor(usable_cores(), "vindex-sheet") as threads:
            tiles = [tile for group in groups for tile in group.tiles]
            return sheet.draw(groups, list(threads.map(self._tile_picture, tiles)))

    def _tile_picture(self, tile: Tile) -> bytes | None:
        with contextlib.suppress(NotFoundError, UnreadableError):
            return self.thumbnail(tile.asset.asset_id, tile.time, sheet.TILE_WIDTH)
        with contextlib.suppress(NotFoundError):
            return self.picture(tile.asset.asset_id, tile.time)
        return None


def _group(snapshot: Snapshot, item: Any, frames: int, label: str) -> Group:
    if isinstance(item, Topic):
        tiles = [_group(snapshot, example, 1, label).tiles[0] for example in item.examples]
        return Group(f"{label} {item.label}  ({length(item.seconds)})", tiles)
    span = examples.example(snapshot, item)
    step = (span.end - span.start) / frames
    times = [span.start + (number + 0.5) * step for number in range(frames)]
    if frames == 1:
        times = [examples.peak_of(item, span.start, span.end)]
    heading = f"{label}  {clock(span.start)} - {clock(span.end)}"
    if score := examples.field_of(item, "score"):
        heading += f"   score {arguments.number('score', score, 0, 1):.2f}"
    return Group(heading, [Tile(span.entry.asset, time) for time in times])
