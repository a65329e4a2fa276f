"""Tells an edit of a video, such as new tags or another codec, from another video."""

import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vindex.errors import UnreadableError
from vindex.media import tasks
from vindex.media.types import Landmarks, VideoInfo
from vindex.store import Snapshot
from vindex.store.content import contents, thumbnails
from vindex.system.workers import WorkerPool

# The index does not say which frame of a shot a thumbnail shows, so each half second of
# this many is tried.
_SECONDS_TRIED = 8
_GRID = 8  # Pictures are compared at this many cells a side.
_MOST_DIFFERENCE = 10  # the mean over the cells, in levels of 255
_SAME_LENGTH_SECONDS = 0.05


@dataclass(frozen=True)
class Indexed:
    """What the index has of a video to recognise it by."""

    info: VideoInfo
    landmarks: Landmarks
    pictures: Mapping[float, bytes]  # its thumbnails at some seconds in its middle


def indexed(snapshot: Snapshot, video: int) -> Indexed:
    info = contents.read(snapshot, video)
    start = max(0, int(info.duration - _SECONDS_TRIED) // 2)
    seconds = [min(start + step / 2, info.duration - 0.1) for step in range(2 * _SECONDS_TRIED)]
    pictures = {max(0, second): thumbnails.at(snapshot, video, second) for second in seconds}
    kept = {second: picture for second, picture in pictures.items() if picture}
    return Indexed(info, contents.read_landmarks(snapshot, video), kept)


def is_same_footage(decoders: WorkerPool, path: str, old: Indexed) -> bool | None:
    """Whether a file has the length, date and pictures of a video. None if it does not decode."""
    try:
        if not (survey := decoders.call(tasks.survey.survey, path)):
            return None
        if abs(survey.footage.duration - old.info.duration) > _SAME_LENGTH_SECONDS:
            return False
        # A fixed camera's clips all look alike, so only their dates differ. A tool that corrects
        # dates leaves the keyframes as far apart in the file as they were.
        now, before = (np.diff(marks["position"]) for marks in (survey.landmarks, old.landmarks))
        has_same_packets = now.any() and np.array_equal(now, before)
        dates = {survey.footage.recorded, old.info.recorded} - {None}
        if len(dates) > 1 and not has_same_packets:
            return False
        return not old.pictures or any(
            _difference(
                picture, decoders.call(tasks.seek.thumbnail, path, survey.landmarks, at, 64)
            )
            <= _MOST_DIFFERENCE
            for at, picture in old.pictures.items()
        )
    except UnreadableError:
        return None


def _difference(*pictures: bytes) -> float:
    from PIL import Image

    first, second = (
        np.asarray(
            Image.open(io.BytesIO(data))
            .convert("RGB")
            .resize((_GRID, _GRID), Image.Resampling.BOX),
            np.int16,
        )
        for data in pictures
    )
    return float(np.abs(first - second).mean())
