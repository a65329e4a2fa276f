"""Completes the OpenAPI document that FastAPI writes, so that clients can be generated from it."""

from typing import Any

from fastapi import FastAPI

from vindex.server.http.paths import PROBES

DESCRIPTION = (
    "Search video libraries by sentence. Times are in seconds from a video's first frame. "
    "An unknown parameter is refused, so that a mistyped filter is never ignored."
)
_TOKEN = {
    "type": "http",
    "scheme": "bearer",
    "description": "The main token, or a restricted one. A server without VINDEX_TOKEN needs none.",
}
_PATH_PARAMETERS = {
    "asset_id": "The asset's id, percent-encoded.",
    "collection_id": "The collection's id.",
    "select_id": "The id of a select in that collection.",
    "job_id": "The job's id.",
}


class DocumentedApp(FastAPI):
    def openapi(self) -> dict[str, Any]:
        return self.openapi_schema or _completed(super().openapi())  # FastAPI keeps the result.


def _completed(document: dict[str, Any]) -> dict[str, Any]:
    document["components"]["securitySchemes"] = {"token": _TOKEN}
    document["security"] = [{"token": []}, {}]
    for path, operations in document["paths"].items():
        for operation in operations.values():
            if path in PROBES:
                operation["security"] = []
            for parameter in operation.get("parameters", ()):
                if parameter["in"] == "path":
                    parameter["description"] = _PATH_PARAMETERS[parameter["name"]]
    schemas = document["components"]["schemas"]
    # Pydantic does not find the docstrings of the fields that a dataclass inherits.
    schemas["Collection"]["properties"] |= schemas["CollectionSummary"]["properties"]
    return document
