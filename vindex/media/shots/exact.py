"""Moves the ends of a hit or a clip onto exact frames, by decoding every frame around them."""

from collections.abc import Iterator, Sequence

from vindex.media.container.source import Source
from vindex.media.decode.seek import frames_from
from vindex.media.shots.cuts import Gap, mark_cuts
from vindex.media.shots.signature import FrameSignature, SignatureMaker
from vindex.media.shots.tuning import TUNING
from vindex.media.types import SAME_SECONDS, Landmarks

_REACH_SECONDS = 1.1  # An older index may have a boundary almost a second from its cut.
_NEAREST_FRAME_SECONDS = 0.5


def exact_times(
    path: str,
    landmarks: Landmarks,
    times: Sequence[float],
    duration: float,
    stored_cuts: Sequence[float] = (),
) -> Iterator[list[float]]:
    """Worker task. Moves each time onto the cut beside it or, with none, onto the nearest frame.

    A time never moves to a cut that the index lists at another time, in `stored_cuts`.
    """
    yield [
        _snapped(path, landmarks, time, stored_cuts) if 0 < time < duration - SAME_SECONDS else time
        for time in times
    ]


def _snapped(path: str, landmarks: Landmarks, time: float, stored_cuts: Sequence[float]) -> float:
    reach = _REACH_SECONDS + TUNING.motion_seconds
    frames = _signatures(path, landmarks, max(0, time - reach), time + reach)
    marked = mark_cuts((frame, Gap.UNKNOWN, frame.time) for frame in frames)
    return snap(
        time, [cut for cut, is_cut in marked if is_cut], [f.time for f in frames], stored_cuts
    )


def snap(
    time: float, cuts: Sequence[float], frames: Sequence[float], stored_cuts: Sequence[float]
) -> float:
    """Where a point belongs, given the times of the cuts and frames that were decoded around it."""

    def distance(other: float) -> float:
        return abs(other - time)

    def is_unclaimed(cut: float) -> bool:
        others = (stored for stored in stored_cuts if distance(stored) > SAME_SECONDS)
        return all(distance(cut) < abs(cut - stored) for stored in others)

    near_cuts = [cut for cut in cuts if distance(cut) <= _REACH_SECONDS and is_unclaimed(cut)]
    near_frames = [frame for frame in frames if distance(frame) < _NEAREST_FRAME_SECONDS]
    return min(near_cuts or near_frames, key=distance, default=time)


def _signatures(path: str, landmarks: Landmarks, start: float, end: float) -> list[FrameSignature]:
    """From the frame on screen at `start` to the first at or after `end`."""
    signatures, maker = [], SignatureMaker()
    with Source(path) as source:
        for time, frame in frames_from(source, landmarks, start):
            signatures.append(maker.of(time, frame))
            if time >= end - SAME_SECONDS:
                break
    return signatures
