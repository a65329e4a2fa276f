"""What the routes share."""

import contextlib
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request
from starlette.exceptions import HTTPException

from vindex.errors import NotFoundError
from vindex.library import Library
from vindex.records import Asset
from vindex.server.config import Config
from vindex.server.jobs import Jobs

_EDIT_WAIT_SECONDS = 3.0
_TRANSCODES, _TRANSCODE_WAIT_SECONDS = 2, 5.0


class Service:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.library = Library(config.index)
        # A job waits its turn to write, but a client that changes one asset wants an answer now.
        self.editor = Library(config.index, wait=_EDIT_WAIT_SECONDS)
        self.jobs = Jobs(self.library, config.roots)
        self._scratch = tempfile.TemporaryDirectory(prefix="vindex-")
        self.scratch = Path(self._scratch.name)
        self._transcodes = threading.Semaphore(_TRANSCODES)
        self.jobs.start()

    def close(self) -> None:
        self.jobs.stop()
        self.library.close()
        self.editor.close()
        self._scratch.cleanup()

    def asset(self, asset_id: str) -> Asset:
        """By id alone. `Library` would also take a path, which clients have no business probing."""
        with contextlib.suppress(NotFoundError):
            if (asset := self.library.asset(asset_id)).asset_id == asset_id:
                return asset
        raise NotFoundError(f"The index has no asset {asset_id!r}.")

    @contextlib.contextmanager
    def transcoding(self) -> Iterator[None]:
        if not self._transcodes.acquire(timeout=_TRANSCODE_WAIT_SECONDS):
            raise HTTPException(
                429, f"{_TRANSCODES} videos are being converted already.", {"Retry-After": "5"}
            )
        try:
            yield
        finally:
            self._transcodes.release()


async def _service(request: Request) -> Service:
    service: Service = request.app.state.shared
    return service


Shared = Annotated[Service, Depends(_service)]
