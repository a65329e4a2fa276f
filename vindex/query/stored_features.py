"""Gives a video's vectors back to the host, in the form that `import` takes."""

import numpy as np

from vindex.media.video import second_count
from vindex.models.vectors import Vectors, unit
from vindex.query.embedding import embedding_of
from vindex.store import Snapshot, events, frames, packing
from vindex.store.assets import Entry
from vindex.store.frames import Frames
from vindex.store.spaces import StoredSpace


def per_second(snapshot: Snapshot, space: StoredSpace, entry: Entry) -> Vectors:
    video = embedding_of(snapshot, space, entry)
    return by_second(frames.read(snapshot, space, video.id, 0, video.frame_count))


def by_second(found: Frames) -> Vectors:
    """Row i shows second i."""
    middles = np.arange(second_count(found.edges[-1])) + 0.5
    shown = np.searchsorted(found.edges[1:-1], middles, side="right")
    return unit(packing.unpack(found.features[shown]))


def per_event(snapshot: Snapshot, space: StoredSpace, entry: Entry) -> Vectors:
    """Row i is the mean of event i."""
    video = embedding_of(snapshot, space, entry)
    features = frames.read(snapshot, space, video.id, 0, video.frame_count).features
    firsts, _ = events.frames_of(events.read(snapshot, space, [video.id]).ids)
    return unit(np.add.reduceat(unit(packing.unpack(features)), firsts))
