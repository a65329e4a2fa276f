"""A contact sheet: frames of many moments, with captions, in one JPEG."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vindex.export import paths
from vindex.export.timeline.model import plain
from vindex.records import Asset
from vindex.system.clock import clock

if TYPE_CHECKING:
    from PIL import ImageFont

TILE_WIDTH = 320
_TILE_HEIGHT, _LINE_HEIGHT, _MARGIN, _FONT_SIZE = 180, 20, 6, 15
_COLUMNS = 6


@dataclass(frozen=True)
class Tile:
    asset: Asset
    time: float


@dataclass(frozen=True)
class Group:
    """Tiles that stand side by side under one heading: a hit, or a topic."""

    heading: str
    tiles: Sequence[Tile]


def draw(groups: Sequence[Group], pictures: Sequence[bytes | None]) -> bytes:
    """`pictures` has the file of each tile's picture, in order, or None where there is none."""
    from PIL import Image, ImageDraw, ImageFont, ImageOps

    widest = max(1, *(len(group.tiles) for group in groups))
    across = min(len(groups), max(1, _COLUMNS // widest))
    group_width = widest * (TILE_WIDTH + _MARGIN) + _MARGIN
    group_height = _TILE_HEIGHT + 2 * (_LINE_HEIGHT + _MARGIN)
    sheet = Image.new(
        "RGB", (across * group_width, -(-len(groups) // across) * group_height), "#222"
    )
    pen, font, files = ImageDraw.Draw(sheet), ImageFont.load_default(_FONT_SIZE), iter(pictures)
    assert isinstance(font, ImageFont.FreeTypeFont)
    for number, group in enumerate(groups):
        row, column = divmod(number, across)
        left, top = column * group_width + _MARGIN, row * group_height + _MARGIN
        pen.text(
            (left, top), _fitted(group.heading, font, group_width - 2 * _MARGIN), "white", font
        )
        top += _LINE_HEIGHT
        for tile in group.tiles:
            if file := next(files):
                picture = Image.open(io.BytesIO(file)).convert("RGB")
                sheet.paste(ImageOps.pad(picture, (TILE_WIDTH, _TILE_HEIGHT)), (left, top))
            else:
                middle = left + TILE_WIDTH / 2, top + _TILE_HEIGHT / 2
                pen.text(middle, "no picture", "grey", font, anchor="mm")
            name = paths.pure(tile.asset.path or tile.asset.asset_id).name
            caption = _fitted(f"{clock(tile.time)}  {name}", font, TILE_WIDTH)
            pen.text((left, top + _TILE_HEIGHT + 1), caption, "silver", font)
            left += TILE_WIDTH + _MARGIN
    with io.BytesIO() as output:
        sheet.save(output, "JPEG", quality=85)
        return output.getvalue()


def _fitted(text: str, font: "ImageFont.FreeTypeFont", width: int) -> str:
    text = shortened = plain(text)[:200]
    while font.getlength(shortened) > width:
        text = text[:-1]
        shortened = f"{text}..."
    return shortened
