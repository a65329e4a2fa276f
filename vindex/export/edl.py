"""CMX 3600. Written here because OpenTimelineIO's adapter gets the drop-frame flag wrong."""

from collections.abc import Sequence
from fractions import Fraction

from vindex.errors import VindexError
from vindex.export import rates
from vindex.export.edit import Clip, place, plain, record_start, timeline_rate
from vindex.export.reels import reels
from vindex.export.remarks import remarks
from vindex.media.timecode import Timecode

_MOST_EVENTS = 999


def render(clips: Sequence[Clip], title: str) -> str:
    if len(clips) > _MOST_EVENTS:
        raise VindexError(
            f"An EDL holds {_MOST_EVENTS} events, not {len(clips):,}. Export .xml or .otio."
        )
    rate, reel_of = _rate(clips), reels(clips)
    record = record_start(clips, rate)
    mode = _mode(record)
    lines = [f"TITLE: {title}", mode, ""]
    for number, placed in enumerate(place(clips, rate), 1):
        clip, own = placed.clip, placed.clip.nominal_rate
        first, length = clip.timecode.at(own) + placed.source.start, len(placed.source)
        # The format has one rate. A source keeps its own labels only if they are valid at that.
        if own not in rates.STANDARD or first.base > record.base:
            first, length = first.at(rate), len(placed.record)
        if _mode(first) != mode:
            lines.append(mode := _mode(first))
        reel, channels = reel_of[clip.asset.path], ("V", "B", "AA/V")[min(2, sum(clip.specs.sound))]
        times = (
            first,
            (first + length).label(since=first),
            record + placed.record.start,
            record + placed.record.stop,
        )
        lines.append(f"{number:03}  {reel:8} {channels:5} C        {' '.join(map(str, times))}")
        if first.rate != rate:  # A motion line says how fast it plays.
            speed = float(first.rate / rate * record.base)
            lines.append(f"M2   {reel:8} {speed:05.1f}                {first}")
        notes = {
            "FROM CLIP NAME": clip.name,
            "FROM FILE": clip.asset.path,
            "SAID": clip.said,
            "COMMENT": remarks(clip),
        }
        lines += [*(f"* {name}: {plain(text)}" for name, text in notes.items() if text), ""]
    return "\n".join(lines)


def _rate(clips: Sequence[Clip]) -> Fraction:
    """At the highest, every source's labels are valid. But one fast clip must not set it."""
    usual = {clip.nominal_rate for clip in clips} & {rate for rate in rates.STANDARD if rate <= 30}
    return max({timeline_rate(clips), *usual})


def _mode(timecode: Timecode) -> str:
    return f"FCM: {'DROP' if timecode.drop_frame else 'NON-DROP'} FRAME"
