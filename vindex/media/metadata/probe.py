"""What a file's headers and its first picture say about it."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from fractions import Fraction

import av

from vindex.errors import UnreadableError
from vindex.media.container.fields import Fields
from vindex.media.container.source import Source
from vindex.media.container.unread_streams import left_out
from vindex.media.decode import dolby_vision
from vindex.media.decode.convert import PictureConverter
from vindex.media.metadata import dates, timecode_tracks
from vindex.media.text.cea608 import has_captions
from vindex.media.types import Specs, VideoInfo, recording_time
from vindex.system.disk import open_bytes

PACKETS_TO_FIRST_FRAME = 5_000
_PACKETS_TO_CAPTIONS = 60  # A captioned stream carries padding until its first words.
_REEL_TAGS = ("reel_name", "com.apple.proapps.reel", "com.arri.camera.reelname")


def reread(path: str, known: VideoInfo) -> Iterator[VideoInfo]:
    """Worker task. Reads the header of a video that an older version indexed."""
    with Source(path) as source:
        codec, keyframe = source.stream.codec_context, b""
        packets = itertools.islice(source.demux(source.stream), PACKETS_TO_FIRST_FRAME)
        for packet in itertools.chain(packets, [None]):
            if packet and packet.is_keyframe:
                keyframe = keyframe or bytes(packet)
            with contextlib.suppress(av.FFmpegError):
                if frames := source.decode(packet):
                    yield describe(source, frames[0], keyframe, known.duration, known.damage)
                    return
    raise UnreadableError(f"none of its {codec.name} video decodes")


def words_and_fields(path: str) -> Iterator[tuple[bool, bool]]:
    """Worker task. Whether it has text tracks or captions, and whether it may be field-coded."""
    with Source(path) as source:
        packets = itertools.islice(source.demux(source.stream), _PACKETS_TO_CAPTIONS)
        has_words = bool(source.container.streams.subtitles) or any(map(has_captions, packets))
        yield has_words, Fields(source.stream).are_possible


def describe(
    source: Source, frame: av.VideoFrame, keyframe: bytes, duration: float, damage: str | None
) -> VideoInfo:
    """`frame` is the first that is shown, and `keyframe` the packet of the first keyframe."""
    is_quicktime = source.container.format.name.startswith("mov")
    with open_bytes(source.path) as file:
        in_track = timecode_tracks.in_quicktime_track(file) if is_quicktime else None
        timecode = in_track or timecode_tracks.in_tags(source, file)
    converter = PictureConverter(source.stream.sample_aspect_ratio)
    rotation, is_mirrored = converter.orientation(frame)
    specs = Specs(
        stored_size=(frame.width, frame.height),
        pixel_aspect=Fraction(source.stream.sample_aspect_ratio or 1),
        rotation=rotation,
        is_mirrored=is_mirrored,
        sound=tuple(stream.channels for stream in source.sound if stream.channels),
        timecode=timecode,
        is_timecode_private=bool(is_quicktime and timecode and not in_track),
        reel=next(filter(None, map(str.strip, source.tags(*_REEL_TAGS))), None),
    )
    width, height = map(round, converter.size(frame))
    recorded = dates.recorded(source, keyframe)
    return VideoInfo(
        duration=duration,
        frame_rate=source.frame_rate,
        timecode=str(timecode.at(source.frame_rate)) if timecode else None,
        width=width,
        height=height,
        audio_channels=sum(specs.sound),
        recorded=recording_time(recorded) if recorded else None,
        recorded_local=recording_time(recorded.replace(tzinfo=None)) if recorded else None,
        damage=damage
        or "; ".join(filter(None, [left_out(source), _doubtful_colours(frame)]))
        or None,
        specs=specs.to_json(),
    )


def _doubtful_colours(frame: av.VideoFrame) -> str | None:
    if frame.colorspace == dolby_vision.IPT and not dolby_vision.colours_of(frame):
        return "its Dolby Vision metadata is missing or unsupported, so its colours may be wrong"
    return None
