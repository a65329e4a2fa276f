"""A video's packets, and what their sizes say of its picture without any decoding."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

# Costs. A keyframe is the likeliest place for a cut where no packet stands out, but no sign of one.
KEYFRAME_COST, CUT_COST = 1.2, 1.3
NEIGHBOURS = 6  # on each side, which spans a run of B-frames
_NOISE = 0.03  # of a keyframe's size
_COST_OF_GROWTH = 0.25  # A keyframe suggests a cut once it is half as large again as the last.
_JITTER = 1.05
_QUIET_GROWTH, _STEADY_CHANGE = 1.25, 0.1


@dataclass(frozen=True)
class Packets:
    """In file order. Time 0 is the first frame that a player shows."""

    times: NDArray[np.float64]
    sizes: NDArray[np.int64]
    pts: NDArray[np.int64]
    positions: NDArray[np.int64]  # -1 where the container does not say
    keyframe: NDArray[np.bool_]
    shown: NDArray[np.bool_]
    duration: float
    has_b_frames: bool = False

    @property
    def in_decoding_order(self) -> bool:
        """Whether `times` follow the file although the frames are shown in another order."""
        backward_steps = int((np.diff(self.times) < 0).sum())
        return self.has_b_frames and backward_steps < 0.02 * len(self.times)

    def costs(self) -> NDArray[np.float32]:
        """What each adds to the picture, against the most that any of its neighbours does.

        Fast motion makes many packets large, and a cut only one. VP9 and AV1 also spend more on a
        frame now and then, so it must outdo the largest of a quiet second too.
        """
        keys = np.union1d([0], np.flatnonzero(self.keyframe))
        others = keys if self.keyframe.all() else np.flatnonzero(~self.keyframe)
        news = self._news()[others]
        around = sliding_window_view(np.pad(news, NEIGHBOURS), NEIGHBOURS).max(axis=1)
        most = np.maximum(around[: len(news)], around[NEIGHBOURS + 1 :])
        seconds = np.flatnonzero(np.diff(np.maximum.accumulate(self.times[others]) // 1)) + 1
        usual = np.quantile(np.maximum.reduceat(news, [0, *seconds]), 0.25)
        costs = np.zeros(len(self.sizes), np.float32)
        if not self.keyframe.all():
            growth = np.abs(np.diff(np.log1p(self.sizes[keys])))
            costs[keys[1:]] = np.minimum(KEYFRAME_COST + _COST_OF_GROWTH * growth, CUT_COST)
            costs[self._offbeat_keyframes()] = 2 * CUT_COST
        noise = _NOISE * np.interp(others, keys, self.sizes[keys])
        costs[others] = news / (np.maximum(most + noise, usual) + 1)
        return costs

    def dispensable(
        self, wanted: NDArray[np.int64], keyframes: NDArray[np.int64]
    ) -> NDArray[np.bool_]:
        """Samples that the next does not need, and around which the packets show nothing new.

        From the sample before to the one after, no packet adds much more than those of the second
        before that, and the keyframes keep their size and their rhythm.
        """
        found, news = np.zeros(len(wanted), bool), np.append(self._news(), 0.0)
        if len(wanted) < 4:
            return found
        news[self._offbeat_keyframes()] = np.nan
        peaks = np.maximum.reduceat(
            news[: wanted.max() + 2], np.maximum.accumulate(wanted[:-1]) + 1
        )
        is_quiet = np.maximum(peaks[1:-1], peaks[2:]) <= _QUIET_GROWTH * peaks[:-2]
        sizes = self.sizes[keyframes]
        is_steady = np.abs(np.diff(sizes)) <= _STEADY_CHANGE * sizes[:-1]
        found[2:-1] = is_quiet & is_steady[1:-1] & is_steady[2:] & (keyframes[3:] > wanted[2:-1])
        return found

    def _news(self) -> NDArray[np.int64]:
        """The bytes that tell each picture from the last. A keyframe among others has none."""
        if self.keyframe.all():
            return np.abs(np.diff(self.sizes, prepend=self.sizes[0]))
        return self.sizes * ~self.keyframe

    def _offbeat_keyframes(self) -> NDArray[np.int64]:
        """An encoder puts one on a cut. The others keep a rhythm, in frames or in seconds."""
        keys = np.flatnonzero(self.keyframe)
        return keys[1:][_is_rare(np.diff(keys)) & _is_rare(np.diff(self.times[keys]))]


def _is_rare(gaps: NDArray[Any]) -> NDArray[np.bool_]:
    ordered = np.sort(gaps)
    alike = ordered.searchsorted(gaps * _JITTER) - ordered.searchsorted(gaps / _JITTER)
    return np.asarray(alike < max(2, len(gaps) / 4))
