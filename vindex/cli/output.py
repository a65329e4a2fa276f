"""Formats what is printed. Results go to standard output, the rest to standard error."""

import io
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

import click

from vindex.errors import VindexError
from vindex.records import to_json
from vindex.system import atomic
from vindex.system.clock import clock as clock

# A file's name may hold terminal escapes, or bytes that are not text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def allow_any_character() -> None:
    """Printing must never fail on a name.

    On Windows a pipe gets a code page of only 256 characters, so it is switched to UTF-8.
    Characters that an encoding lacks are written as escapes.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_unset = os.name == "nt" and not os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding="utf-8" if is_unset else None, errors="backslashreplace")


def say(message: str) -> None:
    click.echo(printable(message), err=True)


def print_json(record: Any) -> None:
    click.echo(json.dumps(record, default=to_json))


def write_sheet(path: Path, jpeg: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic.replacing(path) as draft:
            draft.write_bytes(jpeg)
    except OSError as error:
        raise VindexError(f"Cannot write {path}: {error.strerror}.") from None


def short_path(path: str) -> str:
    """Relative to the working folder, if it lies under that."""
    return printable(
        path.removeprefix(os.path.join(os.getcwd(), "")) if os.getcwd() != os.sep else path
    )


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
