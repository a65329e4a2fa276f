"""Reads a subtitle file, and times its cues from the start of its video."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

import chardet
import ftfy

from vindex.errors import UnreadableError
from vindex.media.container import formats
from vindex.media.metadata.timecode import Timecode
from vindex.media.text.parse import parse
from vindex.media.types import Cue, VideoInfo
from vindex.system import disk, limits

# The encodings that subtitles are saved in. Allowing others would only invite wrong guesses.
_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp874 cp1250 cp1251 cp1252 cp1253 cp1254 "
    "cp1255 cp1256 cp1257 cp1258 iso8859-2 koi8-r mac-roman cp932 euc-jp cp949 gb18030 big5"
).split()
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_NOT_UTF_8 = re.compile("[\udc80-\udcff]")
_STRAY_SHARE = 0.3  # Text in any other encoding has far more bytes that are not UTF-8.
_PICTURE_MARKS = (b"\x00\x00\x01\xba", b"PG\x00")  # DVD and Blu-ray
_TIMELINE_STARTS = (3600, 36000)  # Editors begin a timeline at 01:00:00:00 or 10:00:00:00.


def read_file(path: str, video: VideoInfo) -> Iterator[tuple[Cue, ...]]:
    """Worker task. Yields the cues of each track in a file. A log of readings has no cues."""
    frame_rate = video.frame_rate or Fraction(25)
    # Neither the bytes nor the text get a name, so that each is freed once it has been used.
    parsed = parse(_text_of(_bytes_of(path)), formats.extension(path), frame_rate)
    for cues in parsed.tracks:
        yield _placed(cues, video, parsed.pace)


def _bytes_of(path: str) -> bytes:
    with disk.open_bytes(path) as file:
        if file.seek(0, io.SEEK_END) > limits.SUBTITLE_FILE_BYTES:
            raise UnreadableError(f"it is over the limit of {limits.SUBTITLE_FILE_BYTES >> 20} MB")
        file.seek(0)
        return file.read()


def _text_of(data: bytes) -> str:
    if data.startswith(_PICTURE_MARKS):
        raise UnreadableError("it holds pictures of subtitles, not text")
    if data[3:6] == b"STL" and data[8:11] == b".01":
        raise UnreadableError("it is EBU STL; convert it to SubRip")
    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if guess is None:
        raise UnreadableError("it is not text")
    # One emoji makes every character of a string take four bytes. So the text is tidied a megabyte
    # at a time, and is never copied whole.
    stream = io.TextIOWrapper(io.BytesIO(data), guess, "replace")
    batches = iter(lambda: stream.readlines(1 << 20), [])
    blocks = ["".join(map(_mended, lines)).replace("\ufeff", "") for lines in batches] or [""]
    blocks[0] = blocks[0].lstrip()
    blocks[-1] = blocks[-1].rstrip()
    text = "".join(blocks)
    if not guess.lower().startswith("utf"):
        _refuse_garbled(data, text)
    return text


def _mended(line: str) -> str:
    """Undoes a wrong decoding that the file was saved with, such as "cafÃ©"."""
    return line if line.isascii() else ftfy.fix_encoding(line)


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
        # If both origins fit, prefer the timecode to an opening silence of half an hour or more.
        is_first = cues[0].start >= origin > _TIMELINE_STARTS[0] / 2
        origins.insert(0 if is_first else 1, origin)
    origins += [start for start in _TIMELINE_STARTS if start <= cues[0].start]

    def inside(origin: float) -> Iterator[Cue]:
        for cue in cues:
            start, end = (cue.start - origin) * pace, (cue.end - origin) * pace
            if end > 0 and start < video.duration:
                moved = Cue(max(0.0, start), min(end, video.duration), cue.text)
                yield cue if moved == cue else moved  # Sharing it saves memory.

    best = max(origins, key=lambda origin: sum(1 for _ in inside(origin)))
    if placed := tuple(inside(best)):
        return placed
    raise UnreadableError(
        f"its cues begin at {cues[0].start:,.0f} s, and the video ends at {video.duration:,.0f} s"
    )
