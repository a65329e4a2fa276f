"""The search filters, as a request gives them in its body or in its URL."""

import contextlib
import json
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, cast

import pydantic

from vindex.errors import VindexError
from vindex.query.filters import OnlyId
from vindex.records import Filters
from vindex.server.http.strict import Strict
from vindex.storage import urls

_WITHIN = "Asset ids and absolute paths. An empty list allows nothing."
_WHERE = 'Metadata to match: for each key a value, a list of any, or a range such as {"gte": 4}.'
_EXAMPLES = {"within": ["MAM-17"], "folder": ["/mnt/footage"], "where": {"project": "spring"}}


class _Facts(Strict):
    recorded_from: str | None = None
    """Only videos recorded on or after this date, such as 2024-05-31, by the camera's clock."""
    recorded_before: str | None = None
    """Only videos recorded before this date."""
    min_duration: float | None = None
    """Only videos that last at least this many seconds."""
    max_duration: float | None = None
    """Only videos that last at most this many seconds."""


class InBody(_Facts):
    within: list[str] | None = pydantic.Field(None, description=_WITHIN)
    folder: list[str] | None = pydantic.Field(None, description="Absolute paths of folders.")
    where: dict[str, Any] | None = pydantic.Field(None, description=_WHERE)

    def filters(self) -> Filters:
        return as_filters(vars(self))


class InUrl(_Facts):
    """Lists are JSON here. As repeated keys, an empty list would vanish and allow everything."""

    within: str | None = pydantic.Field(None, description=f"A JSON list. {_WITHIN}")
    folder: str | None = pydantic.Field(None, description="An absolute path, or a JSON list.")
    where: str | None = pydantic.Field(None, description=f"A JSON object. {_WHERE}")

    def filters(self) -> Filters:
        texts = {name: text for name in _EXAMPLES if (text := getattr(self, name)) is not None}
        return as_filters(vars(self) | {name: _parsed(name, text) for name, text in texts.items()})


def as_filters(values: Any) -> Filters:
    """No client knows the server's working folder, so a relative name in `within` is an id."""
    given = {name: values[name] for name in Filters.__annotations__ if values.get(name) is not None}
    if "within" in given:
        given["within"] = [
            OnlyId(name) if isinstance(name, str) and not urls.is_absolute(name) else name
            for name in given["within"]
        ]
    return cast(Filters, given)


def require_exact_paths(given: Mapping[str, Any]) -> None:
    """For a token, which "." or "/teams/.." would give a folder that its maker did not mean."""
    within = [name for name in given.get("within", ()) if not isinstance(name, OnlyId)]
    for path in (*given.get("folder", ()), *within):
        if not urls.is_absolute(path) or ".." in PurePath(path).parts:
            raise ValueError(f"{path!r} must be an absolute path, without '..'")


def _parsed(name: str, text: str) -> Any:
    example = _EXAMPLES[name]
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), type(example)):
            return value
    if name == "folder" and text and not text.startswith("["):
        return [text]
    raise VindexError(f"In a URL, {name} must be JSON, such as {json.dumps(example)}.")
