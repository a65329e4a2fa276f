"""A user's labelled moments, as windows of their index."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np

from vindex.eatr.fit import Batch
from vindex.errors import VindexError
from vindex.media.types import window_count
from vindex.models.grounder.runtime import frame_cues
from vindex.models.reference import Query
from vindex.training.annotations import Annotation
from vindex.training.indexed import IndexReader
from vindex.training.windows import LabelledWindow, Span, to_batch
from vindex.vectors import packing
from vindex.vectors.frames import Frames

_ABSENT_SHARE = 0.1  # of examples get another video's sentence, so that "no match" is not unlearnt
_MOST_WINDOWS = 8  # for one query


@dataclasses.dataclass(frozen=True)
class _Labelled:
    video: str
    frames: Frames
    query: Query
    moments: list[Span]


class LabelledMoments:
    def __init__(self, rows: Sequence[Annotation], index: IndexReader) -> None:
        read, space = functools.lru_cache(maxsize=16)(index.frames), index.space
        queries = space.embed_texts([row.query for row in rows])
        size, stride = space.stored.definition.window_frames, space.stored.stride_frames
        self._reference, self._windows = space.reference, list[_Labelled]()
        for row, query in zip(rows, queries, strict=True):
            row.require_windows()
            try:
                frames = read(row.vid)
            except VindexError as error:
                raise VindexError(f"{row.place}: {error}") from None
            if max(start for start, _ in row.windows) >= (duration := frames.edges[-1]):
                raise VindexError(
                    f"{row.place}: a span starts after the end of {row.vid}, at {duration:g} s."
                )
            spans = np.abs(np.array(row.windows)[..., None] - frames.edges).argmin(axis=-1)
            spans[:, 0] = spans[:, 0].clip(max=len(frames) - 1)
            spans[:, 1] = spans[:, 1].clip(spans[:, 0] + 1)
            found = []
            for first in range(0, stride * window_count(len(frames), stride), stride):
                if moments := [(a, b) for a, b in (spans - first).clip(0, size).tolist() if b > a]:
                    found.append((first, moments))
            for first, moments in found[:: -(-len(found) // _MOST_WINDOWS)]:
                window = Frames.joined([frames[first : first + size]])  # a copy
                self._windows.append(_Labelled(row.vid, window, query, moments))

    def __len__(self) -> int:
        return len(self._windows)

    def batch(self, indexes: Sequence[int], random: np.random.Generator) -> Batch:
        windows = []
        for example in (self._windows[index] for index in indexes):
            other = self._windows[random.integers(len(self))]
            is_absent = random.random() < _ABSENT_SHARE and other.video != example.video
            query, moments = (other.query, []) if is_absent else (example.query, example.moments)
            distances = self._reference.distances(packing.unpack(example.frames.features))
            cues = frame_cues(example.frames, query, self._reference)
            windows.append(LabelledWindow(distances, example.frames.cuts, cues, query, moments))
        return to_batch(windows)
