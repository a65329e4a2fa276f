"""Clips laid end to end, counted in whole frames. Every timeline format is written from this."""

import dataclasses
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from typing import Any

from vindex.errors import VindexError
from vindex.media.timecode import Timecode
from vindex.media.video import Landmarks
from vindex.records import Asset

_WINDOWS_PATH = re.compile(r"[A-Za-z]:([\\/]|$)|\\\\")
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Clip:
    asset: Asset
    file: Callable[[], str]  # whose frames the times refer to; raises if that is gone or changed
    start: float
    end: float
    score: float | None
    said: str | None
    landmarks: Landmarks

    def with_asset(self, **changes: Any) -> "Clip":
        return dataclasses.replace(self, asset=dataclasses.replace(self.asset, **changes))

    @property
    def rate(self) -> Fraction:
        if self.asset.frame_rate is None or self.asset.path is None:
            raise VindexError(
                f"{self.asset.asset_id!r} was imported as features and has no footage. Export it "
                "as .csv."
            )
        return self.asset.frame_rate

    @property
    def origin(self) -> Timecode:
        return Timecode.parse(self.asset.timecode or "00:00:00:00", self.rate)

    @property
    def file_frames(self) -> int:
        return max(1, round((self.asset.duration or 0) * self.rate))

    @property
    def first(self) -> int:
        return min(round(self.start * self.rate), self.file_frames - 1)

    @property
    def stop(self) -> int:
        """The frame after the last."""
        return max(self.first + 1, min(round(self.end * self.rate), self.file_frames))

    @property
    def name(self) -> str:
        return plain(_pure(self.asset.path or self.asset.asset_id).name)

    @property
    def url(self) -> str:
        path = _pure(str(self.asset.path))
        if not path.is_absolute():
            raise VindexError(f"{path} is not an absolute path, so an editor could not link to it.")
        return path.as_uri()


@dataclass(frozen=True)
class Placed:
    clip: Clip
    first: int  # on the timeline
    stop: int


def commonest_rate(clips: Sequence[Clip]) -> Fraction:
    return Counter(clip.rate for clip in clips).most_common(1)[0][0]


def place(clips: Sequence[Clip], rate: Fraction) -> Iterator[Placed]:
    """A clip at another rate is rounded down, so that it never shows a frame of the next shot."""
    at = 0
    for clip in clips:
        length = max(1, math.floor((clip.stop - clip.first) * rate / clip.rate))
        yield Placed(clip, at, at + length)
        at += length


def record_start(clips: Sequence[Clip], rate: Fraction) -> Timecode:
    drops = any(clip.origin.drop_frame for clip in clips if clip.rate == rate)
    return Timecode.parse("01:00:00;00" if drops else "01:00:00:00", rate)


def plain(text: str) -> str:
    """Without what would end a line or break an XML file."""
    return _NOT_TEXT.sub("_", text)


def mapped(path: str | None, mapping: Mapping[str, str]) -> str | None:
    """The longest prefix wins, and it must end at a folder's name."""
    for old in sorted(mapping, key=len, reverse=True):
        if path and _pure(path).is_relative_to(old):
            new = mapping[old] + "\\" * mapping[old].endswith(":")
            return str(_pure(new).joinpath(*_pure(path).relative_to(old).parts))
    return path


def _pure(path: str) -> PurePath:
    return PureWindowsPath(path) if _WINDOWS_PATH.match(path) else PurePosixPath(path)
