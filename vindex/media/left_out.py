"""Names the parts of an undamaged recording that are not read."""

from __future__ import annotations

import contextlib
import os
import re

from vindex.media.source import Source


def left_out(source: Source) -> str | None:
    return "; ".join(filter(None, (_other_lenses(source), _separate_sound(source)))) or None


def _other_lenses(source: Source) -> str | None:
    """A much smaller stream is a preview or a depth map."""
    least = source.stream.width * source.stream.height / 2
    count = sum(stream.width * stream.height > least for stream in source.moving_pictures())
    if count > 1:
        return f"only one of its {count} video streams (lenses, angles or programmes) is searched"
    return None


def _separate_sound(source: Source) -> str | None:
    """MXF OP-Atom has a file for each track: P2 cards, and Avid's own media."""
    streams = source.container.streams
    if source.container.format.name != "mxf" or streams.audio:
        return None
    is_listed = any(stream.metadata.get("data_type") == "audio" for stream in streams.data)
    if is_listed or _has_sound_on_card(source.path):
        return "its sound is in separate files, so it is not transcribed, previewed or exported"
    return None


def _has_sound_on_card(path: str) -> bool:
    """`VIDEO/0001AB.MXF` has `AUDIO/0001AB00.MXF` for its first channel."""
    folder, name = os.path.split(path)
    channel = re.compile(re.escape(os.path.splitext(name)[0]) + r"\d\d\.mxf", re.IGNORECASE)
    for spelling in ("AUDIO", "audio"):  # Linux may show a card's names in lower case.
        with contextlib.suppress(OSError):
            return any(map(channel.fullmatch, os.listdir(os.path.join(folder, "..", spelling))))
    return False
