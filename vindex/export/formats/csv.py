"""CSV, for spreadsheets."""

import csv
import io
from collections.abc import Sequence

from vindex.export.timeline.model import Clip, plain, remarks

_COLUMNS = (
    "asset_id",
    "name",
    "path",
    "start",
    "end",
    "score",
    "frame_rate",
    "start_timecode",
    "end_timecode",
    "said",
    "note",
)


def render(clips: Sequence[Clip]) -> str:
    text = io.StringIO()
    text.write("\ufeff")  # Without it, Excel misreads UTF-8.
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for clip in clips:
        timing: list[object] = [None] * 3
        if clip.asset.frame_rate:
            origin, frames = clip.timecode.at(clip.rate), clip.frames(clip.rate)
            timing = [round(float(clip.rate), 3), origin + frames.start, origin + frames.stop]
        names = map(_inert, (clip.asset.asset_id, clip.name, clip.asset.path))
        writer.writerow(
            [
                *names,
                round(clip.start, 3),
                round(clip.end, 3),
                clip.score,
                *timing,
                _inert(clip.said),
                _inert(remarks(clip)),
            ]
        )
    return text.getvalue()


def _inert(text: str | None) -> str | None:
    """A leading quote keeps a spreadsheet from running the cell as a formula."""
    return text and "'" * text.lstrip().startswith(("=", "+", "-", "@")) + plain(text)
