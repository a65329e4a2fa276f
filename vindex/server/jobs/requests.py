"""What a client may ask a job to index."""

import contextlib
import os
from pathlib import Path
from typing import Any, Self

import pydantic
from starlette.exceptions import HTTPException

from vindex.errors import NotFoundError
from vindex.indexer.options import options_of
from vindex.server.http.strict import Strict
from vindex.storage import urls, web
from vindex.system import disk, names


class Description(Strict):
    asset_id: str | None = None
    """Your own id for the file. By default, vindex makes one."""
    metadata: dict[str, Any] | None = None
    """Any JSON about the asset. The filter `where` tests it."""
    master: str | None = None
    """The original that hits and timelines name, if the file is a proxy."""
    timecode: str | None = None
    """The source timecode of the first frame, in place of the file's own."""


class JobItem(Description):
    path: str
    """A file or URL under one of the server's roots."""


class JobRequest(Description):
    """Either `items` or a `path`. With asset_id, metadata, master or timecode, that is one file."""

    path: str | None = None
    """A file, folder or URL under one of the server's roots."""
    items: list[JobItem] | None = pydantic.Field(None, min_length=1)
    """Files that each have their own id and metadata."""
    speech: bool = False
    """Transcribe the videos that have no subtitles."""
    text: bool = False
    """Read the text in the picture."""
    redo: bool = False
    """With `speech` or `text`: replace the words that earlier builds recognised."""
    retry_failed: bool = False
    """Try again the files that failed before and have not changed."""
    download: bool = False
    """Also index online-only files, which makes their cloud drive download them."""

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
    if urls.is_url(path):
        is_inside = any(urls.is_under(urls.public(path), root) for root in roots)
    else:
        is_inside = _is_in_a_folder(path, [root for root in roots if not urls.is_url(root)])
    if not is_inside:
        raise HTTPException(
            403,
            f"{urls.shown(path)} is not an absolute path under one of these folders: "
            f"{', '.join(roots)}",
        )


def _is_in_a_folder(path: str, folders: list[str]) -> bool:
    real = None
    with contextlib.suppress(ValueError):  # not a possible path
        real = (
            Path(os.path.realpath(names.on_disk(os.path.normpath(path))))
            if os.path.isabs(path)
            else None
        )
    # `..` after a link leads one way on the disk and another as text, so it is not allowed.
    return (
        real is not None
        and ".." not in Path(path).parts
        and any(real.is_relative_to(os.path.realpath(folder)) for folder in folders)
    )


def hide_secrets(order: JobRequest) -> None:
    """A job is stored, listed and sent to the webhook, so its signatures stay in memory instead."""
    parts: list[JobRequest | JobItem] = [order, *(order.items or ())]
    for part in parts:
        if part.path:
            part.path = web.remember(part.path)
        part.master = part.master and urls.public(part.master)


def check(order: JobRequest, roots: tuple[str, ...]) -> None:
    options_of(order.options())  # It refuses `redo` alone, and what needs a missing extra.
    for item in order.items or ():
        require_under_roots(item.path, roots)
    if order.path is not None:
        require_under_roots(order.path, roots)
        # A root that is absent is an unplugged drive, whose assets the job marks offline.
        path = names.on_disk(os.path.normpath(order.path))
        # A store may be slow to answer, so a URL is left for the job to look at.
        if not (path in roots or urls.is_url(order.path) or disk.exists(path)):
            raise NotFoundError(f"There is no file or folder at {order.path}.")
