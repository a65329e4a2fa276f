"""The objects that all requests share: the library, the job queue, the limits and the metrics."""

import asyncio
import contextlib
import tempfile
import threading
from pathlib import Path

from vindex.errors import UnavailableError
from vindex.library import Library
from vindex.server.auth.tokens import Tokens
from vindex.server.config import Config
from vindex.server.http.limits import Load
from vindex.server.jobs.queue import Jobs
from vindex.server.telemetry import logs
from vindex.server.telemetry.metrics import Metrics

_EDIT_WAIT_SECONDS = 5.0
_WARMING_WAIT_SECONDS = 5.0


class Service:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.tokens = Tokens(config.token) if config.token else None
        self.library = Library(config.index, wait=_EDIT_WAIT_SECONDS, notify=logs.log.warning)
        self.jobs = Jobs(config)
        self.load = Load(self.jobs.is_running)
        self.metrics = Metrics(self.library, self.jobs, self.load)
        self._scratch = tempfile.TemporaryDirectory(prefix="vindex-")
        self.scratch = Path(self._scratch.name)
        self._warming = threading.Thread(target=self._warm, name="vindex-warm", daemon=True)
        self._trial: asyncio.Task[None] | None = None

    def start(self) -> None:
        self.jobs.start()
        self._warming.start()

    def close(self) -> None:
        self.jobs.stop()
        if self._warming.is_alive():  # A process that ends while a model is loading aborts.
            self._warming.join(self.config.grace)
        self.library.close()
        self._scratch.cleanup()

    async def try_a_search(self) -> None:
        """Raises whatever a visitor's search would. Concurrent callers share one search."""
        if self._trial is None or self._trial.done():
            self._trial = asyncio.create_task(asyncio.to_thread(self._search))
        await asyncio.shield(self._trial)

    def _search(self) -> None:
        self._warming.join(_WARMING_WAIT_SECONDS)
        if self._warming.is_alive():
            raise UnavailableError("The models or the index are still being prepared.")
        self.library.search("a video", k=1)

    def _warm(self) -> None:
        """Load the models before the first visitor has to wait for them."""
        with contextlib.suppress(Exception):  # /api/ready will say what is wrong.
            for text in ("a video", "a picture"):  # The second call loads the faster text tower.
                self.library.search(text, k=1)
