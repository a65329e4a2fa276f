"""How a video is described, in terms that every layer shares."""

import datetime
import json
import math
from dataclasses import asdict, dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from vindex.media.metadata.timecode import Timecode

# A *landmark* is a keyframe that reading can start from. `ordinal` is its number among the video's
# packets, `time` is when a player shows it, and `pts` and `position` recognise it after a seek.
# Decoding from it gives right frames from the time `whole` on. That is later than `time` with intra
# refresh, or where time stamps are in decoding order.
LANDMARK = np.dtype(
    [("ordinal", "<i8"), ("time", "<f8"), ("whole", "<f8"), ("pts", "<i8"), ("position", "<i8")]
)
Landmarks = NDArray[np.void]
REORDERED_FRAMES = 8  # A frame is stored at most this many places from where it is shown.
REEL_COMMENT = "A string-out exported by vindex"  # in the header of each such file
SAME_SECONDS = 1e-3  # Closer times count as equal, since many files keep only milliseconds.


@dataclass(frozen=True)
class VideoInfo:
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
    recorded_local: str | None = None  # on the camera's clock; UTC if the file names no time zone


@dataclass(frozen=True, slots=True)  # A large subtitle file has a million.
class Cue:
    """Words, and when they are said."""

    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Subtitles:
    name: str
    cues: tuple[Cue, ...]
    forced: bool = False  # It only translates signs and foreign speech.


def recording_time(when: datetime.datetime) -> str:
    """As `VideoInfo.recorded` holds it. A time without a zone is taken to be UTC."""
    utc = when.astimezone(datetime.UTC) if when.tzinfo else when
    return utc.replace(tzinfo=None).isoformat(timespec="seconds")


def second_count(duration: float) -> int:
    """How many samples a video has. A last quarter of a second or less gets none."""
    return max(1, math.ceil(duration - 0.25))


def window_count(frame_count: int, stride_frames: int) -> int:
    return max(1, -(-frame_count // stride_frames) - 1)


@dataclass(frozen=True)
class Segment:
    """A stretch of video that can be decoded without the rest of the file.

    A *sample* is the one frame of each second that is always looked at. Sample i stands for the
    time from `edges[i]` to `edges[i + 1]`, unless a cut moves those.
    """

    number: int
    edges: NDArray[np.float64]
    landmark: Landmarks  # where to start reading; one row
    # For each packet, from the landmark on:
    packet_times: NDArray[np.float64]
    packet_costs: NDArray[np.float32]  # as `Packets.costs` gives them
    packet_groups: NDArray[np.int64]  # as `Packets.groups`
    after_short_group: NDArray[np.bool_]  # as `Packets.after_short_groups`
    needed: NDArray[np.bool_]  # It goes to the decoder.
    inspected: NDArray[np.bool_]  # It is decoded even if no other frame refers to it.
    # For each sample, and then for the next segment's first, to see a cut between the two:
    wanted: NDArray[np.int64]  # its packet
    keyframes: NDArray[np.int64]  # the packet that decoding must start from
    dispensable: NDArray[np.bool_]  # In calm footage the sample before may stand in for it.
    decodes_all: bool  # The video is small, so every reference frame is decoded.
    is_all_intra: bool
    in_decoding_order: bool  # as `Packets.in_decoding_order`
    had_errors: bool = False  # The survey could not read all of the file.


@dataclass(frozen=True)
class Survey:
    """Everything that one pass over a file's bytes reveals."""

    digest: str
    footage: VideoInfo
    landmarks: Landmarks
    segments: tuple[Segment, ...]
    cues: tuple[Subtitles, ...]  # its text tracks and closed captions


@dataclass(frozen=True)
class Run:
    """Consecutive frames of one shot, and the one picture that stands for them all."""

    views: NDArray[np.uint8] | None  # (view, height, width, rgb); None if as in the run before
    ends: tuple[float, ...]  # the second at which each frame gives way to the next
    ends_at_cut: bool
    damaged_at: float | None = None


@dataclass(frozen=True)
class Specs:
    """The technical details that only a timeline needs."""

    stored_size: tuple[int, int]  # in pixels, before they are stretched and turned
    pixel_aspect: Fraction = Fraction(1)
    rotation: int = 0  # degrees clockwise that bring it upright
    is_mirrored: bool = False  # top to bottom, before it is turned
    sound: tuple[int, ...] = ()  # channels in each audio stream
    timecode: Timecode | None = None  # of the first frame, at the rate of its own track
    is_timecode_private: bool = False  # A QuickTime or MP4 file has it, but in no timecode track.
    reel: str | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=str, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> "Specs":
        plain = json.loads(text)
        start = plain["timecode"]
        typed = {
            "stored_size": tuple(plain["stored_size"]),
            "pixel_aspect": Fraction(plain["pixel_aspect"]),
            "sound": tuple(plain["sound"]),
            "timecode": start and Timecode(**start | {"rate": Fraction(start["rate"])}),
        }
        return cls(**plain | typed)
