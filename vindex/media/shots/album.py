"""The small pictures that stand for a stretch of video, packed as they are stored."""

import numpy as np

# How many there are, a row for each, and then their WebP files.
_COUNT, _ROW = np.dtype("<u4"), np.dtype([("start", "<f8"), ("stop", "<u4")])


def pack(pictures: dict[float, bytes]) -> bytes:
    """By the second from which each stands for the video, in order."""
    rows = np.empty(len(pictures), _ROW)
    rows["start"], rows["stop"] = list(pictures), np.cumsum([len(one) for one in pictures.values()])
    return b"".join([np.array(len(rows), _COUNT).tobytes(), rows.tobytes(), *pictures.values()])


def picture_at(album: bytes, second: float) -> bytes | None:
    """None if it is empty."""
    if not (count := int(np.frombuffer(album, _COUNT, 1)[0])):
        return None
    rows = np.frombuffer(album, _ROW, count, _COUNT.itemsize)
    at = int(np.searchsorted(rows["start"][1:], second, side="right"))
    bounds = _COUNT.itemsize + rows.nbytes + np.append(0, rows["stop"])
    return album[bounds[at] : bounds[at + 1]]
