"""A user's labelled moments, as windows of their index."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np

from vindex.eatr.fit import Batch
from vindex.errors import VindexError
from vindex.media.video import STRIDE, WINDOW, window_count
from vindex.models.grounder.reference import PLACING
from vindex.training.annotations import Annotation
from vindex.training.indexed import IndexReader
from vindex.training.windows import LabelledWindow, to_batch

_ABSENT_SHARE = 0.1  # of examples get another video's sentence, so that "no match" is not unlearnt
_MOST_WINDOWS = 8  # for one query


class LabelledMoments:
    def __init__(self, rows: Sequence[Annotation], index: IndexReader) -> None:
        read = functools.lru_cache(maxsize=16)(index.frames)
        probes = index.reference.sentence_probes(
            index.backbone.embed_texts([row.query for row in rows])
        )[:, PLACING]
        self._windows: list[tuple[str, LabelledWindow]] = []
        for row, probe in zip(rows, probes, strict=True):
            row.require_windows()
            try:
                frames, edges = read(row.vid)
            except VindexError as error:
                raise VindexError(f"{row.place}: {error}") from None
            if max(start for start, _ in row.windows) >= edges[-1]:
                raise VindexError(
                    f"{row.place}: a span starts after the end of {row.vid}, at {edges[-1]:g} s."
                )
            spans = np.abs(np.array(row.windows)[..., None] - edges).argmin(axis=-1)
            spans[:, 0] = spans[:, 0].clip(max=len(frames) - 1)
            spans[:, 1] = spans[:, 1].clip(spans[:, 0] + 1)
            found = []
            for first in range(0, STRIDE * window_count(len(frames)), STRIDE):
                if moments := [
                    (a, b) for a, b in (spans - first).clip(0, WINDOW).tolist() if b > a
                ]:
                    found.append((first, moments))
            for first, moments in found[:: -(-len(found) // _MOST_WINDOWS)]:
                window = LabelledWindow(
                    frames[first : first + WINDOW].copy(), probe, moments, index.reference
                )
                self._windows.append((row.vid, window))

    def __len__(self) -> int:
        return len(self._windows)

    def batch(self, indexes: Sequence[int], random: np.random.Generator) -> Batch:
        windows = []
        for video, window in (self._windows[index] for index in indexes):
            other_video, other = self._windows[random.integers(len(self))]
            is_absent = random.random() < _ABSENT_SHARE and other_video != video
            windows.append(
                dataclasses.replace(window, probe=other.probe, moments=[]) if is_absent else window
            )
        return to_batch(windows)
