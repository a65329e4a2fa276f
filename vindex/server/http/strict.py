"""Refuses parameters that a route would not read, so that a mistyped filter is not ignored."""

import collections
from typing import Any

import pydantic
from fastapi import Request
from pydantic_core import PydanticCustomError
from starlette.exceptions import HTTPException

from vindex.errors import VindexError
from vindex.system import arguments

UNKNOWN_KEY = "unknown_key"  # a type of validation error, whose message is a whole sentence


class Strict(pydantic.BaseModel, extra="forbid", use_attribute_docstrings=True):
    @pydantic.model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            try:
                arguments.known(given, cls.model_fields, "key")
            except VindexError as error:
                text = str(error).encode(errors="backslashreplace").decode()  # lone surrogates
                # As a validation error, so that in a union pydantic goes on to the next model.
                raise PydanticCustomError(UNKNOWN_KEY, "{text}", {"text": text}) from None
        return given


async def only_known_parameters(request: Request) -> None:
    """Runs for every route, and compares the URL with what the OpenAPI document says it takes."""
    template = request.scope["template"] = request.scope["route"].path_format
    operation = request.app.openapi()["paths"].get(template, {}).get(request.method.lower())
    if operation is None:
        return  # The web page is not in the document.
    valid = [entry["name"] for entry in operation.get("parameters", ()) if entry["in"] == "query"]
    counts = collections.Counter(name for name, _ in request.query_params.multi_items())
    try:
        arguments.known(counts, valid, "URL parameter")
    except VindexError as error:
        raise HTTPException(422, str(error)) from None
    for name in (name for name, count in counts.items() if count > 1):
        raise HTTPException(422, f"{name} is given twice. Give it once; a list is JSON.")
    if request.method in ("GET", "DELETE") and (await request.body()).strip(b"{} \n"):
        raise HTTPException(422, f"{request.method} takes no body. Put the options in the URL.")
