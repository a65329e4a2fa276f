"""What a client may ask a job to index."""

import contextlib
import os
from pathlib import Path
from typing import Any, Self

import pydantic
from starlette.exceptions import HTTPException

from vindex.errors import NotFoundError
from vindex.server.http.strict import Strict
from vindex.system import disk, names


class Description(Strict):
    asset_id: str | None = None
    metadata: dict[str, Any] | None = None
    master: str | None = None
    timecode: str | None = None


class JobItem(Description):
    path: str


class JobRequest(Description):
    """Either `items` or a `path`. With asset_id, metadata, master or timecode, that is one file."""

    path: str | None = None
    items: list[JobItem] | None = pydantic.Field(None, min_length=1)
    speech: bool = False
    text: bool = False
    redo: bool = False
    retry_failed: bool = False
    download: bool = False

    @pydantic.model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.path is None) == (self.items is None) or (self.items and self.description()):
            raise ValueError("give either a path, or items that each have their own")
        return self

    def description(self) -> dict[str, Any]:
        return self.model_dump(include=set(Description.model_fields), exclude_none=True)

    def as_items(self) -> list[dict[str, Any]]:
        """What `add_many` would take. Empty for an order to build a path."""
        if description := self.description():
            return [{"path": self.path, **description}]
        return [vars(item) for item in self.items or ()]

    def options(self) -> dict[str, Any]:
        """The keywords for `build`. `add_many` always retries and downloads."""
        return self.model_dump(exclude={"path", "items", *Description.model_fields})


def require_under_roots(path: str, roots: tuple[str, ...]) -> None:
    if not roots:
        raise HTTPException(
            403, "This server indexes nothing. Start it with --root FOLDER to allow that."
        )
    real = None
    with contextlib.suppress(ValueError):  # not a possible path
        real = (
            Path(os.path.realpath(names.on_disk(os.path.normpath(path))))
            if os.path.isabs(path)
            else None
        )
    # `..` after a link leads one way on the disk and another as text, so it is not allowed.
    if (
        not real
        or ".." in Path(path).parts
        or not any(real.is_relative_to(os.path.realpath(root)) for root in roots)
    ):
        raise HTTPException(
            403, f"{path} is not an absolute path under one of these folders: {', '.join(roots)}"
        )


def check(order: JobRequest, roots: tuple[str, ...]) -> None:
    for item in order.items or ():
        require_under_roots(item.path, roots)
    if order.path is not None:
        require_under_roots(order.path, roots)
        # A root that is absent is an unplugged drive, whose assets the job marks offline.
        path = names.on_disk(os.path.normpath(order.path))
        if not (path in roots or disk.exists(path)):
            raise NotFoundError(f"There is no file or folder at {order.path}.")
