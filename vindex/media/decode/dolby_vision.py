"""Converts the pictures of Dolby Vision profiles 5 and 10.0, which are IPT rather than YUV.

Each frame carries curves that undo the encoder's stretching of its signal, and two matrices. FFmpeg
parses them into side data, whose layout is that of `libavutil/dovi_meta.h`.
"""

import ctypes
import struct
from dataclasses import dataclass
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

IPT = 15  # a colour matrix, as ITU-T H.273 numbers them
_LMS_TO_BT2020 = np.array(
    [[3.06442, -2.16598, 0.10156], [-0.65612, 1.78554, -0.12944], [0.01736, -0.04725, 1.03004]]
)
_PIECES = 8


class _Curve(ctypes.Structure):
    """AVDOVIReshapingCurve"""

    _fields_ = (
        ("pivot_count", ctypes.c_uint8),
        ("pivots", ctypes.c_uint16 * (_PIECES + 1)),
        ("is_regression", ctypes.c_int * _PIECES),  # or else a polynomial
        ("orders", ctypes.c_uint8 * _PIECES),
        ("coefficients", ctypes.c_int64 * 3 * _PIECES),
        ("regression", ctypes.c_int64 * (1 + _PIECES + _PIECES * 3 * 7)),
    )


class _Mapping(ctypes.Structure):
    """The start of AVDOVIDataMapping"""

    _fields_ = (("ids", ctypes.c_uint8 * 3), ("curves", _Curve * 3))


@dataclass(frozen=True)
class Colours:
    """How one frame's signal becomes light."""

    curves: NDArray[np.float64]  # (component, code): the signal of each code, from 0 to 1
    neutral: NDArray[np.float64]  # the signal of black
    to_lms: NDArray[np.floating[Any]]
    to_bt2020: NDArray[np.float64]  # from linear LMS

    def lms_codes(self, planes: NDArray[np.uint16]) -> NDArray[np.uint16]:
        """From (IPT, height, width) to (height, width, LMS), on the PQ curve. Both are 16-bit."""
        codes = (planes * (self.curves.shape[1] / (1 << 16))).astype(np.intp)
        signal = np.stack(list(map(np.take, self.curves, codes)), axis=-1) - self.neutral
        return np.asarray((signal @ self.to_lms.T).clip(0, 1) * 0xFFFF, np.uint16)


# For a frame without metadata: no curves, and the matrices that profile 5 usually has.
USUAL_COLOURS = Colours(
    np.tile(np.linspace(0, 1, 1024), (3, 1)),
    np.array([0, 0.5, 0.5]),
    np.linalg.inv([[0.4, 0.4, 0.2], [4.455, -4.851, 0.396], [0.8056, 0.3572, -1.1628]]),
    _LMS_TO_BT2020 @ np.linalg.inv(0.94 * np.eye(3) + 0.02),  # Cones are mixed by 2%.
)


def colours_of(frame: av.VideoFrame) -> Colours | None:
    """None if the frame has no metadata, or has a kind of curve that is not a polynomial."""
    if (side_data := frame.side_data.get("DOVI_METADATA")) is None:
        return None
    data = bytes(side_data)
    header_offset, mapping_offset, colour_offset = struct.unpack_from("3N", data)
    fraction_bits, bit_depth = struct.unpack_from("8xB2xB", data, header_offset)
    curves = _Mapping.from_buffer_copy(data, mapping_offset).curves
    if any(any(curve.is_regression[: curve.pivot_count - 1]) for curve in curves):
        return None
    tables = np.stack([_table(curve, bit_depth, fraction_bits) for curve in curves])
    numerators, denominators = np.frombuffer(data, np.int32, 42, colour_offset + 4).reshape(-1, 2).T
    to_lms, neutral, unmix = np.split(numerators / denominators.clip(1), [9, 12])
    return Colours(tables, neutral, to_lms.reshape(3, 3), _LMS_TO_BT2020 @ unmix.reshape(3, 3))


def _table(curve: _Curve, bit_depth: int, fraction_bits: int) -> NDArray[np.float64]:
    """The value of a piecewise polynomial at each code."""
    codes, pivots = np.arange(1 << bit_depth), curve.pivots[: curve.pivot_count]
    piece = np.searchsorted(pivots[1:-1], codes, side="right")
    is_used = np.arange(3) <= np.array(curve.orders)[:, None]
    coefficients = np.array(curve.coefficients) * is_used / 2.0**fraction_bits
    powers = (codes / codes[-1])[:, None] ** np.arange(3)
    return np.asarray((coefficients[piece] * powers).sum(axis=1).clip(0, 1))
