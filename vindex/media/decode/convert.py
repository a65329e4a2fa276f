"""Decoded frames to upright, standard-range RGB, and to the views that the image tower sees."""

import functools
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, ColorTrc, VideoReformatter
from numpy.typing import NDArray

from vindex.media.decode import dolby_vision

Pixels = NDArray[np.uint8]

# The whole picture is squeezed into the tower's square, because cropping loses whatever is at its
# edges. Past this shape the squeeze distorts too much, and it is split into several views.
_WIDEST_VIEW = 2.0
_MOST_VIEWS = 4
_MOST_PIXELS_TO_DOWNLOAD = 2048 * 1152  # Up to here, shrinking on a GPU costs more than it saves.
_BLACK = 16
_THINNEST_BAR = 0.04  # a share of the picture
_THICKEST_BAR = 0.38
# Colour matrices, as ITU-T H.273 numbers them. The scaler refuses all but the first set.
_KNOWN_MATRICES, _WIDE_GAMUT_MATRICES = {0, 1, 4, 5, 6, 7, 9}, {10, 14}

_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
_SDR_WHITE_NITS = 203  # ITU-R BT.2408
_KNEE = 0.6
_ROLL_OFF = 0.5  # for each stop above the knee


class PictureConverter:
    """Scales and converts in one pass. Keep one for a file: setting up the scaler is slow."""

    def __init__(self, pixel_aspect: Fraction | None = None) -> None:
        self._pixel_aspect = float(pixel_aspect or 1)
        self._scaler = functools.lru_cache(maxsize=8)(lambda *_: VideoReformatter())
        self._mirrored: bool | None = None

    def size(self, frame: av.VideoFrame) -> tuple[float, float]:
        """Width and height as shown: upright, in square pixels."""
        stored = frame.width * self._pixel_aspect, frame.height
        return stored[::-1] if _turns(frame) % 2 else stored

    def orientation(self, frame: av.VideoFrame) -> tuple[int, bool]:
        """Degrees clockwise that bring it upright, and whether it must be flipped first."""
        self.rgb(frame, 2, 2)
        return -90 * _turns(frame) % 360, bool(self._mirrored)

    def fitted(self, frame: av.VideoFrame, longest_side: int) -> tuple[int, int]:
        """An even width and height of the right shape, no larger than the frame or the limit."""
        width, height = self.size(frame)
        scale = min(1, longest_side / max(width, height))
        return max(2, 2 * round(width * scale / 2)), max(2, 2 * round(height * scale / 2))

    def rgb(self, frame: av.VideoFrame, width: int, height: int) -> Pixels:
        turns, matrix = _turns(frame), _stand_in_matrix(frame)
        if turns % 2:
            width, height = height, width
        is_hdr, has_alpha = _is_hdr(frame), _has_alpha(frame)
        is_ipt = frame.colorspace == dolby_vision.IPT
        layout = "rgb48le" if is_hdr else "rgba" if has_alpha else "rgb24"
        layout = "yuv444p16le" if is_ipt else layout
        decoded = frame
        if frame.format.name == "cuda" and frame.width * frame.height > _MOST_PIXELS_TO_DOWNLOAD:
            from vindex.media.decode.nvdec import shrink

            frame = shrink(frame)
        # The scaler keeps fields apart, so a small picture would be combed. It is given one field.
        fields = 2 if _has_fields_to_spare(frame, height) else 1
        scaled = self._scaler(width, height, layout).reformat(
            frame,
            width,
            height * fields,
            layout,
            src_colorspace=matrix,
            dst_colorspace=matrix,
            interpolation="AREA" if frame.height >= 3 * height else "BICUBIC",
            threads=1,
        )
        if self._mirrored is None:
            self._mirrored = _is_mirrored(decoded, scaled)
        pixels: NDArray[Any] = scaled.to_ndarray()
        rows = slice(None, None, -fields if self._mirrored else fields)
        if is_ipt:
            colours = dolby_vision.colours_of(_with_side_data(decoded, scaled))
            colours = colours or dolby_vision.USUAL_COLOURS
            light = _light_table(is_pq=True)[colours.lms_codes(pixels.transpose(2, 0, 1))]
            pixels = _tone_map(light @ colours.to_bt2020.T)
        elif is_hdr:
            pixels = _tone_map(_light_table(decoded.color_trc == ColorTrc.SMPTE2084)[pixels])
        elif has_alpha:  # Over mid grey, so that neither black nor white artwork vanishes.
            pixels = 128 + (pixels[..., :3] - np.float32(128)) * (pixels[..., 3:] / np.float32(255))
        return np.ascontiguousarray(np.rot90(pixels[rows], turns), np.uint8)

    def standard(
        self, frame: av.VideoFrame, width: int, height: int, is_draft: bool = False
    ) -> av.VideoFrame:
        """The same picture in BT.709 YUV, for an encoder. Most frames need not go by way of RGB."""
        if self._mirrored is None:
            self.rgb(frame, 2, 2)
        is_reshaped = _turns(frame) or self._mirrored or _has_fields_to_spare(frame, height)
        if is_reshaped or _is_hdr(frame) or _has_alpha(frame):
            frame = av.VideoFrame.from_numpy_buffer(self.rgb(frame, width, height))
        return self._scaler(width, height, "yuv420p").reformat(
            frame,
            width,
            height,
            "yuv420p",
            src_colorspace=_stand_in_matrix(frame),
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            interpolation="FAST_BILINEAR" if is_draft else "BICUBIC",
            threads=1,
        )

    def views(self, frame: av.VideoFrame, width: int, height: int) -> Pixels:
        """(view, height, width, rgb): the picture without its black bars."""
        return self.divided(frame, self.rgb(frame, width, height))

    def divided(self, frame: av.VideoFrame, whole: Pixels) -> Pixels:
        """The same as `views`, given the whole frame already scaled to the size of one view."""
        height, width, _ = whole.shape
        bar_y, bar_x = _bar(whole), _bar(whole.swapaxes(0, 1))
        aspect = np.divide(*self.size(frame)) * (1 - 2 * bar_x) / (1 - 2 * bar_y)
        count = min(_MOST_VIEWS, int(np.ceil(max(aspect, 1 / aspect) / _WIDEST_VIEW - 0.02)))
        if count == 1 and not bar_x and not bar_y:
            return whole[None]
        across, down = (count, 1) if aspect > 1 else (1, count)
        left = round(across * width * bar_x / (1 - 2 * bar_x))
        top = round(down * height * bar_y / (1 - 2 * bar_y))
        large = self.rgb(frame, across * width + 2 * left, down * height + 2 * top)
        inside = large[top : top + down * height, left : left + across * width]
        return np.stack(np.split(inside, count, axis=1 if aspect > 1 else 0))


def _is_hdr(frame: av.VideoFrame) -> bool:
    is_ipt = frame.colorspace == dolby_vision.IPT
    return is_ipt or frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)


def _has_alpha(frame: av.VideoFrame) -> bool:
    return any(part.is_alpha for part in frame.format.components) or frame.format.has_palette


def _has_fields_to_spare(frame: av.VideoFrame, height: int) -> bool:
    return frame.interlaced_frame and frame.height >= 2 * height


def _turns(frame: av.VideoFrame) -> int:
    """Quarter turns anticlockwise. An all-zero display matrix gives an angle out of range."""
    return round(frame.rotation / 90) if abs(frame.rotation) <= 180 else 0


def _with_side_data(frame: av.VideoFrame, scaled: av.VideoFrame) -> av.VideoFrame:
    """The copy to read side data from. Reading it keeps a frame in memory until garbage is
    collected, so the small copy is better, but shrinking on a GPU drops the side data.
    """
    return frame if frame.format.name == "cuda" else scaled


def _is_mirrored(frame: av.VideoFrame, scaled: av.VideoFrame) -> bool:
    """`frame.rotation` leaves this out, and so takes a mirror image for one upside down."""
    if not frame.format.is_planar and frame.format.name != "cuda":
        return False  # It may be a PNG, and PyAV crashes on the side data of those.
    matrix = _with_side_data(frame, scaled).side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return bool(a * d < b * c)


def _stand_in_matrix(frame: av.VideoFrame) -> Colorspace | None:
    """The colour matrix that a player would assume, if the frame's is missing or unsupported."""
    if frame.colorspace in _KNOWN_MATRICES:
        return None
    if frame.colorspace in _WIDE_GAMUT_MATRICES:
        return Colorspace.BT2020
    return Colorspace.ITU709 if frame.width >= 1280 or frame.height > 576 else Colorspace.ITU601


def _bar(pixels: Pixels) -> float:
    """The height of the black bars at the top and bottom, each as a share of the picture."""
    if pixels[[0, -1]].max() > _BLACK:
        return 0.0
    lit = (pixels.max(axis=2) > _BLACK).mean(axis=1)
    top, bottom = int((lit > 0).argmax()), int((lit[::-1] > 0).argmax())
    rows = min(top, bottom)
    if not _THINNEST_BAR <= rows / len(lit) <= _THICKEST_BAR:
        return 0.0
    # A bar ends in a straight line. A title on black, or a night sky, does not.
    return rows / len(lit) if max(lit[rows + 2], lit[-rows - 3]) > 0.5 else 0.0


@functools.cache
def _light_table(is_pq: bool) -> NDArray[np.float32]:
    """Each 16-bit code's light, where 1 is the white of standard range (ITU-R BT.2100)."""
    code = np.linspace(0, 1, 1 << 16)
    if is_pq:
        root = code ** (1 / 78.84375)
        nits = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (
            1 / 0.1593017578
        )
    else:
        scene = np.where(
            code <= 0.5, code**2 / 3, (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12
        )
        nits = 1_000 * scene**1.2
    return np.asarray(nits / _SDR_WHITE_NITS, np.float32)


def _tone_map(bt2020_light: NDArray[Any]) -> NDArray[np.float32]:
    """Keep shadows and mid-tones, and roll highlights off instead of clipping them."""
    light = (bt2020_light @ _BT2020_TO_BT709.T).clip(0)
    peak = light.max(axis=-1, keepdims=True).clip(_KNEE)
    # A picture that is bright all over is turned down first, as the eye would.
    exposure = min(1.0, _KNEE / float(np.quantile(peak[::4, ::4], 0.6)))
    light, peak = light * exposure, (peak * exposure).clip(_KNEE)
    over = np.log2(peak / _KNEE)
    rolled = _KNEE + (1 - _KNEE) * np.tanh(over * _ROLL_OFF)
    return np.asarray(255 * (light * rolled / peak) ** (1 / 2.4) + 0.5, np.float32)
