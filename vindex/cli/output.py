"""Formats what is printed. Results go to standard output, the rest to standard error."""

import io
import json
import os
import re
import sys
from typing import Any

import click

from vindex.records import to_json

# A file's name may hold terminal escapes, or bytes that are not text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def allow_any_character() -> None:
    """Windows gives a pipe a code page of 256 characters. Any other encoding escapes the rest."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_unset = os.name == "nt" and not os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding="utf-8" if is_unset else None, errors="backslashreplace")


def say(message: str) -> None:
    click.echo(printable(message), err=True)


def print_json(record: Any) -> None:
    click.echo(json.dumps(record, default=to_json))


def short_path(path: str) -> str:
    """Relative where it lies under the working folder."""
    return printable(
        path.removeprefix(os.path.join(os.getcwd(), "")) if os.getcwd() != os.sep else path
    )


def clock(seconds: float) -> str:
    """1:02:03.4, which players take as a start time."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


def length(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
