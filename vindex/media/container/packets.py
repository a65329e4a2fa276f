"""A video's packets, and what their sizes reveal about its picture without any decoding.

A packet's *cost* says how far it stands out from those around it. A cut is costly to encode.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

# A regular keyframe is no sign of a cut, but is the likeliest place for one if nothing stands out.
KEYFRAME_COST, CUT_COST = 1.2, 1.3
NEIGHBOURS = 6  # on each side, which spans a run of B-frames
_NOISE = 0.03  # Smaller packets than this share of a keyframe never stand out.
_COST_OF_GROWTH = 0.25  # A keyframe suggests a cut once it is half as large again as the last.
_JITTER = 1.05  # Keyframe intervals within this ratio are the same.
_MOST_SHORT_GROUPS = 0.1  # With a larger share, the encoder shortens groups for motion too.
_LEAST_LATE_PACKETS = 3  # Fewer packets without B-frames are only a group that ends early.
_QUIET_GROWTH, _STEADY_CHANGE = 1.25, 0.1  # how much packets and keyframes vary in calm footage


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
    codec: str = ""

    @property
    def in_decoding_order(self) -> bool:
        """Whether `times` follow the file although the frames are shown in another order."""
        backward_steps = int((np.diff(self.times) < 0).sum())
        return (
            self.has_b_frames and not self.is_all_intra and backward_steps < 0.02 * len(self.times)
        )

    @property
    def is_all_intra(self) -> bool:
        return bool(self.keyframe.all() and (np.diff(self.times) >= 0).all())

    def costs(self) -> NDArray[np.float32]:
        """Each packet's new bytes, divided by the most that any of its neighbours has.

        Fast motion makes many packets large, and a cut only one. VP9 and AV1 also spend more on a
        frame now and then, so a cut must also exceed the largest packet of a quiet second.
        """
        keys = np.union1d([0], np.flatnonzero(self.keyframe))
        others = keys if self.keyframe.all() else np.flatnonzero(~self.keyframe)
        new_bytes = self._new_bytes()[others]
        around = sliding_window_view(np.pad(new_bytes, NEIGHBOURS), NEIGHBOURS).max(axis=1)
        most = np.maximum(around[: len(new_bytes)], around[NEIGHBOURS + 1 :])
        seconds = np.flatnonzero(np.diff(np.maximum.accumulate(self.times[others]) // 1)) + 1
        usual = np.quantile(np.maximum.reduceat(new_bytes, [0, *seconds]), 0.25)
        costs = np.zeros(len(self.sizes), np.float32)
        if not self.keyframe.all():
            growth = np.abs(np.diff(np.log1p(self.sizes[keys])))
            costs[keys[1:]] = np.minimum(KEYFRAME_COST + _COST_OF_GROWTH * growth, CUT_COST)
            costs[self._offbeat_keyframes()] = 2 * CUT_COST
        noise = _NOISE * np.interp(others, keys, self.sizes[keys])
        costs[others] = new_bytes / (np.maximum(most + noise, usual) + 1)
        return costs

    def groups(self) -> NDArray[np.int64]:
        """The number of each packet's *group*: a frame that is stored ahead of its time, and the
        B-frames that are shown before it. Without B-frames, each packet is a group.
        """
        return np.asarray((self.times >= np.maximum.accumulate(self.times)).cumsum() - 1)

    def after_short_groups(self) -> NDArray[np.bool_]:
        """The first frame after each group that ends early, where the rest are of one length.

        x265 ends a group early at a cut, even where it may not put a keyframe. Only HEVC counts,
        since x264's short groups are seldom at cuts.
        """
        groups = self.groups()
        firsts, lengths = np.flatnonzero(np.diff(groups, prepend=-1)), np.bincount(groups)
        is_key = self.keyframe[firsts]
        # A keyframe ends its own group early or, if it has no B-frames, the group before it.
        is_free = ~is_key[:-1] & ~(is_key & (lengths == 1))[1:]
        is_short = is_free & (lengths[:-1] < lengths.max())
        follows_short = np.append(False, is_short)[groups]
        is_earliest = self.times == np.minimum.reduceat(self.times, firsts)[groups]
        is_regular = self.codec == "hevc" and is_short.sum() <= _MOST_SHORT_GROUPS * is_free.sum()
        return np.asarray(follows_short & is_earliest & is_regular)

    def before_late_keyframes(self) -> NDArray[np.bool_]:
        """The packets without B-frames that lead up to a keyframe out of turn.

        At a cut into a darker shot, x264 may only stop using B-frames, and put its keyframe half
        a second later. The cut is then among these packets.
        """
        groups, found = self.groups(), np.zeros(len(self.times), bool)
        lengths = np.bincount(groups)
        if np.median(lengths[groups]) > 1:
            breaks = np.append(-1, np.flatnonzero((lengths[groups] > 1) | self.keyframe))
            for key in self._offbeat_keyframes():
                first = breaks[breaks.searchsorted(key) - 1] + 1
                found[first:key] = key - first >= _LEAST_LATE_PACKETS
        return found

    def dispensable(
        self, wanted: NDArray[np.int64], keyframes: NDArray[np.int64]
    ) -> NDArray[np.bool_]:
        """Which samples can be skipped: the next one does not depend on them, and nothing happens.

        Nothing happens if, from the sample before to the one after, no packet is much larger than
        those of the second before that, and the keyframes keep their size and their interval.
        """
        found, new_bytes = np.zeros(len(wanted), bool), np.append(self._new_bytes(), 0.0)
        if len(wanted) < 4:
            return found
        new_bytes[self._offbeat_keyframes()] = np.nan
        peaks = np.maximum.reduceat(
            new_bytes[: wanted.max() + 2], np.maximum.accumulate(wanted[:-1]) + 1
        )
        is_quiet = np.maximum(peaks[1:-1], peaks[2:]) <= _QUIET_GROWTH * peaks[:-2]
        sizes = self.sizes[keyframes]
        is_steady = np.abs(np.diff(sizes)) <= _STEADY_CHANGE * sizes[:-1]
        found[2:-1] = is_quiet & is_steady[1:-1] & is_steady[2:] & (keyframes[3:] > wanted[2:-1])
        return found

    def _new_bytes(self) -> NDArray[np.int64]:
        """The bytes that each frame spends on what changed. A keyframe's size does not show that,
        except in all-intra video, where the difference from the last frame's size does.
        """
        if self.keyframe.all():
            return np.abs(np.diff(self.sizes, prepend=self.sizes[0]))
        return self.sizes * ~self.keyframe

    def _offbeat_keyframes(self) -> NDArray[np.int64]:
        """Keyframes that break the regular interval. An encoder inserts those at cuts."""
        keys = np.flatnonzero(self.keyframe)
        return keys[1:][_is_rare(np.diff(keys)) & _is_rare(np.diff(self.times[keys]))]


def _is_rare(gaps: NDArray[Any]) -> NDArray[np.bool_]:
    ordered = np.sort(gaps)
    alike = ordered.searchsorted(gaps * _JITTER) - ordered.searchsorted(gaps / _JITTER)
    return np.asarray(alike < max(2, len(gaps) / 4))
