"""Names the parts of an undamaged recording that are not read."""

from vindex.media.container.source import Source
from vindex.media.container.streams import moving_pictures


def left_out(source: Source) -> str | None:
    return "; ".join(filter(None, (_other_lenses(source), _missing_sound(source)))) or None


def _other_lenses(source: Source) -> str | None:
    """A much smaller stream is a preview or a depth map."""
    least = source.stream.width * source.stream.height / 2
    streams = moving_pictures(source.container)
    count = sum(stream.width * stream.height > least for stream in streams)
    if count > 1:
        return f"only one of its {count} video streams (lenses, angles or programmes) is searched"
    return None


def _missing_sound(source: Source) -> str | None:
    if source.sound:
        return None
    if source.container.streams.audio:
        return "FFmpeg has no decoder for its sound, so it is treated as silent"
    # MXF OP-Atom has a file for each track, and each file lists the others.
    listed = [stream.metadata.get("data_type") for stream in source.container.streams.data]
    if "audio" in listed:
        return "its sound is in separate files that were not found, so it is treated as silent"
    return None
