"""Reads a subtitle file onto its video's clock."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import chardet
import ftfy

from vindex.errors import UnreadableError
from vindex.media.container import formats
from vindex.media.metadata.timecode import Timecode
from vindex.media.text.parse import parse
from vindex.media.types import Cue, VideoInfo
from vindex.system import limits

# Those that subtitles are saved in. Any others would only be there to be guessed by mistake.
_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp874 cp1250 cp1251 cp1252 cp1253 cp1254 "
    "cp1255 cp1256 cp1257 cp1258 iso8859-2 koi8-r mac-roman cp932 euc-jp cp949 gb18030 big5"
).split()
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_NOT_UTF_8 = re.compile("[\udc80-\udcff]")
_STRAY_SHARE = 0.3  # Text in any other encoding has far more bytes that are not UTF-8.
_PICTURE_MARKS = (b"\x00\x00\x01\xba", b"PG\x00")  # DVD and Blu-ray
_TIMELINE_STARTS = (3600, 36000)  # where editors begin one
# A second of NTSC timecode that drops no frames lasts longer than a second.
_NTSC = 1.001
_SLOW_TIMECODE = re.compile(
    r"Scenarist_SCC.*\s+[\d:]{11}\s|(?s:(?!.*dropNTSC)(?=.*1000 1001).*begin=.[\d:]{11})"
)


def read_file(path: str, video: VideoInfo) -> Iterator[tuple[Cue, ...]]:
    """Worker task. Yields the speech in a file; none if it is a log of readings."""
    if Path(path).stat().st_size > limits.SUBTITLE_FILE_BYTES:
        raise UnreadableError(f"it is over the limit of {limits.SUBTITLE_FILE_BYTES >> 20} MB")
    text = _text_of(Path(path).read_bytes())
    cues = parse(text, formats.extension(path), video.frame_rate or Fraction(25))
    yield _placed(cues, video, _NTSC if _SLOW_TIMECODE.match(text) else 1)


def _text_of(data: bytes) -> str:
    if data.startswith(_PICTURE_MARKS):
        raise UnreadableError("it holds pictures of subtitles, not text")
    if data[3:6] == b"STL" and data[8:11] == b".01":
        raise UnreadableError("it is EBU STL; convert it to SubRip")
    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if guess is None:
        raise UnreadableError("it is not text")
    lines = data.decode(guess, "replace").splitlines()
    text = "\n".join(map(ftfy.fix_encoding, lines))
    if not guess.lower().startswith("utf"):
        _refuse_garbled(data, text)
    return text.replace("\ufeff", "").strip()


def _refuse_garbled(data: bytes, text: str) -> None:
    """One stray byte makes UTF-8 pass for another encoding, in which all the rest is nonsense."""
    as_utf_8 = data.decode(errors="surrogateescape")
    runs, strays = _BEYOND_ASCII.findall(as_utf_8), _NOT_UTF_8.findall(as_utf_8)
    valid = Counter(run for run in runs if not _NOT_UTF_8.search(run))
    lost = valid - Counter(_BEYOND_ASCII.findall(text))
    if lost and 0 < len(strays) < _STRAY_SHARE * sum(map(len, runs)):
        line = len(as_utf_8[: as_utf_8.index(strays[0]) + 1].splitlines())
        raise UnreadableError(
            f"it is UTF-8, but line {line} is in another encoding: mend or delete that line"
        )


def _placed(cues: Sequence[Cue], video: VideoInfo, pace: float) -> tuple[Cue, ...]:
    """Cues are timed from the video's start, from its timecode, or from a timeline's first hour."""
    if not cues:
        return ()
    origins = [0.0]
    if video.timecode and video.frame_rate:
        base = Timecode(0, video.frame_rate).base
        hours, minutes, seconds, frames = map(int, re.findall(r"\d+", video.timecode))
        origin = 3600 * hours + 60 * minutes + seconds + frames / base
        # Where both would fit, a silence as long as the timecode is the less likely.
        is_first = cues[0].start >= origin > _TIMELINE_STARTS[0] / 2
        origins.insert(0 if is_first else 1, origin)
    origins += [start for start in _TIMELINE_STARTS if start <= cues[0].start]

    def inside(origin: float) -> tuple[Cue, ...]:
        spans = (((c.start - origin) * pace, (c.end - origin) * pace, c.text) for c in cues)
        return tuple(
            Cue(max(0.0, start), min(end, video.duration), text)
            for start, end, text in spans
            if end > 0 and start < video.duration
        )

    if placed := max(map(inside, origins), key=len):
        return placed
    raise UnreadableError(
        f"its cues begin at {cues[0].start:,.0f} s, and the video ends at {video.duration:,.0f} s"
    )
