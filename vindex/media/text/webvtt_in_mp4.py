"""Reads WebVTT as MP4 stores it (ISO 14496-30). FFmpeg takes such a track for unknown data."""

import io

import av

from vindex.media.container import boxes
from vindex.media.text import subrip
from vindex.media.types import SAME_SECONDS, Cue
from vindex.system.disk import open_bytes

_MOST_CUES_AT_ONCE = 16


def streams(container: av.container.InputContainer) -> list[av.stream.Stream]:
    """The data streams of a file that has such a track, and otherwise none."""
    if "mov" not in container.format.name or not container.streams.data:
        return []
    with open_bytes(container.name) as file:
        return list(container.streams.data) if boxes.codec_tag_offset(file, b"wvtt") else []


def add_sample(cues: list[Cue], sample: bytes, start: float, end: float) -> None:
    """A sample holds every cue that is on screen, so a cue may go on from the sample before."""
    file = io.BytesIO(sample)
    for first, stop in boxes.boxes(file, (0, len(sample)), b"vttc", b"payl"):
        text = subrip.plain_text(sample[first:stop].decode())
        for index in range(len(cues))[-_MOST_CUES_AT_ONCE:]:
            if cues[index].text == text and abs(cues[index].end - start) < SAME_SECONDS:
                cues[index] = Cue(cues[index].start, end, text)
                break
        else:
            cues.append(Cue(start, end, text))
