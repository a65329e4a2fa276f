"""Clips laid end to end, counted in whole frames. Every timeline format is written from this."""

import dataclasses
import functools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from vindex.errors import VindexError
from vindex.export import paths
from vindex.export.timeline import rates
from vindex.media.metadata.timecode import Timecode
from vindex.media.types import SAME_SECONDS, Landmarks, Specs, VideoInfo
from vindex.records import Asset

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
    footage: VideoInfo
    is_unverified: bool = False  # The footage could not be read to check its cuts.
    frame_edges: tuple[float, ...] = ()  # its ends that are frame edges of variable-rate footage
    note: str | None = None  # the user's note

    def with_footage(self, footage: VideoInfo) -> "Clip":
        """With properties that were read again. A timecode that the user set is kept."""
        timecode = self._masters_timecode or footage.timecode
        asset = dataclasses.replace(self.asset, timecode=timecode)
        return dataclasses.replace(self, asset=asset, footage=footage)

    def at_path(self, path: str) -> "Clip":
        return dataclasses.replace(self, asset=dataclasses.replace(self.asset, path=path))

    @property
    def rate(self) -> Fraction:
        if self.footage.frame_rate is None or self.asset.path is None:
            raise VindexError(
                f"{self.asset.asset_id!r} was imported as features and has no footage. Export it "
                "as .csv."
            )
        return self.footage.frame_rate

    @functools.cached_property
    def nominal_rate(self) -> Fraction:
        """The rate that a timeline declares. A phone's 29.87 has no timecode and becomes 29.97."""
        if rates.is_countable(self.rate):
            return self.rate
        counted = self.timecode.rate
        return counted if counted in rates.STANDARD else rates.standard(self.rate)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height as shown: upright, in square pixels."""
        return self.footage.width or 0, self.footage.height or 0

    @property
    def lacks_specs(self) -> bool:
        """It has footage, but its specs are unknown, so `specs` gives the usual values."""
        return bool(self.footage.frame_rate and not self.footage.specs)

    @functools.cached_property
    def specs(self) -> Specs:
        if self.footage.specs is None:
            return Specs(self.size, sound=tuple(filter(None, [self.footage.audio_channels])))
        specs = Specs.from_json(self.footage.specs)
        if self._masters_timecode:
            return dataclasses.replace(specs, timecode=None, is_timecode_private=False)
        return specs

    @functools.cached_property
    def timecode(self) -> Timecode:
        """The timecode of the file's first frame, at the rate of its timecode track."""
        return self.specs.timecode or Timecode.parse(
            self.asset.timecode or "00:00:00:00", self.rate
        )

    @property
    def _masters_timecode(self) -> str | None:
        return self.asset.timecode if self.asset.timecode != self.footage.timecode else None

    def file_frames(self, rate: Fraction) -> int:
        return max(1, round(self.footage.duration * rate))

    def frames(self, rate: Fraction) -> range:
        """Its frame numbers at a rate. At a foreign rate, only frames wholly inside it count."""
        first, stop = round(self.start * rate), round(self.end * rate)
        if not math.isclose(rate, self.rate, rel_tol=1e-5):  # 2997/100 is NTSC's rate.
            first, stop = (
                _first_from(self.start, rate),
                math.floor((self.end + SAME_SECONDS) * rate),
            )
        if self.start in self.frame_edges:
            first = _first_from(self.start, rate)
        if self.end in self.frame_edges:
            stop = _first_from(self.end, rate)
        first = min(first, self.file_frames(rate) - 1)
        return range(first, max(first + 1, min(stop, self.file_frames(rate))))

    @functools.cached_property
    def name(self) -> str:
        return plain(paths.pure(self.asset.path or self.asset.asset_id).name)

    @functools.cached_property
    def url(self) -> str:
        return paths.url(str(self.asset.path))

    @property
    def caveat(self) -> str | None:
        """Which of its points may be up to a second off. A file's own ends are exact."""
        points = ["in"] * (self.start > 0) + ["out"] * (self.end < self.footage.duration - 0.001)
        if not (self.is_unverified and points):
            return None
        subject = "the in and out points are" if points[1:] else f"the {points[0]} point is"
        return f"{subject} not exact to the frame, since the footage could not be read"


def _first_from(time: float, rate: Fraction) -> int:
    """The first frame that begins at or after this time."""
    return math.ceil((time - SAME_SECONDS) * rate)


@dataclass(frozen=True)
class Placed:
    clip: Clip
    source: range  # at the clip's nominal rate
    record: range  # at the timeline's


def timeline_rate(clips: Sequence[Clip]) -> Fraction:
    """The commonest rate among the clips. A tie goes to the first that is no more than 30."""
    counts = Counter(rates.standard(clip.nominal_rate) for clip in clips)
    return max(counts, key=lambda rate: (counts[rate], rate <= 30))


def timeline_size(clips: Sequence[Clip]) -> tuple[int, int]:
    """The commonest size, or else the largest, among clips in the commonest orientation."""
    is_tall = sum(clip.size[0] < clip.size[1] for clip in clips) > len(clips) / 2
    counts = Counter(clip.size for clip in clips if (clip.size[0] < clip.size[1]) == is_tall)
    width, height = max(counts, key=lambda size: (counts[size], size))
    return width + width % 2, height + height % 2  # Encoders need even sides.


def place(clips: Sequence[Clip], rate: Fraction) -> Iterator[Placed]:
    """A clip at another rate is rounded down, so that it never shows a frame of the next shot."""
    at = 0
    for clip in clips:
        source = clip.frames(clip.nominal_rate)
        length = max(1, math.floor(len(source) * rate / clip.nominal_rate))
        yield Placed(clip, source, range(at, at + length))
        at += length


def record_start(clips: Sequence[Clip], rate: Fraction) -> Timecode:
    """Editors offer a drop-frame timeline only at NTSC rates."""
    drops = rate.denominator != 1 and any(
        clip.timecode.drop_frame for clip in clips if clip.nominal_rate == rate
    )
    return Timecode.parse("01:00:00;00" if drops else "01:00:00:00", rate)


def plain(text: str) -> str:
    """Replaces the characters that would end a line or break an XML file."""
    return _NOT_TEXT.sub("_", text)


def remarks(clip: Clip) -> str | None:
    """A person's note, and then any caveat, on one line."""
    words = "; ".join(filter(None, (clip.note, clip.caveat))).split()
    return plain(" ".join(words)) or None
