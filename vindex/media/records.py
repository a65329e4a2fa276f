"""What the decoding workers tell the rest of the program about a file."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.media.tracks import Subtitles
from vindex.media.video import Footage, Landmarks


@dataclass(frozen=True)
class Segment:
    """A stretch, sampled once a second, that can be decoded without the rest of the file."""

    number: int
    edges: NDArray[
        np.float64
    ]  # Sample i stands for edges[i] to edges[i + 1], unless a cut moves it.
    landmark: Landmarks  # where to start reading; one row
    packet_times: NDArray[np.float64]  # of every packet from the landmark on
    packet_costs: NDArray[np.float32]  # as Packets.costs gives them
    # For each sample, and then for the next segment's first, to see a cut between the two:
    wanted: NDArray[np.int64]  # its packet, counted from the landmark
    keyframes: NDArray[np.int64]  # the packet that decoding must start from
    dispensable: NDArray[np.bool_]  # In calm footage the sample before may stand in for it.
    decodes_all: bool  # The frames between samples are cheap, so cuts are found to the frame.
    # Cuts are expected to be costly. Where all frames are keyframes, they may be all of one size.
    shows_cuts: bool
    had_errors: bool = False  # The survey could not read all of the file.


@dataclass(frozen=True)
class Survey:
    """Everything that one pass over a file's bytes reveals."""

    digest: str
    footage: Footage
    landmarks: Landmarks
    segments: tuple[Segment, ...]
    cues: tuple[Subtitles, ...]  # its text tracks and closed captions


@dataclass(frozen=True)
class Run:
    """Consecutive frames of one shot, and the one picture that stands for them all."""

    views: NDArray[np.uint8] | None  # (view, height, width, rgb); None: the last run's serve
    ends: tuple[float, ...]  # the second at which each frame gives way to the next
    ends_at_cut: bool
    damaged_at: float | None = None
