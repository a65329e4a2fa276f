"""Who is calling a tool: what they may see and write, and how their work waits its turn."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import anyio

from vindex.errors import NotFoundError, VindexError
from vindex.library import Library
from vindex.query.filters import OnlyId
from vindex.records import Asset

Result = TypeVar("Result")


@dataclass(frozen=True)
class Caller:
    """The user of `vindex mcp`. The HTTP server has a subclass, which applies its limits."""

    library: Library  # as this caller may see it
    export_folder: Path | None = None  # the only place where files may be written
    is_restricted: bool = False

    def asset(self, asset_id: str) -> Asset:
        """By id only. `Library` would also take a path, which would let callers probe for files."""
        for asset in self.library.assets(within=[OnlyId(asset_id)]):
            if asset.asset_id == asset_id:
                return asset
        raise NotFoundError(f"There is no asset with the id {asset_id!r}. list_assets gives ids.")

    async def searching(self, work: Callable[[], Result]) -> Result:
        """Runs work that needs the models."""
        return await anyio.to_thread.run_sync(work)

    def decoding(self) -> contextlib.AbstractContextManager[None]:
        """Is held while footage is read."""
        return contextlib.nullcontext()

    def explain(self, error: Exception) -> str:
        """What to tell the assistant. An unexpected error is raised again, for the SDK to log."""
        if not isinstance(error, VindexError):
            raise error
        return str(error)
