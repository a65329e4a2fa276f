"""A small library of videos, made from the photographs that ship with vindex."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from vindex.errors import VindexError
from vindex.media import STILLS
from vindex.media.decode.convert import PictureConverter
from vindex.media.decode.transcode import VideoEncoder
from vindex.system import atomic

_RATE, _SIZE = 25, (480, 270)
_X264 = {"crf": "26", "preset": "ultrafast"}
_FILMS = {
    "morning.mp4": [("coffee", 6.4), ("cat", 4.8), ("bricks", 5.2), ("cat", 3.6)],
    "space.mp4": [("astronaut", 5.6), ("rocket", 7.2), ("galaxies", 6.0)],
}
QUERIES = ("a rocket on a launch pad", "a cat", "a dog catching a ball")


def write_library(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, scenes in _FILMS.items():
            if not (folder / name).exists():
                with atomic.replacing(folder / name) as draft:
                    write_film(draft, scenes)
    except OSError as error:
        raise VindexError(f"Cannot write to {folder}: {error.strerror}.") from None


def write_film(path: Path, scenes: Sequence[tuple[str, float]]) -> None:
    """A slow pan over each photograph, for so many seconds."""
    with av.open(str(path.absolute()), "w") as output:
        encoder, painter = VideoEncoder(output, Fraction(_RATE), _X264), PictureConverter()
        for name, seconds in scenes:
            with Image.open(STILLS / f"{name}.jpg") as still:
                photograph = still.convert("RGB")
            width, height = photograph.size
            for left in np.linspace(0, width / 5, round(seconds * _RATE)):
                box = left, height / 10, left + width * 0.8, height * 0.9
                pixels = np.array(photograph.resize(_SIZE, Image.Resampling.BILINEAR, box))
                encoder.add(painter.standard(av.VideoFrame.from_numpy_buffer(pixels), *_SIZE))
        encoder.finish()
