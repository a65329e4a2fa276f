"""A picture given as a query, prepared exactly as a frame of video would be."""

import io
import warnings
from collections.abc import Iterator

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from vindex.errors import VindexError
from vindex.media.decode.convert import PictureConverter, Pixels
from vindex.system import limits

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF")
# For finding the picture in a screenshot:
_SEARCHED_SIDE = 400  # pixels
_SAME_COLOUR = 6  # levels of 255, which allows for JPEG noise
_THICKEST_TEXT = 7  # pixels at the searched size. Thinner marks are not pictures.
_LEAST_AREA, _MOST_AREA = 0.04, 0.85  # of the screenshot
_LEAST_PAGE = 0.5  # the share of what surrounds the picture that must be of the page's colours


def views(data: bytes, size: tuple[int, int]) -> Iterator[list[Pixels]]:
    """Worker task. The views of the whole picture and, in a screenshot, of the picture within."""
    whole = _opened(data, size)
    box = picture_within(whole)
    frames = (
        av.VideoFrame.from_ndarray(np.asarray(picture), format="rgba")
        for picture in ([whole, whole.crop(box)] if box else [whole])
    )
    yield [PictureConverter().views(frame, *size) for frame in frames]


def picture_within(screenshot: Image.Image) -> tuple[int, int, int, int] | None:
    """The left, top, right and bottom of the largest picture on a page of flat colours."""
    from scipy import ndimage

    step = -(-max(screenshot.size) // _SEARCHED_SIDE)
    is_page = _is_page(np.asarray(screenshot.convert("RGB").reduce(step), np.int16))
    solid = ndimage.maximum_filter(ndimage.minimum_filter(~is_page, _THICKEST_TEXT), _THICKEST_TEXT)
    regions, count = ndimage.label(solid)
    if not count:
        return None
    rows, columns = ndimage.find_objects(regions)[np.bincount(regions.ravel())[1:].argmax()]
    is_around = np.ones_like(is_page)
    is_around[rows, columns] = False
    if _LEAST_AREA < 1 - is_around.mean() < _MOST_AREA and is_page[is_around].mean() > _LEAST_PAGE:
        right, bottom = np.minimum([step * columns.stop, step * rows.stop], screenshot.size)
        return step * columns.start, step * rows.start, int(right), int(bottom)
    return None


def _is_page(pixels: NDArray[np.int16]) -> NDArray[np.bool_]:
    """Which pixels have a colour of the page: a flat one that fills a tenth of the outer edge."""
    edge = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    colours, counts = np.unique(edge, axis=0, return_counts=True)
    is_page = np.zeros(pixels.shape[:2], bool)
    for colour in colours[counts > len(edge) / 10]:
        is_page |= np.abs(pixels - colour).max(axis=2) <= _SAME_COLOUR
    return is_page


def _opened(data: bytes, size: tuple[int, int]) -> Image.Image:
    """Upright, in RGBA, and no larger than the views need."""
    Image.MAX_IMAGE_PIXELS = limits.PICTURE_PIXELS
    Image.init()
    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            picture: Image.Image = Image.open(
                io.BytesIO(data), formats=[name for name in _FORMATS if name in Image.OPEN]
            )
        picture.draft("RGB", (4 * size[0], 4 * size[1]))
        picture = ImageOps.exif_transpose(picture)
        if picture.mode.startswith("I;16"):
            picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        picture = picture.convert("RGBA")
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise VindexError(
            f"The picture is over the limit of {limits.PICTURE_PIXELS:,} pixels."
        ) from None
    except (OSError, ValueError):
        raise VindexError(f"The picture is damaged, or is none of {', '.join(_FORMATS)}.") from None
    picture.thumbnail((8 * size[0], 8 * size[1]))
    return picture
