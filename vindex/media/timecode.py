"""SMPTE timecode, with exact arithmetic."""

import re
from dataclasses import dataclass
from fractions import Fraction

from vindex.errors import VindexError

_LABEL = re.compile(r"(\d\d)[:;.](\d\d)[:;.](\d\d)([:;.])(\d{2,3})", re.ASCII)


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
        zero = cls(0, rate, match[4] != ":" and rate.denominator != 1 and round(rate) % 30 == 0)
        minutes += 60 * hours
        dropped = zero._dropped * (minutes - minutes // 10)
        timecode = zero + ((60 * minutes + seconds) * zero.base + frames - dropped)
        if re.findall(r"\d+", str(timecode)) != [match[1], match[2], match[3], f"{frames:02}"]:
            raise VindexError(
                f"Timecode {label} does not exist at {float(rate):g} frames a second."
            )
        return timecode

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

    def __add__(self, frames: int) -> "Timecode":
        return Timecode(self.frame + frames, self.rate, self.drop_frame)

    def __str__(self) -> str:
        minute = 60 * self.base - self._dropped
        tens, rest = divmod(self.frame, 10 * minute + self._dropped)
        label = self.frame + self._dropped * (9 * tens + max(0, rest - self._dropped) // minute)
        seconds, frames = divmod(label, self.base)
        clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{clock}{';' if self.drop_frame else ':'}{frames:02}"
