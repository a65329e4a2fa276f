"""The second of a moment that fits a query best."""

import math

import numpy as np

from vindex.models.grounder.runtime import frame_cues
from vindex.models.reference import Query
from vindex.models.space import Space
from vindex.store import Snapshot
from vindex.store.vectors import frames
from vindex.store.vectors.embeddings import Embedding


def peak(
    snapshot: Snapshot, space: Space, query: Query, video: Embedding, start: float, end: float
) -> float:
    """The middle of the best frame, or of the run of frames that share its picture."""
    times = start, math.nextafter(end, 0)
    first, last = (frames.frame_at(snapshot, space.stored, video.id, time) for time in times)
    shown = frames.read(snapshot, space.stored, video.id, first, max(first, last) + 1)
    evidence = frame_cues(shown, query, space.reference)[:, 0]
    best = int(evidence.argmax())
    stop = best + int(np.append(evidence[best:] < evidence[best], True).argmax())
    return float(shown.edges[[best, stop]].clip(start, end).mean())
