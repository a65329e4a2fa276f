"""SMPTE timecode, with exact arithmetic."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

from vindex.errors import VindexError

_LABEL = re.compile(r"(\d\d)[:;.](\d\d)[:;.](\d\d)([:;.])(\d{2,3})", re.ASCII)
_DAY = 24 * 3600


@dataclass(frozen=True)
class Timecode:
    """A count of frames since midnight, and the rule for labelling it."""

    frame: int
    rate: Fraction
    drop_frame: bool = False

    @classmethod
    def parse(cls, label: str, rate: Fraction) -> "Timecode":
        """Read `HH:MM:SS:FF`. A semicolon before the frames means drop-frame."""
        match = _LABEL.fullmatch(label)
        if not match:
            raise VindexError(f"{label!r} is not a timecode such as 10:00:00:00 or 01:00:00;02.")
        hours, minutes, seconds, frames = (int(match[group]) for group in (1, 2, 3, 5))
        zero = cls.counted(0, rate, match[4] != ":")
        timecode = zero._at_second((60 * hours + minutes) * 60 + seconds) + frames
        if re.findall(r"\d+", str(timecode)) != [match[1], match[2], match[3], f"{frames:02}"]:
            raise VindexError(
                f"Timecode {label} does not exist at {float(rate):g} frames a second."
            )
        return timecode

    @classmethod
    def counted(cls, frame: int, rate: Fraction, drop_frame: bool) -> "Timecode":
        """Drop-frame numbering exists only at multiples of 30, so at 24 the flag is ignored."""
        zero = cls(0, rate, drop_frame and max(1, round(rate)) % 30 == 0)
        return zero + frame % zero._at_second(_DAY).frame

    @property
    def base(self) -> int:
        """Labels in a second."""
        return max(1, round(self.rate))

    @property
    def _dropped(self) -> int:
        """Labels left out at the start of each minute but every tenth."""
        return self.base // 15 if self.drop_frame else 0

    def after(self, seconds: float) -> "Timecode":
        return self + round(Fraction(seconds) * self.rate)

    def at(self, rate: Fraction) -> "Timecode":
        """The same reading of the clock, or the next, with its frames counted at another rate."""
        second, frames = self._reading()
        zero = self.counted(0, rate, self.drop_frame)
        return zero._at_second(second) + math.ceil(Fraction(frames * zero.base, self.base))

    def label(self, since: "Timecode | None" = None) -> str:
        """Hours wrap at midnight, or run on past it from the day of `since`."""
        second, frames = self._reading()
        second -= (since or self)._reading()[0] // _DAY * _DAY
        clock = f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
        return f"{clock}{';' if self.drop_frame else ':'}{frames:02}"

    def __add__(self, frames: int) -> "Timecode":
        return Timecode(self.frame + frames, self.rate, self.drop_frame)

    def __str__(self) -> str:
        return self.label()

    def _at_second(self, second: int) -> "Timecode":
        """Where a second's labels count from, even if the first of them are dropped."""
        minutes = second // 60
        frame = second * self.base - self._dropped * (minutes - minutes // 10)
        return Timecode(frame, self.rate, self.drop_frame)

    def _reading(self) -> tuple[int, int]:
        """The seconds and frames of its label."""
        minute = 60 * self.base - self._dropped
        tens, rest = divmod(self.frame, 10 * minute + self._dropped)
        skipped = self._dropped * (9 * tens + max(0, rest - self._dropped) // minute)
        return divmod(self.frame + skipped, self.base)
