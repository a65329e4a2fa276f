"""A P2 card keeps each channel of a clip's sound in a file of its own (MXF OP-Atom)."""

from __future__ import annotations

import contextlib
import heapq
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av

Packets = Iterator["av.Packet[Any]"]


def files_of(video: str) -> list[str]:
    """`VIDEO/0001AB.MXF` has `AUDIO/0001AB00.MXF` and so on. A link is never followed."""
    path = Path(os.path.realpath(video))
    if path.parent.name.upper() != "VIDEO":
        return []
    folder = path.parent.with_name("audio" if path.parent.name.islower() else "AUDIO")
    names = (f"{path.stem}{channel:02}{path.suffix}" for channel in range(16))
    files = (os.path.join(folder, name) for name in names)
    return [file for file in files if os.path.isfile(file) and os.path.realpath(file) == file]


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
