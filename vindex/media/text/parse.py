"""Parses the text of a subtitle file, as people and programs really write them."""

import html
import io
import itertools
import math
import re
from collections.abc import Iterator
from fractions import Fraction
from xml.etree.ElementTree import ParseError

import av
import pysubs2

from vindex.errors import UnreadableError
from vindex.media.text.cleanup import spoken
from vindex.media.text.embedded import TextTracks
from vindex.media.types import Cue

_TIME = r"(?:(\d{1,4}): *)?(\d{1,2}): *(\d{1,2})(?:[.,:] *(\d{1,9}))?"
_TIMING = re.compile(rf"[ \t]*(?:\d+[ \t]+)?{_TIME}\s*(?:-+ ?>|[\u2013\u2014]>|\u2192)\s*{_TIME}")
_NOT_A_CUE = re.compile(r"(NOTE|STYLE|REGION|WEBVTT)(\s|$)")
_BREAK = re.compile(r"<br\s*/?>|\\[Nn]", re.I)
_MARKUP = re.compile(r"<rt>[^<]*|</?[a-z][^<>\n]*>|<\d[\d:.,]+>|\{\\[^{}\n]*\}", re.I)
_SPRUCE = re.compile("^" + 2 * r"(\d\d):(\d\d):(\d\d)[:;](\d\d)[ \t]*,[ \t]*" + "(.*)", re.M)
_TTML = re.compile(r"http://www\.w3\.org/(ns/ttml|2006/\d\d/ttaf1)")
_FFMPEG_READS = "sami,scc,mcc,microdvd,mpl2,subviewer,subviewer1,jacosub,realtext,vplayer"


def parse(text: str, suffix: str, frame_rate: Fraction) -> tuple[Cue, ...]:
    """By what the text is, since files are renamed from one format to another."""
    try:
        if cues := list(_subrip_cues(text)) or list(_spruce_cues(text, frame_rate)):
            return spoken(cues)
        is_ttml = bool(_TTML.search(text))
        if is_ttml or "[script info]" in text[:4096].lower():
            # pysubs2 knows ASS by its styles, which some programs leave out.
            kind = "ttml" if is_ttml else "ssa" if "[v4 styles]" in text.lower() else "ass"
            plain = _in_seconds(text) if is_ttml else text
            events = pysubs2.SSAFile.from_string(plain, kind).get_text_events()
            return spoken([Cue(e.start / 1000, e.end / 1000, e.plaintext) for e in events])
        # These two have no header by which FFmpeg would know them in every file.
        known = "sami" if suffix in ("smi", "sami") else "microdvd" if text[:1] == "{" else None
        options = {"format_whitelist": _FFMPEG_READS, "subfps": str(frame_rate)}
        with av.open(io.BytesIO(f"{text}\n".encode()), "r", known, options) as container:
            tracks = TextTracks(container)
            for packet in container.demux():
                tracks.add(packet, offset=0)
            return tracks.tracks()[0].cues
    except (NotImplementedError, ParseError, pysubs2.exceptions.Pysubs2Error) as error:
        raise UnreadableError(f"{error}; convert it to SubRip") from None
    except (av.FFmpegError, ValueError, IndexError):
        raise UnreadableError("it has no timed cues in a format that vindex reads") from None


def _subrip_cues(text: str) -> Iterator[Cue]:
    """SubRip and WebVTT. The libraries stop at, or misread, slips that players forgive."""
    lines, is_webvtt = text.split("\n"), text.startswith("WEBVTT")
    timings = [(at, match) for at, line in enumerate(lines) if (match := _TIMING.match(line))]
    for (at, timing), (stop, more) in itertools.pairwise([*timings, (len(lines), None)]):
        body = [line.strip() for line in lines[at + 1 : stop]]
        if more and is_webvtt and len(body) > 2 and not body[-2]:
            body.pop()  # the next cue's name
        elif more:
            while body and not body[-1]:
                body.pop()
            if body and body[-1].isdecimal() and (len(body) > 1 or stop == at + 2):
                body.pop()  # the next cue's number
        first, *others = "\n".join(body).split("\n\n")
        kept = "\n".join([first, *(one for one in others if not _NOT_A_CUE.match(one.lstrip()))])
        if timing:
            words = html.unescape(_MARKUP.sub("", _BREAK.sub("\n", kept))).replace("\\h", " ")
            yield Cue(_seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:]), words)


def _spruce_cues(text: str, frame_rate: Fraction) -> Iterator[Cue]:
    """FFmpeg takes its frames for hundredths of a second."""
    for *times, words in _SPRUCE.findall(text):
        start, end = (
            _seconds(hours, minutes, seconds, None) + int(frames) / math.ceil(frame_rate)
            for hours, minutes, seconds, frames in (times[:4], times[4:])
        )
        yield Cue(start, end, re.sub(r"\^[BIU]", "", words).replace("|", "\n"))


def _in_seconds(ttml: str) -> str:
    """pysubs2 reads neither the frames of Final Cut's captions nor the ticks of Netflix's."""

    def setting(name: str, default: str) -> Fraction:
        given = re.search(rf"""\b{name}=["']([1-9]\d*(?: [1-9]\d*)?)["']""", ttml)
        return Fraction(given[1].replace(" ", "/") if given else default)

    base, pace = setting("frameRate", "30"), 1 / setting("frameRateMultiplier", "1")
    units = {"f": pace / base, "t": 1 / setting("tickRate", "1")}

    def rewritten(time: re.Match[str]) -> str:
        if time[2]:
            seconds = float(int(time[2]) * units[time[3]])
        else:
            seconds = _seconds(time[4], time[5], time[6], None) + float(int(time[7]) / base)
        return f"{time[1]}{seconds:.3f}s"

    times = r"""(\b(?:begin|end|dur)=["'])(?:(\d+)([ft])|(\d+):(\d\d):(\d\d)[:;](\d+))"""
    return re.sub(times, rewritten, _TTML.sub("http://www.w3.org/ns/ttml", ttml))


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return 3600 * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction or 0}")
