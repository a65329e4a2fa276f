"""The events that stand for a library: all of a small one, or an even sample of a large one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.query.types import Candidate
from vindex.store import Snapshot
from vindex.store.assets import assets, filters
from vindex.store.assets.assets import StoredAsset
from vindex.store.assets.filters import Filter
from vindex.store.vectors import embeddings, events, frames
from vindex.store.vectors.embeddings import Embedding
from vindex.store.vectors.events import Events
from vindex.store.vectors.spaces import StoredSpace

_MOST_FRAMES_READ_WHOLE = 20_000  # about five hours
_SAMPLED_FRAMES = 3_000


@dataclass(frozen=True)
class Sample:
    events: Events
    seconds: NDArray[np.float64]  # the running time that each event stands for
    videos: dict[int, Embedding]  # by their ids
    holders: dict[int, list[StoredAsset]]  # the allowed assets of each video's content

    def candidate(self, row: int, score: float) -> Candidate:
        event = self.events.ids[row]
        video, (first, stop) = self.videos[int(events.embedding_of(event))], events.frames_of(event)
        return Candidate(video, self.holders[video.content], int(first), int(stop), score)

    def asset_count(self, rows: NDArray[np.intp]) -> int:
        owners = np.unique(events.embedding_of(self.events.ids[rows])).tolist()
        return sum(len(self.holders[self.videos[owner].content]) for owner in owners)


def sample(snapshot: Snapshot, space: StoredSpace, allowed: Filter) -> Sample:
    """It depends on the allowed assets alone, so it tells nothing of any others."""
    videos = embeddings.in_space(snapshot, space)
    permitted = filters.permitted(snapshot, allowed, [video.content for video in videos])
    videos = [video for video in videos if video.content in permitted]
    if sum(video.frame_count for video in videos) > _MOST_FRAMES_READ_WHOLE:
        return _evenly(snapshot, space, allowed, videos)
    found, seconds = events.read(snapshot, space, [video.id for video in videos]), [np.empty(0)]
    owners, (firsts, stops) = events.embedding_of(found.ids), events.frames_of(found.ids)
    for video in videos:
        edges, is_own = frames.read_times(snapshot, video)[0], owners == video.id
        seconds.append(edges[stops[is_own]] - edges[firsts[is_own]])
    holders = assets.holding(snapshot, permitted, allowed)
    return Sample(found, np.concatenate(seconds), {video.id: video for video in videos}, holders)


def _evenly(
    snapshot: Snapshot, space: StoredSpace, allowed: Filter, videos: Sequence[Embedding]
) -> Sample:
    """The event at a frame of each of many equal stretches of the videos, laid end to end."""
    starts = np.cumsum([0, *(video.frame_count for video in videos)])
    stretch = starts[-1] / _SAMPLED_FRAMES
    # At random within each, since a fixed step could meet the titles of every episode of a series.
    offsets = np.random.default_rng(0).random(_SAMPLED_FRAMES)
    positions = ((np.arange(_SAMPLED_FRAMES) + offsets) * stretch).astype(np.int64)
    numbers = np.searchsorted(starts, positions, side="right") - 1
    chosen = [videos[number] for number in numbers]
    own_frames = (positions - starts[numbers]).tolist()
    holders = assets.holding(snapshot, {video.content for video in chosen}, allowed)
    parts, seconds = [], []
    for video, frame in zip(chosen, own_frames, strict=True):
        parts.append(events.read_touching(snapshot, space, [(video.id, frame, frame + 1)]))
        seconds.append(
            stretch * (holders[video.content][0].asset.duration or 0) / video.frame_count
        )
    found = Events(
        np.concatenate([part.ids for part in parts]),
        np.concatenate([part.vectors for part in parts]),
    )
    return Sample(found, np.array(seconds), {video.id: video for video in chosen}, holders)
