"""Runs extraction on a Dask cluster. Each of its workers holds one `LocalExtractor`."""

import contextlib
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from vindex import __version__, folders
from vindex.backbone.runtime import Backbone
from vindex.compiled import ModelFolder
from vindex.cores import usable_cores
from vindex.errors import UnreachableError, UnreadableError, VindexError
from vindex.indexer.extraction import LocalExtractor
from vindex.media.records import Segment, Survey
from vindex.store.contents import Piece

_CONNECT_SECONDS = 10
_TASKS_PER_THREAD = 2

_lock = threading.Lock()
_extractors: dict[tuple[str, str | None], tuple[Backbone, LocalExtractor]] = {}  # in each worker


class ClusterExtractor:
    def __init__(self, address: str, backbone: Backbone, device: str | None) -> None:
        try:
            import distributed
        except ImportError:
            raise VindexError(
                "--scheduler needs the cluster extra. In a checkout of vindex: pip install "
                '".[cluster]"'
            ) from None
        self._address = address
        self._terms = (__version__, backbone.name, backbone.manifest.digest, device)
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise VindexError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            self._check_workers()
        except TimeoutError:
            self.close()
            raise VindexError(
                f"The scheduler at {address} has no workers. Start some: dask worker {address}"
            ) from None
        except BaseException:
            self.close()
            raise
        self._threads, self._submitted = 1, 0

    @property
    def capacity(self) -> int:
        return _TASKS_PER_THREAD * self._threads + 1

    def survey(self, path: str) -> "Future[Survey | None]":
        return self._submit(path, "survey")

    def features(self, path: str, segment: Segment) -> "Future[Piece]":
        return self._submit(path, "features", segment)

    def check(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def close(self) -> None:
        with contextlib.suppress(TimeoutError, OSError):
            self._client.close(timeout=1)

    def _check_workers(self) -> None:
        def installed() -> str:  # Nested, so that it travels by value to a worker without vindex.
            try:
                import vindex
            except ImportError:
                return "no vindex"
            return f"vindex {vindex.__version__}"

        for worker, has in self._client.run(installed).items():
            if has != f"vindex {__version__}":
                raise VindexError(
                    f"The worker at {worker} has {has}, and this is vindex {__version__}."
                )

    def _submit(self, path: str, step: str, *arguments: Any) -> "Future[Any]":
        self.check()
        if self._submitted % 64 == 0:  # Workers come and go.
            self._threads = max(1, sum(self._client.nthreads().values()))
        self._submitted += 1
        result: Future[Any] = Future()
        remote = self._client.submit(_work, self._terms, step, path, *arguments, pure=False)
        remote.add_done_callback(lambda done: self._deliver(done, path, result))
        return result

    def _deliver(self, remote: Any, path: str, result: "Future[Any]") -> None:
        import distributed

        try:
            outcome = remote.result()
        except distributed.KilledWorker:
            outcome = UnreadableError("every worker that read it died")
        except Exception as error:
            outcome = (
                self._lost()
                if self._client.status != "running"
                else VindexError(f"The cluster failed: {error!r}")
            )
        finally:
            remote.release()
        if isinstance(outcome, UnreachableError) and os.access(
            path, os.R_OK
        ):  # Only the worker cannot.
            outcome = VindexError(
                f"The worker at {outcome.__notes__[0]} cannot read {path} ({outcome}). Mount the "
                "footage there, at the same path."
            )
        deliver: Callable[[Any], None] = (
            result.set_exception if isinstance(outcome, Exception) else result.set_result
        )
        deliver(outcome)

    def _lost(self) -> VindexError:
        return VindexError(
            f"Lost the scheduler at {self._address}. What was indexed is kept, and the next build "
            "goes on from there."
        )


def _work(terms: tuple[str, str, str, str | None], step: str, path: str, *arguments: Any) -> Any:
    """On a worker. Errors are returned, since Dask would log a bad file as a fault of its own."""
    import distributed

    worker, (version, model, digest, device) = distributed.get_worker(), terms
    try:
        if version != __version__:
            raise VindexError(f"it has vindex {__version__}, not {version}")
        with _lock:
            if (model, device) not in _extractors:
                backbone = Backbone(model, ModelFolder(Path(folders.default_models())))
                _extractors[model, device] = (
                    backbone,
                    LocalExtractor(backbone, device, min(worker.state.nthreads, usable_cores())),
                )
        backbone, extractor = _extractors[model, device]
        if backbone.manifest.digest != digest:
            raise VindexError(f"its {model} has other weights")
        return getattr(extractor, step)(path, *arguments).result()
    except UnreachableError as error:
        error.add_note(worker.address)
        return error
    except UnreadableError as error:
        return error
    except VindexError as error:
        return VindexError(
            f"The worker at {worker.address} cannot be used: {str(error).rstrip('.')}."
        )
