"""A P2 card keeps each channel of a clip's sound in a file of its own (MXF OP-Atom)."""

from __future__ import annotations

import contextlib
import heapq
import os
from collections.abc import Iterator
from typing import Any

import av

from vindex.storage import urls
from vindex.system import disk

Packets = Iterator["av.Packet[Any]"]


def files_of(video: str) -> list[str]:
    """`VIDEO/0001AB.MXF` has `AUDIO/0001AB00.MXF` and so on. A link is never followed."""
    separator = urls.separator(video)
    *card, folder, name = disk.real_path(video).split(separator)
    if folder.upper() != "VIDEO":
        return []
    stem, suffix = os.path.splitext(name)
    start = separator.join([*card, "audio" if folder.islower() else "AUDIO", stem])
    files = (f"{start}{channel:02}{suffix}" for channel in range(16))
    return [
        file
        for file in files
        if isinstance(disk.look(file), disk.File) and disk.real_path(file) == file
    ]


def interleaved(packets: Packets, streams: list[av.stream.Stream]) -> Packets:
    """Merges the packets of streams in other files into these, from the first packet's time on."""
    first = next(packets, None)
    if first is not None:
        yield first
        others = (_packets_from(stream, _time(first)) for stream in streams)
        yield from heapq.merge(packets, *others, key=_time)


def _packets_from(stream: av.stream.Stream, start: float) -> Packets:
    container: Any = stream.container
    with contextlib.suppress(av.FFmpegError):  # Damaged sound ends at the damage.
        container.seek(max(0, int(start / (stream.time_base or 1))), stream=stream)
        yield from (packet for packet in container.demux(stream) if packet.size)


def _time(packet: av.Packet[Any]) -> float:
    return float((packet.dts or packet.pts or 0) * packet.time_base)
