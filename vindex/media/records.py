"""What the decoding workers tell the rest of the program about a file."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.media.tracks import Subtitles
from vindex.media.video import Footage, Landmarks


@dataclass(frozen=True)
class Segment:
    """A run of sampled frames that can be decoded without the rest of the file."""

    first: int  # the index of its first frame in the video
    landmark: Landmarks  # where to start reading; one row
    packet_times: NDArray[np.float64]  # of every packet from the landmark on
    wanted: NDArray[np.int64]  # per frame: its packet, counted from the landmark
    keyframes: NDArray[np.int64]  # per frame: the packet that decoding must start from
    had_errors: bool = False  # The survey could not read all of the file.


@dataclass(frozen=True)
class Survey:
    """Everything that one pass over a file's bytes reveals."""

    digest: str
    footage: Footage
    landmarks: Landmarks
    edges: NDArray[np.float64]  # sampled frame i stands for edges[i] to edges[i + 1]
    segments: tuple[Segment, ...]
    cues: tuple[Subtitles, ...]  # its text tracks and closed captions


@dataclass(frozen=True)
class Sample:
    """One sampled frame. Without views, it looks the same as the one before."""

    views: NDArray[np.uint8] | None  # (view, height, width, rgb)
    damaged: bool = False
