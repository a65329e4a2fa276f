"""How a video is described, in terms that every layer shares."""

import datetime
import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

# A keyframe that reading can start from. `ordinal` counts the video's packets in file order,
# `time` is when a player shows it, and `pts` and `position` recognise it after a seek. Pictures
# that are decoded from it are `whole` from that time on or, with intra refresh, from a later one.
LANDMARK = np.dtype(
    [("ordinal", "<i8"), ("time", "<f8"), ("whole", "<f8"), ("pts", "<i8"), ("position", "<i8")]
)
Landmarks = NDArray[np.void]
SAME_SECONDS = 1e-3  # Times no further apart are one: many files, and JSON, keep milliseconds.


@dataclass(frozen=True)
class Footage:
    """The facts about a video that a hit or a timeline needs."""

    duration: float
    frame_rate: Fraction | None = None
    timecode: str | None = None
    width: int | None = None
    height: int | None = None
    audio_channels: int = 0
    recorded: str | None = None  # ISO 8601, UTC
    damage: str | None = None
    specs: str | None = None  # `Specs` as JSON; None if it was imported, or is of the first format


@dataclass(frozen=True)
class Cue:
    """Words, and when they are said."""

    start: float
    end: float
    text: str


def recording_time(when: datetime.datetime) -> str:
    """As `Footage.recorded` holds it. A time without a zone is taken to be UTC."""
    utc = when.astimezone(datetime.UTC) if when.tzinfo else when
    return utc.replace(tzinfo=None).isoformat(timespec="seconds")


def second_count(duration: float) -> int:
    """A last sliver of a second gets no sample of its own."""
    return max(1, math.ceil(duration - 0.25))


def window_count(frame_count: int, stride_frames: int) -> int:
    return max(1, -(-frame_count // stride_frames) - 1)
