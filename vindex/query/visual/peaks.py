"""The second of a moment that fits a query best."""

import numpy as np

from vindex.models.grounder.runtime import frame_cues
from vindex.models.reference import Query
from vindex.models.space import Space
from vindex.store import Snapshot
from vindex.store.vectors import frames
from vindex.store.vectors.embeddings import Embedding

_ROUNDING = 1e-4  # The evidence of frames with the same picture differs by less than this.


def peak(
    snapshot: Snapshot, space: Space, query: Query, video: Embedding, start: float, end: float
) -> float:
    """The middle of the best frame, or of the run of frames that share its picture."""
    first, stop = frames.frames_during(snapshot, space.stored, video.id, start, end)
    shown = frames.read(snapshot, space.stored, video.id, first, max(first + 1, stop))
    evidence = frame_cues(shown, query, space.reference)[:, 0]
    is_best = evidence > evidence.max() - _ROUNDING
    best = int(is_best.argmax())
    stop = best + int(np.append(is_best[best:], False).argmin())
    return float(shown.edges[[best, stop]].clip(start, end).mean())
