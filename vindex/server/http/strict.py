"""Refuses parameters that a route would not read, so that a mistyped filter is not ignored."""

import collections
from collections.abc import Collection, Iterable
from typing import Any

import pydantic
from fastapi import Request
from starlette.exceptions import HTTPException

from vindex.errors import VindexError
from vindex.system import arguments


class Strict(pydantic.BaseModel, extra="forbid"):
    @pydantic.model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            _require_known(given, cls.model_fields, "key")
        return given


async def only_known_parameters(request: Request) -> None:
    """Runs for every route, and compares the URL with what the OpenAPI document says it takes."""
    template = request.scope["template"] = request.scope["route"].path_format
    operation = request.app.openapi()["paths"].get(template, {}).get(request.method.lower())
    if operation is None:
        return  # The web page is not in the document.
    valid = [entry["name"] for entry in operation.get("parameters", ()) if entry["in"] == "query"]
    counts = collections.Counter(name for name, _ in request.query_params.multi_items())
    _require_known(counts, valid, "URL parameter")
    for name in (name for name, count in counts.items() if count > 1):
        raise HTTPException(422, f"{name} is given twice. Give it once; a list is JSON.")
    if request.method in ("GET", "DELETE") and (await request.body()).strip(b"{} \n"):
        raise HTTPException(422, f"{request.method} takes no body. Put the options in the URL.")


def _require_known(given: Iterable[str], valid: Collection[str], noun: str) -> None:
    try:
        arguments.known(given, valid, noun)
    except VindexError as error:
        raise HTTPException(422, str(error)) from None
