"""Gives a video's vectors back to the host, in the form that `import` takes."""

import numpy as np

from vindex.media.types import second_count
from vindex.query.visual.embedding import embedding_of
from vindex.store import Snapshot
from vindex.store.assets.assets import StoredAsset
from vindex.store.vectors import events, frames
from vindex.store.vectors.spaces import StoredSpace
from vindex.vectors import packing
from vindex.vectors.floats import Vectors, unit
from vindex.vectors.frames import Frames


def per_second(snapshot: Snapshot, space: StoredSpace, entry: StoredAsset) -> Vectors:
    video = embedding_of(snapshot, space, entry)
    return by_second(frames.read(snapshot, space, video.id, 0, video.frame_count))


def by_second(found: Frames) -> Vectors:
    """Row i shows second i."""
    middles = np.arange(second_count(found.edges[-1])) + 0.5
    shown = np.searchsorted(found.edges[1:-1], middles, side="right")
    return unit(packing.unpack(found.features[shown]))


def per_event(snapshot: Snapshot, space: StoredSpace, entry: StoredAsset) -> Vectors:
    """Row i is the mean of event i."""
    video = embedding_of(snapshot, space, entry)
    features = frames.read(snapshot, space, video.id, 0, video.frame_count).features
    firsts, _ = events.frames_of(events.read(snapshot, space, [video.id]).ids)
    return unit(np.add.reduceat(unit(packing.unpack(features)), firsts))
