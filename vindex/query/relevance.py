"""How well each frame of one video fits a query."""

from collections.abc import Sequence

import numpy as np

from vindex.models.grounder.runtime import frame_cues
from vindex.models.space import Space
from vindex.query.compose.criteria import readings_of
from vindex.query.types import Step
from vindex.query.visual.embedding import embedding_of
from vindex.store import Snapshot
from vindex.store.assets.assets import StoredAsset
from vindex.store.vectors import events, frames
from vindex.system.workers import WorkerPool


def relevance(
    snapshot: Snapshot, space: Space, workers: WorkerPool, entry: StoredAsset, steps: Sequence[Step]
) -> list[tuple[float, float]]:
    """When each frame begins, and its evidence for the step that it fits best.

    Where something excluded is present, the evidence is at most 0.
    """
    video = embedding_of(snapshot, space.stored, entry)
    shown = frames.read(snapshot, space.stored, video.id, 0, video.frame_count)
    own_events = events.read(snapshot, space.stored, [video.id])
    firsts, stops = events.frames_of(own_events.ids)
    curves = []
    for step in steps:
        for criteria in readings_of(snapshot, space, workers, step):
            evidence = frame_cues(shown, criteria.query, space.reference)[:, 0]
            is_ruled_out = np.repeat(criteria.unwanted(own_events.vectors) > 0, stops - firsts)
            curves.append(np.where(is_ruled_out, evidence.clip(max=0), evidence))
    return list(zip(shown.edges[:-1].tolist(), np.max(curves, axis=0).tolist(), strict=True))
