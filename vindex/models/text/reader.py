"""Reads one stretch of a video, a frame a second, running the networks as little as it can.

A line whose pixels have not changed is not read again, and lines are looked for only in the rows
of the picture that have changed.
"""

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from vindex.media.container.source import Source
from vindex.media.decode.convert import PictureConverter, Pixels
from vindex.media.decode.seek import frames_from
from vindex.media.text.ocr_lines import TextLine, joined
from vindex.media.types import Landmarks
from vindex.models.text.ocr import Corners, Ocr, load

Area = tuple[slice, slice]  # rows and columns
_LONGEST_SIDE = 1920
# Finding lines costs by the pixel, so the first look is at a small picture.
_LEAST_PIXELS, _MOST_PIXELS, _PIXEL_SHARE = 640 * 352, 960 * 544, 0.25
_SMALL_PRINT = 14  # pixels of height in that small picture
_CLOSER = 2  # the scale of the second look, which small print gets
# Change is measured on this many rows of blocks, in which noise averages out but a letter does not.
_ROWS = 90
_NOISE_LEVELS = 12  # A block has changed if its grey level differs by more.
_MARGIN_ROWS = 6  # searched above and below the changed rows
_CHANGED_CONTRAST = 0.2  # A line has changed if a patch differs by this share of its contrast.
_SAME_BOX = 0.75  # the share of a box that a known line must fill
# Texture is often read as a letter or two, and seldom as more.
_LEAST_CONFIDENCE, _LEAST_CONFIDENCE_IF_SHORT, _SHORT = 0.7, 0.95, 3


def read_stretch(
    gpu: int | None, path: str, landmarks: Landmarks, start: float, end: float
) -> Iterator[list[TextLine] | None]:
    """Worker task."""
    screen = _Screen(load(gpu))
    for first, stop, picture in pictures(path, landmarks, start, end):
        screen.show(picture, first, stop)
        yield None
    yield joined(screen.lines())


def pictures(
    path: str, landmarks: Landmarks, start: float, end: float
) -> Iterator[tuple[float, float, Pixels]]:
    """The start and end of each second, and the BGR frame that is on screen in its middle."""
    with Source(path) as source:
        converter = PictureConverter(source.stream.sample_aspect_ratio)
        frames = frames_from(source, landmarks, start)
        shown = coming = next(frames, None)
        for first in np.arange(start, end).tolist():
            stop = min(first + 1, end)
            while coming and coming[0] <= (first + stop) / 2:
                shown, coming = coming, next(frames, None)
            if shown:
                rgb = converter.rgb(shown[1], *converter.fitted(shown[1], _LONGEST_SIDE))
                yield first, stop, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)


@dataclass
class _Region:
    """A box that the detector found, and what was read in it."""

    line: TextLine
    area: Area
    pixels_read: Pixels  # grey

    def stays_in(self, grey: Pixels) -> bool:
        """No patch of a letter's size has changed by much of the line's contrast."""
        side = max(2, min(self.pixels_read.shape) // 3)
        change = cv2.blur(cv2.absdiff(grey[self.area], self.pixels_read), (side, side)).max()
        return bool(change <= _CHANGED_CONTRAST * np.ptp(self.pixels_read))


class _Screen:
    """Follows the lines of text from one frame to the next."""

    def __init__(self, ocr: Ocr) -> None:
        self._ocr = ocr
        self._gone: list[_Region] = []
        self._showing: list[_Region] = []  # including those that held no text
        self._searched: Pixels | None = None  # each block as it was when last searched
        self._shape: tuple[int, ...] = ()
        self._has_moved = False

    def show(self, picture: Pixels, start: float, end: float) -> None:
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        if grey.shape != self._shape:
            self._shape, self._searched = grey.shape, None
            self._retire(self._showing)
        changed = [region for region in self._showing if not region.stays_in(grey)]
        self._retire(changed)
        band = self._changed_rows(grey, changed)
        if band:
            boxes = self._new_boxes(picture, *band)
            self._has_moved |= band[1] - band[0] > len(grey) / 2
        else:  # A picture that has come to rest may be a page, with nothing but small print.
            boxes = self._new_boxes(picture, 0, len(grey), _CLOSER) if self._has_moved else []
            self._has_moved = False
        for box, (text, confidence) in zip(boxes, self._ocr.read(picture, boxes), strict=True):
            rows, columns = area = _area(box)
            edges = np.divide(
                (columns.start, rows.start, columns.stop, rows.stop), grey.shape[::-1] * 2
            )
            line = TextLine(start, end, text, confidence, tuple(edges.round(3).tolist()))
            self._showing.append(_Region(line, area, grey[area].copy()))
        for region in self._showing:
            region.line = dataclasses.replace(region.line, end=end)

    def lines(self) -> Iterator[TextLine]:
        for line in (region.line for region in self._gone + self._showing):
            letters = len(line.letters)
            least = _LEAST_CONFIDENCE_IF_SHORT if letters < _SHORT else _LEAST_CONFIDENCE
            if letters and line.confidence >= least:
                yield line

    def _retire(self, regions: list[_Region]) -> None:
        gone = set(map(id, regions))
        self._gone += [
            dataclasses.replace(region, pixels_read=region.pixels_read[:0].copy())
            for region in regions
        ]
        self._showing = [region for region in self._showing if id(region) not in gone]

    def _changed_rows(self, grey: Pixels, changed: list[_Region]) -> tuple[int, int] | None:
        height, width = grey.shape
        size = max(1, round(_ROWS * width / height)), _ROWS
        blocks = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        if self._searched is None:
            self._searched = blocks
            return 0, height
        moved = cv2.absdiff(blocks, self._searched).max(axis=1) > _NOISE_LEVELS
        for rows, _ in (region.area for region in changed):
            moved[rows.start * _ROWS // height : -(-rows.stop * _ROWS // height)] = True
        if not moved.any():
            return None
        first, last = np.flatnonzero(moved)[[0, -1]].tolist()
        self._searched[first : last + 1] = blocks[first : last + 1]
        first, stop = max(0, first - _MARGIN_ROWS), min(_ROWS, last + 1 + _MARGIN_ROWS)
        return first * height // _ROWS, -(-stop * height // _ROWS)

    def _new_boxes(self, picture: Pixels, top: int, bottom: int, zoom: int = 1) -> list[Corners]:
        """If small print is found, the rows are searched again at a larger scale, for smaller."""
        pixels = picture.shape[0] * picture.shape[1]
        scale = math.sqrt(np.clip(_PIXEL_SHARE * pixels, _LEAST_PIXELS, _MOST_PIXELS) / pixels)
        known = [region.area for region in self._showing]
        boxes = _outside(known, self._ocr.find(picture, top, bottom, zoom * scale))
        if zoom == 1 and any(scale * math.dist(box[0], box[3]) < _SMALL_PRINT for box in boxes):
            closer = _outside(known, self._ocr.find(picture, top, bottom, _CLOSER * scale))
            boxes = closer + _outside(list(map(_area, closer)), boxes, share=0.25)
        # A line that has grown, as when it is typed, takes the place of its beginning.
        areas = list(map(_area, boxes))
        self._retire(
            [region for region in self._showing if _covered(region.area, areas) >= _SAME_BOX]
        )
        return boxes


def _outside(areas: list[Area], boxes: list[Corners], share: float = _SAME_BOX) -> list[Corners]:
    """The boxes that these areas mostly do not cover, or whose end sticks out: a word was added."""

    def is_free(rows: slice, columns: slice) -> bool:
        end = slice(max(columns.start, columns.stop - (rows.stop - rows.start)), columns.stop)
        return (
            _covered((rows, columns), areas) < share or _covered((rows, end), areas) < 2 / 3 * share
        )

    return [box for box in boxes if is_free(*_area(box))]


def _area(box: Corners) -> Area:
    (left, top), (right, bottom) = box.min(axis=0).tolist(), box.max(axis=0).tolist()
    return slice(int(top), math.ceil(bottom)), slice(int(left), math.ceil(right))


def _covered(area: Area, others: list[Area]) -> float:
    def shared(other: Area) -> int:
        pairs = zip(area, other, strict=True)
        return math.prod(max(0, min(a.stop, b.stop) - max(a.start, b.start)) for a, b in pairs)

    return sum(map(shared, others)) / shared(area)
