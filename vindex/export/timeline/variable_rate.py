"""Keeps in and out points of variable-rate footage from being rounded onto the wrong frame."""

import contextlib
import dataclasses
from fractions import Fraction

from vindex.errors import NotFoundError, UnreadableError
from vindex.export.timeline.model import Clip
from vindex.media import tasks
from vindex.media.types import SAME_SECONDS
from vindex.system.workers import WorkerPool


def with_frame_edges(workers: WorkerPool, clip: Clip) -> Clip:
    """Notes which ends lie on a real frame's edge but between two frames of the steady rate."""
    if clip.footage.frame_rate is None or clip.asset.path is None:
        return clip
    edges = []
    for point in (clip.start, clip.end):
        if _is_counted(point, clip.rate) and _is_counted(point, clip.nominal_rate):
            continue
        with contextlib.suppress(NotFoundError, UnreadableError):
            near = workers.call(tasks.seek.frame_times, clip.file(), clip.landmarks, point, point)
            if any(abs(time - point) <= SAME_SECONDS for time in (*near, clip.footage.duration)):
                edges.append(point)
    return dataclasses.replace(clip, frame_edges=tuple(edges))


def _is_counted(time: float, rate: Fraction) -> bool:
    return abs(round(time * rate) / rate - time) <= SAME_SECONDS
