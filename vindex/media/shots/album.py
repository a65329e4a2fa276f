"""An *album* is the thumbnails of one segment, packed into a single blob."""

import numpy as np

# The layout: a count, a row for each thumbnail, and then their WebP files.
_COUNT, _ROW = np.dtype("<u4"), np.dtype([("start", "<f8"), ("stop", "<u4")])


def pack(pictures: dict[float, bytes]) -> bytes:
    """`pictures` has each WebP file under the second at which it starts, in order."""
    rows = np.empty(len(pictures), _ROW)
    rows["start"], rows["stop"] = list(pictures), np.cumsum(list(map(len, pictures.values())))
    return b"".join([np.array(len(rows), _COUNT).tobytes(), rows.tobytes(), *pictures.values()])


def picture_at(album: bytes, second: float) -> bytes | None:
    """The thumbnail for this second, or None if the album is empty."""
    if not (count := int(np.frombuffer(album, _COUNT, 1)[0])):
        return None
    rows = np.frombuffer(album, _ROW, count, _COUNT.itemsize)
    at = int(np.searchsorted(rows["start"][1:], second, side="right"))
    bounds = _COUNT.itemsize + rows.nbytes + np.append(0, rows["stop"])
    return album[bounds[at] : bounds[at + 1]]
