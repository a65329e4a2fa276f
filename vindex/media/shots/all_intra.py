"""Decodes the samples of all-intra video (ProRes, DNx, DV), and finds its cuts by bisection.

Any frame of such video can be decoded alone. Where two samples differ, the frame between them shows
which half holds the change. A cut keeps its size as the gap is halved, so about five frames find
it, while the change of a pan soon dwindles. Where packets vary in size, as ProRes's do, the frame
at which the size jumps is tried first.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import av
import numpy as np

from vindex.media.container.packets import CUT_COST
from vindex.media.container.source import Source
from vindex.media.decode.samples import Decoded, check_disk, configure_decoder
from vindex.media.shots.cuts import Gap, stands_out
from vindex.media.shots.signature import FrameSignature, SignatureMaker
from vindex.media.shots.tuning import TUNING
from vindex.media.types import Segment


def suspected_cuts(
    change: Callable[[int, int], float], first: int, last: int, likeliest: int | None = None
) -> Iterator[int]:
    """The frames after `first`, up to `last`, at which a large change happens all at once.

    If the `likeliest` of them is a cut, two frames find it.
    """
    if last - first == 1:
        yield last
    elif last > first:
        inner = [(first + last) // 2] if likeliest is None else [likeliest - 1, likeliest]
        least = min(TUNING.kept_by_half * change(first, last), TUNING.unrelated)
        for part in itertools.pairwise([first, *inner, last]):
            if stands_out(change(*part), 0) and change(*part) >= least:
                yield from suspected_cuts(change, *part)


def frames(
    source: Source, segment: Segment, may_skip: bool
) -> Iterator[tuple[FrameSignature, Gap, Decoded]]:
    """The samples and the frames that bisection looked at, in order, as `mark_cuts` takes them.

    With `may_skip`, a dispensable sample is not decoded if those on both sides of it look alike.
    """
    window, wanted, times = _Window(source, segment), segment.wanted.tolist(), segment.packet_times
    stops = [(index, sample) for sample, index in enumerate(wanted)]
    if len(wanted) < len(segment.edges):
        # The video ends here, and a cut may follow its last sample.
        stops.append((max(wanted[-1], int(times.searchsorted(segment.edges[-1] - 1e-6)) - 1), -1))
    previous, motion, has_skipped = wanted[0], 0.0, False
    for index, sample in stops:
        is_calm = may_skip and sample > 0 and not has_skipped and not stands_out(motion, 0)
        has_skipped = (
            is_calm
            and segment.dispensable[sample]
            and sample + 1 < len(wanted)
            and not stands_out(window.change(previous, wanted[sample + 1]), 0)
        )
        if has_skipped:
            window.stand_in(index, previous)
        change = window.change(previous, index)
        if change >= TUNING.unrelated or stands_out(change, motion):
            costs = segment.packet_costs[previous + 1 : index + 1]
            likeliest = previous + 1 + int(costs.argmax()) if costs.max() >= CUT_COST else None
            for cut in suspected_cuts(window.change, previous, index, likeliest):
                window.look_around(cut)
        if sample >= 0:
            window.mark_sample(index, sample)
        # The frames just before this sample wait, since a cut just after it will need them.
        yield from window.release(until=times[index] - 2 * TUNING.motion_seconds)
        previous, motion = index, change
    yield from window.release(until=np.inf)


class _Window:
    """The packets of a second or two, of which any can be decoded. Indexes are the segment's."""

    def __init__(self, source: Source, segment: Segment) -> None:
        configure_decoder(source)
        self._source, self._segment, self._times = source, segment, segment.packet_times
        self._unread = enumerate(source.packets_from(segment.landmark))
        self._packets: dict[int, av.Packet[Any]] = {}
        self._decoded: dict[int, tuple[FrameSignature, Decoded]] = {}
        self._samples: dict[int, list[int | None]] = {}  # A frame that is held may serve several.
        self._signatures = SignatureMaker()
        self._last_frame: av.VideoFrame | None = None
        self._read_to, self._released_to, self._last_released = 0, int(segment.wanted[0]), -1

    def change(self, first: int, last: int) -> float:
        return self._signature(first).change(self._signature(last))

    def look_around(self, cut: int) -> None:
        """Decodes a frame on each side, which shows the motion to compare a suspected cut with."""
        times, lag = self._times, TUNING.motion_seconds
        earlier = int(times.searchsorted(times[cut - 1] - lag, side="right")) - 1
        later = int(times.searchsorted(times[cut] + lag))
        known = max((index for index in self._decoded if index <= earlier), default=None)
        # A frame further back will do, if the cut stands out even from that much motion.
        is_known = known is not None and stands_out(
            self.change(cut - 1, cut), self.change(known, cut - 1)
        )
        if not is_known and earlier >= self._released_to:
            self._signature(earlier)
        if later < len(times) and self._decoded.keys().isdisjoint(range(later, later + 3)):
            self._signature(later)

    def stand_in(self, index: int, earlier: int) -> None:
        signature, picture = self._decoded[earlier]
        time = float(self._times[index])
        stand_in = replace(picture, time=time, is_stand_in=True)
        self._decoded.setdefault(index, (replace(signature, time=time), stand_in))

    def mark_sample(self, index: int, sample: int) -> None:
        self._samples.setdefault(index, []).append(sample)

    def release(self, until: float) -> Iterator[tuple[FrameSignature, Gap, Decoded]]:
        """Yields and forgets what lies before a time."""
        stop = int(self._times.searchsorted(until))
        for index in sorted(index for index in self._decoded if index < stop):
            signature, picture = self._decoded.pop(index)
            gap = Gap.UNKNOWN if index == self._last_released + 1 else Gap.NO_CUT
            for sample in self._samples.pop(index, [None]):
                yield signature, gap, replace(picture, sample=sample)
            self._last_released = index
        self._packets = {index: packet for index, packet in self._packets.items() if index >= stop}
        self._released_to = max(self._released_to, stop)

    def _signature(self, index: int) -> FrameSignature:
        if index not in self._decoded:
            time, frame = float(self._times[index]), self._decode(index)
            self._last_frame = frame or self._last_frame
            picture = Decoded(time, self._last_frame, damaged=not frame or frame.is_corrupt)
            self._decoded[index] = self._signatures.of(time, picture.frame), picture
        return self._decoded[index][0]

    def _decode(self, index: int) -> av.VideoFrame | None:
        for number, packet in itertools.islice(self._unread, max(0, index + 1 - self._read_to)):
            if number >= self._released_to:
                self._packets[number] = packet
        self._read_to = max(self._read_to, index + 1)
        check_disk(self._source, self._segment)
        decoded = []
        with contextlib.suppress(av.FFmpegError, KeyError):
            decoded = self._source.decode(self._packets[index]) + self._source.decode(None)
        self._source.decoder.flush_buffers()
        return decoded[0] if decoded else None
