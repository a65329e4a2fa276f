"""A few hundred numbers of a frame: enough to tell whether the picture has changed."""

from __future__ import annotations

from dataclasses import dataclass

import av
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter
from numpy.typing import NDArray

SIGNATURE_SIZE = 64, 36
_BLOCK = 4  # pixels on a side of one cell of the layout
_FLAT_CONTRAST = 12.0  # levels; it keeps noise in a blank picture from counting as change
_BLANK_CONTRAST = 2.0  # levels
_BLACK = 24  # a level of luma
# What each level of Y, U and V adds to a pixel's histogram bin. Most chroma lies close to grey.
_CHROMA_BINS = (np.arange(256).clip(100, 155) - 100) >> 3
_BIN_PARTS = (np.arange(256) >> 5) * 49, _CHROMA_BINS * 7, _CHROMA_BINS


@dataclass(frozen=True)
class FrameSignature:
    time: float
    layout: NDArray[np.float32]  # (YUV, cell): the mean colours of a coarse grid
    contrast: float
    colours: NDArray[np.float32]  # the square roots of a histogram's shares

    @classmethod
    def of(cls, time: float, pixels: NDArray[np.uint8]) -> FrameSignature:
        """`pixels` is (YUV, height, width), of SIGNATURE_SIZE."""
        _, height, width = pixels.shape
        strips = pixels.reshape(3, -1, _BLOCK, width).sum(axis=2, dtype=np.float32)
        cells = strips.reshape(-1, _BLOCK) @ np.full(_BLOCK, _BLOCK**-2, np.float32)
        layout = cells.reshape(3, -1)
        count = layout.shape[1]
        contrast = np.abs(layout - layout.sum(axis=1, keepdims=True) / count).sum() / count
        luma, blue, red = map(np.take, _BIN_PARTS, pixels)
        shares = np.bincount((luma + blue + red).ravel(), minlength=8 * 49) / (height * width)
        return cls(time, layout, float(contrast), np.sqrt(shares, dtype=np.float32))

    @property
    def is_blank(self) -> bool:
        return self.contrast < _BLANK_CONTRAST

    def change(self, other: FrameSignature) -> float:
        """0 for the same picture, and about 1 for an unrelated one.

        Motion moves the layout and a change of light moves the colours. A cut moves both.
        """
        moved = 3 * float(np.abs(self.layout - other.layout).sum()) / self.layout.size
        moved /= (self.contrast + other.contrast) / 2 + _FLAT_CONTRAST
        recoloured = max(0.0, 1 - float(self.colours @ other.colours)) ** 0.5
        return float((min(moved, 2) * 1.4 * recoloured) ** 0.5)

    def correlation(self, other: FrameSignature) -> float:
        """1 if the same parts of both pictures are bright, whatever the exposure.

        Cells that are black in both are left out, since black bars would make any two alike.
        """
        lumas = np.stack([self.layout[0], other.layout[0]])
        lit = lumas[:, lumas.max(axis=0) > _BLACK]
        if not lit.size:
            return 0.0
        ours, theirs = lit - lit.mean(axis=1, keepdims=True)
        noise = len(ours) / 16  # a quarter of a level in each cell, so that a blank picture gives 0
        return float(ours @ theirs / np.sqrt((ours @ ours + noise) * (theirs @ theirs + noise)))


class SignatureMaker:
    """Keep one for a file, since setting up the scaler is slow."""

    def __init__(self) -> None:
        self._scaler = VideoReformatter()

    def of(self, time: float, frame: av.VideoFrame | None) -> FrameSignature:
        if frame is None:
            return FrameSignature.of(time, np.zeros((3, *SIGNATURE_SIZE[::-1]), np.uint8))
        matrix = Colorspace.ITU709  # Only differences matter, so colours are not converted.
        small = self._scaler.reformat(
            frame, *SIGNATURE_SIZE, "yuv444p", matrix, matrix, "POINT", threads=1
        )
        # `to_ndarray` would interleave the planes, which makes every sum over them slower.
        width, height = SIGNATURE_SIZE
        planes = [np.frombuffer(bytes(p), np.uint8).reshape(height, -1) for p in small.planes]
        return FrameSignature.of(time, np.stack(planes)[..., :width])
