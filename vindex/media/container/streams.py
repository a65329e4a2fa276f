"""Chooses a file's main video stream, and the decoder for it."""

from __future__ import annotations

from typing import cast

import av
import av.stream

from vindex.errors import UnreadableError
from vindex.media.container import formats
from vindex.media.container.opening import NotVideoError
from vindex.system import limits

_COVER_ART = av.stream.Disposition.attached_pic | av.stream.Disposition.timed_thumbnails
_MOST_STILLS, _SLOWEST_MOVING_RATE = 8, 2  # what tells a track of photographs from a video
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own ignore transparency.


def main_stream(container: av.container.InputContainer) -> av.VideoStream:
    streams = _pictures(container)
    if not streams:
        if formats.extension(container.name) in formats.CAMERA_RAW or not container.streams:
            raise UnreadableError("it holds no stream that can be decoded")
        raise NotVideoError("it has no video stream")
    decodable = [s for s in streams if s.codec_context is not None]
    if not decodable:
        raise UnreadableError("there is no decoder for its video codec: index a proxy in its place")
    # A second stream is a preview, a depth map, a poster or another angle. Ties go to the first.
    stream = max(
        decodable,
        key=lambda s: (
            _moves(s),
            s.frames != 1,
            s.width * s.height,
            bool(s.disposition & s.disposition.default),
        ),
    )
    if stream.width * stream.height > limits.PICTURE_PIXELS:
        raise UnreadableError(
            f"its pictures are {stream.width}x{stream.height}; "
            f"the limit is {limits.PICTURE_PIXELS:,} pixels"
        )
    return stream


def moving_pictures(container: av.container.InputContainer) -> list[av.VideoStream]:
    return [stream for stream in _pictures(container) if stream.codec_context and _moves(stream)]


def decoder_for(stream: av.VideoStream) -> av.VideoCodecContext:
    default = stream.codec_context
    tags = {name.lower(): value for name, value in stream.metadata.items()}
    if default.name not in _ALPHA_DECODERS or tags.get("alpha_mode") != "1":
        return default
    return cast(av.VideoCodecContext, av.CodecContext.create(_ALPHA_DECODERS[default.name], "r"))


def codec_tag(stream: av.VideoStream) -> str:
    try:
        return stream.codec_context.codec_tag
    except UnicodeDecodeError:  # It need not be text.
        return ""


def stream_key(stream: av.stream.Stream) -> tuple[str, int]:
    """Identifies a stream across files, and after its file has been opened again."""
    return stream.container.name, stream.index


def _pictures(container: av.container.InputContainer) -> list[av.VideoStream]:
    return [s for s in container.streams.video if not s.disposition & _COVER_ART]


def _moves(stream: av.VideoStream) -> bool:
    """False for a track of photographs, such as the stills of a motion photo."""
    is_slow = 0 < (stream.average_rate or 0) < _SLOWEST_MOVING_RATE
    return not is_slow and not 0 < stream.frames <= _MOST_STILLS
