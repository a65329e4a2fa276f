"""Parses the text of a subtitle file, in whichever format it turns out to be."""

import io
import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import av
import pysubs2

from vindex.errors import UnreadableError
from vindex.media.text import subrip, ttml
from vindex.media.text.cleanup import spoken
from vindex.media.text.embedded import TextTracks
from vindex.media.types import Cue

_SPRUCE = re.compile("^" + 2 * r"(\d\d):(\d\d):(\d\d)[:;](\d\d)[ \t]*,[ \t]*" + "(.*)", re.M)
_ASS_DIALOGUE = re.compile(r"^[ \t]*Dialogue:.*", re.M)
_FFMPEG_FORMATS = "sami,scc,mcc,microdvd,mpl2,subviewer,subviewer1,jacosub,realtext,vplayer"
# With colons and no semicolon, a Scenarist file's timecode drops no frames, and so runs slow.
_NON_DROP_SCENARIST, _NTSC_PACE = re.compile(r"Scenarist_SCC.*\s+[\d:]{11}\s"), 1.001
_NO_CUES = "it has no timed cues in a format that vindex reads"


@dataclass(frozen=True)
class Parsed:
    tracks: list[tuple[Cue, ...]]  # Only closed captions have several.
    pace: float = 1.0  # how many real seconds a second of the file's clock lasts


def parse(text: str, suffix: str, frame_rate: Fraction) -> Parsed:
    """The format is judged by the text, since people rename files from one format to another."""
    if cues := list(subrip.cues(text)) or list(_spruce_cues(text, frame_rate)):
        return _one_track(cues)
    if ttml.NAMESPACE.search(text):
        document = ttml.parse(text)
        return _one_track(document.cues, document.pace)
    try:
        if "[script info]" in text[:4096].lower():
            return _one_track(list(_ass_cues(text)))
        tracks = _ffmpeg_tracks(text, suffix, frame_rate)
    except (NotImplementedError, pysubs2.exceptions.Pysubs2Error) as error:
        raise UnreadableError(f"{error}; convert it to SubRip") from None
    except (av.FFmpegError, ValueError, IndexError):
        tracks = []
    if not tracks:
        raise UnreadableError(_NO_CUES)
    return Parsed(tracks, _NTSC_PACE if _NON_DROP_SCENARIST.match(text) else 1)


def _one_track(cues: list[Cue], pace: float = 1.0) -> Parsed:
    if not cues:
        raise UnreadableError(_NO_CUES)
    return Parsed([spoken(cues)], pace)


def _spruce_cues(text: str, frame_rate: Fraction) -> Iterator[Cue]:
    """FFmpeg reads this format too, but mistakes its frames for hundredths of a second."""
    for *times, words in map(re.Match.groups, _SPRUCE.finditer(text)):
        start, end = (
            subrip.seconds(hours, minutes, seconds, None) + int(frames) / math.ceil(frame_rate)
            for hours, minutes, seconds, frames in (times[:4], times[4:])
        )
        yield Cue(start, end, re.sub(r"\^[BIU]", "", words).replace("|", "\n"))


def _ass_cues(text: str) -> Iterator[Cue]:
    # pysubs2 would guess the format from the styles, which some programs leave out.
    kind = "ssa" if re.search(r"\[v4 styles\]", text, re.I) else "ass"
    # Its events take much memory, so it gets a batch of lines at a time, and no embedded fonts.
    lines = (match[0] for match in _ASS_DIALOGUE.finditer(text))
    while batch := "\n".join(itertools.islice(lines, 1000)):
        for event in pysubs2.SSAFile.from_string(batch, kind).get_text_events():
            yield Cue(event.start / 1000, event.end / 1000, event.plaintext)


def _ffmpeg_tracks(text: str, suffix: str, frame_rate: Fraction) -> list[tuple[Cue, ...]]:
    # These two formats have no header by which FFmpeg would recognise every file.
    known = "sami" if suffix in ("smi", "sami") else "microdvd" if text[:1] == "{" else None
    options = {"format_whitelist": _FFMPEG_FORMATS, "subfps": str(frame_rate)}
    with av.open(io.BytesIO(f"{text}\n".encode()), "r", known, options) as container:
        tracks = TextTracks(container)
        for packet in container.demux():
            tracks.add(packet, offset=0)
        return [track.cues for track in tracks.tracks()]
