"""When a video was recorded. Camcorders put that among the pictures, and other cameras in tags."""

from __future__ import annotations

import contextlib
import datetime
import re

from vindex.media.container.fields import unescaped
from vindex.media.container.source import Source
from vindex.media.types import recording_time

_TAGS = ("com.apple.quicktime.creationdate", "creation_time", "modification_date", "date")
_OFFSET_TAG = "com.samsung.android.utc_offset"  # such as "+0900"
_UNSET_CLOCKS = ("1904-01-01", "1970-01-01")  # QuickTime's and Unix's
_AVCHD_NOTES = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
_AVCHD_DATE, _AVCHD_TIME = 0x18, 0x19
_DV_DATE, _DV_TIME = 0x62, 0x63
_DV_BLOCK, _DV_NOTE_BLOCKS = 80, (3, 4, 5)
_PACK = 5  # In both formats, a note is a byte that names it and four of data.


def recorded(source: Source, first_picture: bytes) -> datetime.datetime | None:
    """The time of recording, in the camera's time zone if the file names one.

    A camcorder's own note comes before the tags, which may tell when a tape was captured.
    """
    read = {"h264": _in_avchd, "dvvideo": _in_dv}.get(source.stream.codec_context.name)
    if noted := read and _parsed(read(first_picture)):
        return noted
    tagged = [when for text in source.tags(*_TAGS) if (when := _parsed(text))]
    if not tagged:
        return None
    # `creation_time` is always in UTC, but another tag may give the zone.
    offsets = (_parsed(f"2000-01-01T00:00{text}") for text in source.tags(_OFFSET_TAG))
    zoned = next((when for when in (*tagged, *offsets) if when and when.utcoffset()), None)
    return tagged[0].astimezone(zoned.tzinfo) if zoned and tagged[0].tzinfo else tagged[0]


def _parsed(text: str) -> datetime.datetime | None:
    with contextlib.suppress(ValueError, OverflowError):
        standard = re.sub(r"^(\d{4})[:/](\d\d)[:/]", r"\1-\2-", text.strip())
        when = datetime.datetime.fromisoformat(standard)
        is_set = not recording_time(when).startswith(_UNSET_CLOCKS)
        if is_set and datetime.MINYEAR < when.year < datetime.MAXYEAR:
            return when
    return None


def _packs(data: bytes) -> dict[int, bytes]:
    starts = range(0, len(data) - _PACK + 1, _PACK)
    return {data[at]: data[at + 1 : at + _PACK] for at in starts}


def _in_avchd(picture: bytes) -> str:
    """Its digits are binary-coded decimal, so they read as hexadecimal."""
    notes = unescaped(picture.partition(_AVCHD_NOTES)[2][:2048])
    packs = _packs(notes[1 : 1 + _PACK * int.from_bytes(notes[:1])])
    if _AVCHD_DATE not in packs or _AVCHD_TIME not in packs:
        return ""
    zone, digits = packs[_AVCHD_DATE][0], (packs[_AVCHD_DATE][1:] + packs[_AVCHD_TIME]).hex()
    offset = f"{'-' if zone & 0x20 else '+'}{zone >> 1 & 0xF:02}{30 * (zone & 1):02}"
    return f"{digits[:8]}T{digits[8:]}{offset if zone != 0xFF else ''}"


def _in_dv(picture: bytes) -> str:
    blocks = (picture[_DV_BLOCK * number :][3 : _DV_BLOCK - 2] for number in _DV_NOTE_BLOCKS)
    packs = _packs(b"".join(blocks))
    if _DV_DATE not in packs:
        return ""
    _, day, month, year = packs[_DV_DATE]
    _, second, minute, hour = packs.get(_DV_TIME, bytes(4))
    date = [0x19 if year >= 0x70 else 0x20, year, month & 0x1F, day & 0x3F]
    return f"{bytes(date).hex()}T{bytes([hour & 0x3F, minute & 0x7F, second & 0x7F]).hex()}"
