"""What runs on a Dask worker: one `LocalExtractor`, and so one model, for all of its tasks."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import distributed

import vindex
from vindex.errors import UnreadableError, VindexError
from vindex.indexer.embed.extraction import LocalExtractor
from vindex.models.backbone.runtime import Backbone
from vindex.models.compiled import ModelFolder
from vindex.records import Detail, Problem
from vindex.storage.handover import Sealed
from vindex.system.cores import usable_cores


@dataclass(frozen=True)
class Terms:
    """What a worker must share with the writer."""

    version: str
    model: str
    digest: str | None
    detail: Detail
    device: str | None


@dataclass(frozen=True)
class Outcome:
    """An error is returned, not raised, since Dask would log a bad file as a fault of its own."""

    worker: str
    value: Any = None
    warnings: Sequence[Problem] = ()
    error: VindexError | None = None


_lock = threading.Lock()
_extractors: dict[Terms, LocalExtractor] = {}


def work(terms: Terms, step: str, path: Sealed, *arguments: Any) -> Outcome:
    worker = distributed.get_worker()
    try:
        extractor = _extractor(terms, min(worker.state.nthreads, usable_cores()))
        result = getattr(extractor, step)(path.open(), *arguments).result()
        return Outcome(worker.address, result, extractor.warnings)
    except UnreadableError as error:
        return Outcome(worker.address, error=error)
    except VindexError as error:
        return Outcome(
            worker.address,
            error=VindexError(f"The worker at {worker.address} cannot be used. {error}"),
        )


def _extractor(terms: Terms, cores: int) -> LocalExtractor:
    with _lock:
        if terms not in _extractors:
            if terms.version != vindex.__version__:
                raise VindexError(f"It has vindex {vindex.__version__}, not {terms.version}.")
            backbone = Backbone(terms.model, ModelFolder.default())
            if backbone.manifest.digest != terms.digest:
                raise VindexError(f"Its {terms.model} has other weights.")
            _extractors[terms] = LocalExtractor(backbone, terms.detail, terms.device, cores)
        _extractors[terms].wait_until_started()
        return _extractors[terms]
