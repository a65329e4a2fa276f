"""The second of a moment that fits a query best."""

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
    first, stop = frames.frames_during(snapshot, space.stored, video.id, start, end)
    shown = frames.read(snapshot, space.stored, video.id, first, max(first + 1, stop))
    evidence = frame_cues(shown, query, space.reference)[:, 0]
    best = int(evidence.argmax())
    stop = best + int(np.append(evidence[best:] < evidence[best], True).argmax())
    return float(shown.edges[[best, stop]].clip(start, end).mean())
