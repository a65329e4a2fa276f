"""A small library of videos, made from the photographs that ship with vindex."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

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
QUERIES = ("a rocket on a launch pad", "a cat", "a cat leaves", "a dog catching a ball")


def write_library(folder: Path) -> None:
    writers = {name: functools.partial(write_film, scenes=film) for name, film in _FILMS.items()}
    writers["visit.mp4"] = functools.partial(write_visit, subject="cat", stay=(5, 15), seconds=20)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, write in writers.items():
            if not (folder / name).exists():
                with atomic.replacing(folder / name) as draft:
                    write(draft)
    except OSError as error:
        raise VindexError(f"Cannot write to {folder}: {error.strerror}.") from None


def write_film(path: Path, scenes: Sequence[tuple[str, float]]) -> None:
    """A slow pan over each photograph, for so many seconds."""

    def pictures() -> Iterator[Image.Image]:
        for name, seconds in scenes:
            photograph = _photograph(name)
            width, height = photograph.size
            for left in np.linspace(0, width / 5, round(seconds * _RATE)):
                box = left, height / 10, left + width * 0.8, height * 0.9
                yield photograph.resize(_SIZE, Image.Resampling.BILINEAR, box)

    _encode(path, pictures())


def write_visit(path: Path, subject: str, stay: tuple[float, float], seconds: float) -> None:
    """One take of a wall. A photograph slides in at the start of `stay`, and out at its end."""
    wall, (width, height) = _photograph("bricks").resize(_SIZE), _SIZE
    visitor = ImageOps.fit(_photograph(subject), (width // 2, height * 4 // 5))

    def picture(time: float) -> Image.Image:
        away = max(stay[0] - time, time - stay[1], -1) + 1  # 0 while it stays, and 2 once gone
        frame = wall.copy()
        frame.paste(visitor, (round(width / 4 + away * width * 3 / 8), height // 10))
        return frame

    _encode(path, map(picture, np.arange(0, seconds, 1 / _RATE).tolist()))


def _photograph(name: str) -> Image.Image:
    with Image.open(STILLS / f"{name}.jpg") as still:
        return still.convert("RGB")


def _encode(path: Path, pictures: Iterable[Image.Image]) -> None:
    with av.open(str(path.absolute()), "w") as output:
        encoder, converter = VideoEncoder(output, Fraction(_RATE), _X264), PictureConverter()
        for picture in pictures:
            frame = av.VideoFrame.from_numpy_buffer(np.array(picture))
            encoder.add(converter.standard(frame, *_SIZE))
        encoder.finish()
