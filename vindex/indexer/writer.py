"""One spell of writing to an index: its models, and the steps that every kind of write shares."""

import dataclasses
import hashlib
import os
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vindex.errors import CancelledError, VindexError
from vindex.indexer.references import reference_for, trained_reference
from vindex.media.video import Footage, Landmarks
from vindex.models.backbone import DEFAULT_MODEL
from vindex.models.backbone.runtime import Backbone
from vindex.models.grounder.reference import Reference
from vindex.models.grounder.runtime import DEFAULT_FOLDER, Grounder, event_dimension, read_weights
from vindex.models.grounder.segmentation import segment
from vindex.models.loaded import Models
from vindex.models.vectors import unit
from vindex.records import Progress
from vindex.store import Snapshot, Transaction, compaction, contents, events, packing, settings
from vindex.store.database import WriteAccess
from vindex.store.packing import Packed
from vindex.store.settings import Settings

DEFAULT_GROUNDER = "default"


@dataclasses.dataclass(frozen=True)
class Observer:
    progress: Callable[[Progress], object] | None = None
    cancelled: Callable[[], bool] | None = None

    @classmethod
    def of(cls, progress: Any, cancel: Any) -> "Observer":
        if not callable(progress or print) or not (cancel is None or hasattr(cancel, "is_set")):
            raise VindexError("progress must be a function, and cancel a threading.Event.")
        return cls(progress, cancel and cancel.is_set)

    def pause(self) -> None:
        if self.cancelled and self.cancelled():
            raise CancelledError(
                "Stopped. What was indexed is kept, and the next build goes on from there."
            )

    def report(self, progress: Progress) -> None:
        if self.progress:
            self.progress(progress)
        self.pause()


def canonical_model(name: str) -> str:
    if name.startswith("local-dir:"):
        return "local-dir:" + os.path.abspath(name.removeprefix("local-dir:"))
    return (
        DEFAULT_MODEL
        if name in (f"{DEFAULT_MODEL}/openai", "ViT-B-32/openai", "ViT-B-32")
        else name
    )


@dataclasses.dataclass(frozen=True)
class Writer:
    access: WriteAccess
    folder: Path
    models: Models
    observer: Observer
    settings: Settings

    @property
    def backbone(self) -> Backbone:
        return self.models.backbone(self.settings.model)

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        return self.access.snapshot()

    def transaction(self) -> AbstractContextManager[Transaction]:
        """Keep it brief: no one else can write until it ends."""
        return self.access.transaction()

    def publish(
        self,
        transaction: Transaction,
        digest: str,
        footage: Footage,
        features: Packed,
        edges: NDArray[np.float64],
        landmarks: Landmarks | None = None,
    ) -> int:
        """Within the caller's transaction, so that a video becomes searchable all at once."""
        content = contents.add(transaction, digest, footage, features, edges, landmarks)
        self.write_events(transaction, content, features)
        return content

    def compact(self, busy: bool = False) -> None:
        def pause() -> None:
            self.observer.report(Progress("optimising"))

        compaction.compact_if_due(
            self.access, self.folder, event_dimension(self.settings.dimension), pause, busy
        )

    def write_events(self, transaction: Transaction, content: int, features: Packed) -> None:
        grounder = self.models.grounder(transaction, self.settings.generation)
        slots, bounds, vectors = [], [0], []
        for batch in segment(
            lambda first, stop: unit(packing.unpack(features[first:stop])), len(features), grounder
        ):
            self.observer.pause()
            slots.append(batch.slots.astype(np.float16))
            bounds += batch.stops
            vectors.append(packing.pack(batch.vectors))
        contents.write_slots(transaction, content, np.concatenate(slots))
        events.write(transaction, content, np.array(bounds), np.concatenate(vectors))


def prepare(
    access: WriteAccess,
    folder: Path,
    models: Models,
    observer: Observer,
    model: str | None,
    grounder: str | None,
) -> Writer:
    """Fix a new index's models, or check an old one's. A new grounder recomputes every event."""
    with access.transaction() as transaction:
        current = settings.find(transaction)
        model = canonical_model(model or (current.model if current else DEFAULT_MODEL))
        if current and current.model != model:
            raise VindexError(
                f"This index was built with {current.model}, not {model}. Use another --index, or "
                "leave out --model."
            )
        if current and not grounder and current.grounder != DEFAULT_GROUNDER:
            return Writer(access, folder, models, observer, current)  # It has its own copy.
        grounder = grounder or DEFAULT_GROUNDER
        source = DEFAULT_FOLDER if grounder == DEFAULT_GROUNDER else Path(grounder)
        weights = read_weights(source)
        digest = hashlib.sha256(weights).hexdigest()
        if current and current.weights == digest:
            return Writer(access, folder, models, observer, current)

        reference = trained_reference(model, source)
        if current is None:
            reference = reference or reference_for(models.backbone(model), models.folder)
        if reference:
            settings.write_blob(transaction, "reference", reference)
        dimension = current.dimension if current else models.backbone(model).manifest.dimension
        current = Settings(model, dimension, grounder, digest, uuid.uuid4().hex)
        settings.write_blob(transaction, "grounder", weights)
        settings.write(transaction, current)
        models.grounder(transaction, current.generation)  # Unusable weights stop here.
        writer = Writer(access, folder, models, observer, current)
        stored = contents.all_ids(transaction)
        for done, content in enumerate(stored):
            observer.report(Progress("optimising", done, len(stored), done / len(stored)))
            writer.write_events(
                transaction, content, contents.read_frames(transaction, content, dimension)[0]
            )
        return writer


def fetch(models: Models, model: str) -> None:
    backbone = models.backbone(canonical_model(model))
    reference = Reference.from_bytes(reference_for(backbone, models.folder))
    Grounder(read_weights(DEFAULT_FOLDER), reference, models.folder)
