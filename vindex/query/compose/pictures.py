"""Pictures and indexed moments as queries."""

import math
from collections.abc import Sequence

import numpy as np

from vindex.media import tasks
from vindex.models.reference import Query
from vindex.models.space import Space
from vindex.query.types import Example
from vindex.query.visual.embedding import embedding_of
from vindex.store import Snapshot
from vindex.store.vectors import frames
from vindex.system.workers import WorkerPool
from vindex.vectors import packing
from vindex.vectors.floats import Vectors, unit

_OWN_EVIDENCE = 6.0  # A picture's evidence for itself. Unrelated footage has about 0.
SOURCE_CUT_OFF = 3.3
KIND_CUT_OFF = 3.3


def look_of(
    snapshot: Snapshot, space: Space, workers: WorkerPool, example: bytes | Example
) -> Vectors:
    if isinstance(example, Example):
        return mean_look(snapshot, space, example)
    views = workers.call(tasks.query_image.views, example, space.backbone.size)[-1]
    return unit(space.backbone.embed_views(views).sum(axis=0))


def mean_look(snapshot: Snapshot, space: Space, example: Example) -> Vectors:
    """The mean embedding of a stretch of video, each frame weighted by its time on screen."""
    video = embedding_of(snapshot, space.stored, example.entry)
    times = example.start, math.nextafter(example.end, 0)
    first, last = (frames.frame_at(snapshot, space.stored, video.id, time) for time in times)
    shown = frames.read(snapshot, space.stored, video.id, first, max(first, last) + 1)
    seconds = np.diff(shown.edges.clip(example.start, example.end)).clip(1e-6).astype(np.float32)
    return unit(seconds @ unit(packing.unpack(shown.features)))


def query_of(space: Space, looks: Sequence[Vectors], cut_off: float) -> Query:
    """Several examples make one query, for what they have in common."""
    reference = space.reference
    centred = reference.standardised(np.stack(looks)).mean(axis=0) - reference.centre
    direction = np.asarray(_OWN_EVIDENCE * centred / (centred @ centred), np.float32)
    return Query(direction, float(direction @ reference.centre), 1, cut_off, 0)
