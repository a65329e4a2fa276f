"""The first step: a sentence, a picture or a moment becomes a query."""

import math

import numpy as np

from vindex.errors import VindexError
from vindex.media import tasks
from vindex.models.reference import Query
from vindex.models.space import Space
from vindex.query.types import Example
from vindex.store import Snapshot
from vindex.store.assets.assets import StoredAsset
from vindex.store.vectors import embeddings, frames
from vindex.store.vectors.embeddings import Embedding
from vindex.store.vectors.spaces import StoredSpace
from vindex.system.workers import WorkerPool
from vindex.vectors import packing
from vindex.vectors.floats import unit


def embed(
    snapshot: Snapshot, space: Space, workers: WorkerPool, subject: str | bytes | Example
) -> Query:
    if isinstance(subject, str):
        return space.embed_text(subject)
    if isinstance(subject, bytes):
        views = workers.call(tasks.query_image.views, subject, space.backbone.size)
        return space.embed_picture(views)
    video = embedding_of(snapshot, space.stored, subject.entry)
    times = subject.start, math.nextafter(subject.end, 0)
    first, last = (frames.frame_at(snapshot, space.stored, video.id, time) for time in times)
    shown = frames.read(snapshot, space.stored, video.id, first, last + 1)
    seconds = np.diff(shown.edges.clip(subject.start, subject.end)).clip(1e-6).astype(np.float32)
    return space.reference.picture_query(seconds @ unit(packing.unpack(shown.features)))


def content_of(entry: StoredAsset) -> int:
    if entry.content is None:
        raise _not_indexed(entry)
    return entry.content


def embedding_of(snapshot: Snapshot, space: StoredSpace, entry: StoredAsset) -> Embedding:
    if not (found := embeddings.find(snapshot, space, content_of(entry))):
        raise _not_indexed(entry)
    return found


def _not_indexed(entry: StoredAsset) -> VindexError:
    asset = entry.asset
    return VindexError(f"{asset.path or asset.asset_id} was not indexed: {asset.reason}.")
