"""Recognises footage that is stored as numbered frames, which vindex does not index."""

import re
from collections import defaultdict
from collections.abc import Iterable

_LEAST_FRAMES = 12  # in a row: half a second of film
_PICTURES = set("bmp cin dng dpx exr j2c j2k jp2 jpeg jpg png tga tif tiff".split())
_FRAME = re.compile(r"(.*?)(\d+)\.(\w+)")
# A stills camera names its photographs IMG_0001.JPG or DSC00001.DNG: four characters, four digits.
_PHOTOGRAPH = re.compile(r"\w{4}\d{4}\.(jpe?g|dng|tiff?)|IMG_\d{4}\.PNG", re.IGNORECASE)


def notices(names: Iterable[str]) -> list[str]:
    """What to tell the user about each sequence among the names in one folder."""
    sequences = defaultdict[tuple[str, str], dict[int, str]](dict)
    for name in names:
        is_picture = name.rpartition(".")[2].lower() in _PICTURES
        if is_picture and (frame := _FRAME.fullmatch(name)) and not _PHOTOGRAPH.fullmatch(name):
            sequences[frame[1], frame[3]][int(frame[2])] = name
    return [
        f"its {len(frames):,} numbered frames, from {frames[min(frames)]} on, were left out. To "
        "search them, make a video of them and add it with this folder as its master"
        for frames in sequences.values()
        if any(all(first + step in frames for step in range(_LEAST_FRAMES)) for first in frames)
    ]
