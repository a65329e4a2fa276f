"""Finds the boxes of a QuickTime or MP4 file, for the few facts that FFmpeg does not pass on."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

Extent = tuple[int, int]  # the byte offsets at which a box's contents start and stop


def sample_tables(file: BinaryIO) -> Iterator[Extent]:
    """The sample table of each track."""
    return boxes(file, (0, file.seek(0, 2)), b"moov", b"trak", b"mdia", b"minf", b"stbl")


def boxes(file: BinaryIO, within: Extent, *path: bytes) -> Iterator[Extent]:
    """The boxes at a path of nested box types, such as `b"moov", b"trak"`."""
    offset, stop = within
    while offset + 8 <= stop:
        file.seek(offset)
        size, kind, long_size = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        header, size = (16, long_size) if size == 1 else (8, size or stop - offset)
        if kind == path[0]:
            contents = offset + header, min(stop, offset + size)
            yield from boxes(file, contents, *path[1:]) if path[1:] else [contents]
        offset += max(header, size)


def codec_tag_offset(file: BinaryIO, tag: bytes) -> int | None:
    """Where the four letters of a track's codec tag lie, if some track has this one."""
    for table in sample_tables(file):
        for start, _ in boxes(file, table, b"stsd"):
            offset = file.seek(start + 12)  # past the version, the entry count and the entry's size
            if file.read(4) == tag:
                return offset
    return None
