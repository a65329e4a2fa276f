"""Makes the thumbnails that an index keeps: one for each shot, and more for a long shot."""

import io
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from vindex.media.container.source import Source
from vindex.media.decode.convert import PictureConverter, Pixels
from vindex.media.decode.seek import frames_from
from vindex.media.shots import album
from vindex.media.types import Landmarks

LONGER_SIDE = 192
_BYTES_PER_SECOND = 500  # 1.8 MB an hour, which leaves room for SQLite's own
_LEAST_SIDE = 16
_QUALITY, _EFFORT = 40, 2


@dataclass(frozen=True)
class Thumbnail:
    start: float  # It is shown from this second until the next thumbnail starts.
    pixels: Pixels  # the whole picture, in any shape
    size: tuple[int, int]  # its width and height, when it is as large as they get


def encoded(thumbnails: Sequence[Thumbnail], seconds: float) -> bytes:
    """An album within the byte budget of so many seconds, so fast cutting gets smaller pictures."""
    left, pictures = seconds * _BYTES_PER_SECOND, dict[float, bytes]()
    for done, thumbnail in enumerate(thumbnails):
        pictures[thumbnail.start] = _within(thumbnail, left / (len(thumbnails) - done))
        left -= len(pictures[thumbnail.start])
    return album.pack(pictures)


def _within(thumbnail: Thumbnail, most_bytes: float) -> bytes:
    whole, scale = Image.fromarray(thumbnail.pixels), 1.0
    while True:
        width, height = (max(1, round(side * scale)) for side in thumbnail.size)
        with io.BytesIO() as file:
            small = whole.resize((width, height), Image.Resampling.HAMMING)
            small.save(file, "WEBP", quality=_QUALITY, method=_EFFORT)
            if file.tell() <= most_bytes or max(width, height) <= _LEAST_SIDE:
                return file.getvalue()
            scale *= 0.92 * math.sqrt(max(most_bytes, 0) / file.tell())
            scale = max(scale, _LEAST_SIDE / max(thumbnail.size))


def of_spans(path: str, landmarks: Landmarks, edges: Sequence[float]) -> Iterator[bytes | None]:
    """Worker task. Yields an album with a picture for each span, of a keyframe if one is in it."""
    found, times = [], landmarks["whole"]
    for start, end in itertools.pairwise(edges):
        margin = min(1, (end - start) / 2)  # An old index's edges are up to a second from the cuts.
        keyframes = times[slice(*np.searchsorted(times, [start + margin, end - margin]))]
        with Source(path) as source:
            converter = PictureConverter(source.stream.sample_aspect_ratio)
            time = float(keyframes[0]) if len(keyframes) else start + margin
            for _, frame in itertools.islice(frames_from(source, landmarks, time), 1):
                size = converter.fitted(frame, LONGER_SIDE)
                found.append(Thumbnail(start, converter.rgb(frame, *size), size))
        yield None
    yield encoded(found, edges[-1] - edges[0])
