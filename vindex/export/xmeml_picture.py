"""The shape of a picture in Final Cut Pro 7 XML, and how it is fitted to the sequence."""

from xml.etree.ElementTree import Element

from vindex.export.edit import Clip
from vindex.export.xml_tree import child, fields
from vindex.media.specs import Specs

# The format has no number for a pixel's shape, only names, and a flag for wide standard definition.
_PIXELS = {
    1: ("square", "FALSE"),
    10 / 11: ("NTSC-601", "FALSE"),
    40 / 33: ("NTSC-601", "TRUE"),
    12 / 11: ("PAL-601", "FALSE"),
    16 / 11: ("PAL-601", "TRUE"),
    4 / 3: ("HD-(1440x1080)", "FALSE"),
    3 / 2: ("HD-(1280x1080)", "FALSE"),
}
_SAME_SHAPE = 0.03  # Standards disagree by this much over one format.
_LIMITS = {"scale": (0, 1000), "rotation": (-8640, 8640)}


def pixel_shape(specs: Specs) -> dict[str, str]:
    """Nothing where the format has no name for it, so that nothing false is said."""
    nearest = min(_PIXELS, key=lambda ratio: abs(specs.pixel_aspect / ratio - 1))
    if abs(specs.pixel_aspect / nearest - 1) > _SAME_SHAPE:
        return {}
    name, is_wide = _PIXELS[nearest]
    if (nearest, specs.stored_size) == (4 / 3, (960, 720)):
        name = "HD-(960x720)"
    return {"anamorphic": is_wide, "pixelaspectratio": name}


def motion(clip: Clip, frame: tuple[int, int]) -> dict[str, float]:
    """What shows all of a clip, upright. Premiere does neither unless it is told to."""
    scale = 100 * min(outer / inner for outer, inner in zip(frame, clip.size, strict=True))
    changes = {"scale": round(scale, 4)} if abs(scale - 100) > 0.2 else {}
    turn = clip.specs.rotation
    return changes | ({"rotation": turn - 360 * (turn > 180)} if turn else {})


def add_motion(item: Element, clip: Clip, frame: tuple[int, int]) -> None:
    """It must come straight after the item's file, or Premiere ignores it."""
    if not (changes := motion(clip, frame)):
        return
    effect = fields(
        child(child(item, "filter"), "effect"),
        name="Basic Motion",
        effectid="basic",
        effectcategory="motion",
        effecttype="motion",
        mediatype="video",
    )
    for name, value in changes.items():
        least, most = _LIMITS[name]
        fields(
            child(effect, "parameter"),
            parameterid=name,
            name=name.title(),
            valuemin=least,
            valuemax=max(most, value),
            value=f"{value:g}",
        )
