"""Reads files that hold one JSON object a line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vindex.errors import VindexError


def read(path: str | Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object, after where it stands, as "FILE, line N", for the caller's own errors.

    The path "-" is standard input.
    """
    is_piped = path == "-"
    source, path = (0, "Standard input") if is_piped else (path, path)
    try:
        with open(source, encoding="utf-8-sig", closefd=not is_piped) as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    yield (place := f"{path}, line {number}"), _parse(place, line)
    except UnicodeDecodeError:
        raise VindexError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise VindexError(f"Cannot read {path}: {error.strerror}.") from None


def _parse(place: str, line: str) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise VindexError(
            f"{place}: this is not JSON ({getattr(error, 'msg', error)}). Give one object a line."
        ) from None
    if not isinstance(row, dict):
        raise VindexError(f"{place}: expected a JSON object, in braces. Give one object a line.")
    return row
