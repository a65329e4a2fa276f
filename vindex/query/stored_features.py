"""Gives a video's vectors back to the host, in the form that `import` takes."""

import numpy as np

from vindex.media.video import frame_count
from vindex.models.vectors import Vectors, unit
from vindex.query import overview
from vindex.store import Snapshot, contents, packing, settings


def per_second(snapshot: Snapshot, content: int) -> Vectors:
    """Row i shows second i."""
    features, edges = contents.read_frames(snapshot, content, settings.read(snapshot).dimension)
    middles = np.arange(frame_count(edges[-1])) + 0.5
    return unit(packing.unpack(features[np.searchsorted(edges[1:-1], middles, side="right")]))


def per_event(snapshot: Snapshot, content: int) -> Vectors:
    """Row i is the mean of event i."""
    features, edges = contents.read_frames(snapshot, content, settings.read(snapshot).dimension)
    starts = [event.start for event in overview.events(snapshot, content)]
    firsts = np.searchsorted(edges.round(3), starts)
    return unit(np.add.reduceat(unit(packing.unpack(features)), firsts))
