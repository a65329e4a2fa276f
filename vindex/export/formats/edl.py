"""CMX 3600. Written here because OpenTimelineIO's adapter gets the drop-frame flag wrong."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from fractions import Fraction

from vindex.errors import VindexError
from vindex.export import paths
from vindex.export.timeline import rates
from vindex.export.timeline.model import Clip, place, plain, record_start, remarks, timeline_rate
from vindex.media.metadata.timecode import Timecode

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
    """The highest rate keeps every source's timecode valid, but one 60p clip must not set it."""
    usual = {clip.nominal_rate for clip in clips} & {rate for rate in rates.STANDARD if rate <= 30}
    return max({timeline_rate(clips), *usual})


def _mode(timecode: Timecode) -> str:
    return f"FCM: {'DROP' if timecode.drop_frame else 'NON-DROP'} FRAME"


_LENGTH, _LONGEST = 8, 32  # in CMX 3600, and in the variants of it that editors read
_RESERVED = ("AX", "BL", "BLK", "BLACK", "BARS")
_ALL_DAY = 0.0, float("inf")


def reels(clips: Sequence[Clip]) -> dict[str | None, str]:
    """Each path's reel name. Files from one card share its reel unless their timecodes overlap."""
    named, used = dict[str | None, str](), {name: [_ALL_DAY] for name in _RESERVED}
    for clip in sorted(clips, key=lambda clip: not clip.specs.reel):
        if clip.asset.path in named:
            continue
        stem = _word(paths.pure(clip.name).stem)[:_LENGTH] or "REEL"
        name, (start, end) = _word(clip.specs.reel or "")[:_LONGEST], _seconds(clip)
        if not name:
            name, (start, end) = stem.upper(), _ALL_DAY
        named[clip.asset.path] = free = next(
            choice
            for choice in _choices(name)
            if not any(start < stop and first < end for first, stop in used.get(choice.upper(), ()))
        )
        used.setdefault(free.upper(), []).append((start, end))
    return named


def _word(text: str) -> str:
    unaccented = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "_".join(re.findall(r"[A-Za-z0-9-]+", unaccented))


def _seconds(clip: Clip) -> tuple[float, float]:
    """The file's timecode range, a little short, since the next take may begin as it ends."""
    start = float(clip.timecode.frame / clip.timecode.rate)
    return start, start + max(0.001, clip.footage.duration - 0.05)


def _choices(name: str) -> Iterator[str]:
    yield name
    for number in itertools.count(2):
        yield f"{name[: max(_LENGTH, len(name)) - len(str(number)) - 1]}_{number}"
