"""Reel names for an EDL. With a timecode, one must lead to a single source."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence

from vindex.export import paths
from vindex.export.edit import Clip

_LENGTH, _LONGEST = 8, 32  # in CMX 3600, and in the variants of it that editors read
_RESERVED = ("AX", "BL", "BLK", "BLACK", "BARS")
_ALL_DAY = 0.0, float("inf")


def reels(clips: Sequence[Clip]) -> dict[str | None, str]:
    """For each path. Files from one card share its reel, unless their timecodes overlap."""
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
    """A little short, since one take may begin on the frame at which another ends."""
    start = float(clip.timecode.frame / clip.timecode.rate)
    return start, start + max(0.001, clip.footage.duration - 0.05)


def _choices(name: str) -> Iterator[str]:
    yield name
    for number in itertools.count(2):
        yield f"{name[: max(_LENGTH, len(name)) - len(str(number)) - 1]}_{number}"
