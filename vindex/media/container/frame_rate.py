"""Finds the rate that a video was shot at, where its frames are unevenly spaced."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np


def usual_rate(guessed: Fraction, times: Sequence[float]) -> Fraction:
    """`guessed` is FFmpeg's rate, and `times` are those of consecutive frames, in any order.

    FFmpeg guesses the lowest rate on which every frame falls, so a few late frames turn 30 into
    120. The usual rate is that of the frames which follow each other promptly: a screen recording
    that often stands still keeps the rate at which it moves.
    """
    steps = np.diff(np.unique(times))
    if not len(steps):
        return guessed
    prompt = np.quantile(steps, 0.25, method="nearest")
    measured = float(1 / steps[np.abs(steps / prompt - 1) < 0.2].mean())
    divided = guessed / max(1, round(guessed / measured))  # This keeps 29.97 apart from 30.
    return divided if abs(divided / measured - 1) < 0.03 else Fraction(max(1, round(measured)))
