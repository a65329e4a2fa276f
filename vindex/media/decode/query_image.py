"""A picture given as a query, prepared exactly as a frame of video would be."""

import io
import warnings
from collections.abc import Iterator

import av
import numpy as np
from PIL import Image, ImageOps

from vindex.errors import VindexError
from vindex.media.decode.convert import PictureConverter, Pixels
from vindex.system import limits

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF")


def views(data: bytes, size: tuple[int, int]) -> Iterator[Pixels]:
    """Worker task."""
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
    yield PictureConverter().views(
        av.VideoFrame.from_ndarray(np.asarray(picture), format="rgba"), *size
    )
