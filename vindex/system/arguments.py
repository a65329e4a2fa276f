"""Checks what callers pass to `Library`, before anything is changed."""

import json
import math
import os
import re
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from vindex.errors import VindexError
from vindex.storage import urls, web
from vindex.system import extras, limits, names

_CLOCK_TIME = re.compile(r"(?:\d{1,6}:(?:[0-5]?\d:)?[0-5]?\d|\d{1,9})(?:\.\d+)?")
_ROUNDING_SECONDS = 0.051


def wrong(name: str, should: str, value: object) -> VindexError:
    shown = repr(value)
    return VindexError(
        f"{name} must be {should}, not {shown if len(shown) < 80 else shown[:77] + '...'}."
    )


def text(name: str, value: object, longest: int) -> str:
    if not isinstance(value, str):
        raise wrong(name, "text", value)
    if not value.strip():
        raise VindexError(f"{name} is empty.")
    if len(value) > longest:
        raise VindexError(f"{name} has {len(value):,} characters; the limit is {longest:,}.")
    return _encodable(name, value)


def _encodable(name: str, value: str) -> str:
    try:
        if b"\0" not in value.encode(errors="surrogateescape"):
            return value
    except UnicodeError:
        pass
    raise wrong(name, "valid Unicode without NUL", value)


def query(value: object) -> str:
    if isinstance(value, str) and not value.strip():
        raise VindexError(
            'The query is empty. Say what to look for, such as "person opens fridge".'
        )
    return prose("The query", value, limits.QUERY_CHARACTERS)


def prose(label: str, value: object, longest: int) -> str:
    """Text that a person wrote. It may be empty but, unlike a file's name, must be Unicode."""
    if isinstance(value, str) and not value.strip():
        return ""
    words = text(label, value, longest)
    if re.search("[\ud800-\udfff]", words):
        raise wrong(label, "valid Unicode", value)
    return words


def asset_id(value: object) -> str:
    return text("The asset id", value, limits.ASSET_ID_CHARACTERS)


def name(value: object) -> str:
    """An id or a path."""
    return text(
        "An id or a path", os.fspath(value) if isinstance(value, os.PathLike) else value, 32_768
    )


def path(value: object) -> str:
    return os.path.abspath(os.path.expanduser(name(value)))


def location(value: object) -> str:
    """A path or a URL, as the index would store it."""
    return urls.absolute(os.path.expanduser(name(value)))


def footage(value: object) -> str:
    """A path to open, spelt as its disk spells it. Systems compose accents in different ways."""
    urls.refuse_other_schemes(given := name(value))
    if given.lower().startswith("s3://"):
        extras.require("s3", "Reading s3://", "boto3")
    return web.remember(given) if urls.is_url(given) else names.on_disk(path(value))


def several(label: str, values: Any) -> list[Any]:
    if isinstance(values, str | os.PathLike):
        return [values]
    if not isinstance(values, Iterable) or isinstance(values, bytes):
        raise wrong(label, "text, a path or a list of them", values)
    return list(values)


def records(label: str, values: Any) -> list[Any]:
    if isinstance(values, Mapping | str | bytes) or not isinstance(values, Iterable):
        raise wrong(label, "a list of dictionaries", values)
    return list(values)


def number(label: str, value: Any, least: float, most: float = math.inf) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not least <= float(value) <= most:
        raise wrong(
            label,
            f"a number from {least:g} to {most:g}"
            if most < math.inf
            else f"a number of at least {least:g}",
            value,
        )
    return float(value)


def whole(label: str, value: Any, least: int, most: int) -> int:
    if (
        not isinstance(value, Integral)
        or isinstance(value, bool)
        or not least <= int(value) <= most
    ):
        raise wrong(label, f"a whole number from {least} to {most:,}", value)
    return int(value)


def page(k: object, offset: object) -> tuple[int, int]:
    count = whole("k", k, 1, limits.HITS)
    return count, whole("offset", offset, 0, limits.HITS - count)


def flag(label: str, value: object) -> bool:
    if value not in (True, False):
        raise wrong(label, "true or false", value)
    return bool(value)


def mapping(label: str, value: Any) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise wrong(label, "a dictionary", value)
    return value


def metadata(label: str, value: Any) -> dict[str, Any]:
    """JSON of a bounded depth and size. It is walked level by level, since it may hold itself."""
    level: list[Any] = [mapping(label, value)]
    for _ in range(limits.METADATA_DEPTH):
        containers = {id(it): it for it in level if isinstance(it, Mapping | list | tuple)}.values()
        if not all(
            isinstance(key, str) for it in containers if isinstance(it, Mapping) for key in it
        ):
            raise VindexError(f"{label} has a key that is not text.")
        level = [
            child for it in containers for child in (it.values() if isinstance(it, Mapping) else it)
        ]
    if any(isinstance(child, Mapping | list | tuple) for child in level):
        raise VindexError(f"{label} is nested deeper than the limit of {limits.METADATA_DEPTH}.")
    try:
        size = len(json.dumps(dict(value), allow_nan=False, ensure_ascii=False).encode())
    except (TypeError, ValueError) as error:
        raise VindexError(f"{label} must hold only JSON values: {error}.") from None
    if size > limits.METADATA_BYTES:
        raise VindexError(f"{label} takes {size:,} bytes; the limit is {limits.METADATA_BYTES:,}.")
    return dict(value)


def known(given: Iterable[str], valid: Collection[str], noun: str = "option") -> None:
    """Refuses an unknown name. A misspelt filter that was ignored would allow everything."""
    for word in given:
        if word not in valid:
            listing = f"There are: {', '.join(valid)}." if valid else "None is taken here."
            raise VindexError(f"There is no {noun} called {word!s:.80}. {listing}")


def is_clock_time(value: object) -> bool:
    return isinstance(value, str) and bool(_CLOCK_TIME.fullmatch(value))


def time(label: str, value: object, duration: float) -> float:
    """A time in a video: seconds, or text as vindex prints it, such as "1:02.5".

    Printed times are rounded to a tenth of a second, so one may lie just past the video's end.
    """
    if is_clock_time(value):
        parts = reversed(str(value).split(":"))
        value = sum(float(part) * 60**place for place, part in enumerate(parts))
    if isinstance(value, Real) and duration < float(value) <= duration + _ROUNDING_SECONDS:
        return duration
    return number(label, value, 0, duration)


def span(start: object, end: object, duration: float) -> tuple[float, float]:
    first, last = time("start", start, duration), time("end", end, duration)
    if last <= first:
        raise VindexError(
            f"A moment must end after it starts, and this runs from {first:g} to {last:g} s."
        )
    return first, last


def picture(value: object) -> bytes:
    """The bytes of a picture's file, given as bytes or as a path."""
    if not isinstance(value, bytes):
        try:
            with open(path(value), "rb") as file:
                value = file.read(limits.PICTURE_FILE_BYTES + 1)
        except OSError as error:
            raise VindexError(
                f"Cannot read the picture {error.filename}: {error.strerror}."
            ) from None
    if len(value) > limits.PICTURE_FILE_BYTES:
        raise VindexError(f"The picture is over the limit of {limits.PICTURE_FILE_BYTES >> 20} MB.")
    return value
