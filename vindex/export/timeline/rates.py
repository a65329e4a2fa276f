"""The frame rates that editors offer, and which of them stands for a file's own."""

import functools
from fractions import Fraction

NTSC = Fraction(1000, 1001)
STANDARD = (
    24 * NTSC,
    Fraction(24),
    Fraction(25),
    30 * NTSC,
    Fraction(30),
    Fraction(50),
    60 * NTSC,
    Fraction(60),
)


@functools.lru_cache(maxsize=256)
def standard(rate: Fraction) -> Fraction:
    """The standard rate most nearly in step: 25 for 12.5, 60 for 120, 29.97 for 29.87."""

    def misfit(offered: Fraction) -> tuple[Fraction, Fraction]:
        ratio = max(offered / rate, rate / offered)
        return abs(ratio / round(ratio) - 1), ratio

    return min(STANDARD, key=misfit)


def is_countable(rate: Fraction) -> bool:
    """Timecode counts whole rates, and those slowed for NTSC. At any other it drifts."""
    return rate in (round(rate), round(rate) * NTSC)
