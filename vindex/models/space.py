"""A space with its models loaded: it embeds queries, and turns a video's frames into events."""

import dataclasses
import functools
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from vindex.errors import UnavailableError
from vindex.models import pooling
from vindex.models.backbone.runtime import Backbone
from vindex.models.change import text_queries
from vindex.models.compiled import ModelFolder
from vindex.models.grounder.runtime import Grounder
from vindex.models.grounder.segmentation import segment
from vindex.models.recent_texts import RecentTexts
from vindex.models.reference import Query, Reference
from vindex.store import Snapshot
from vindex.store.vectors import spaces
from vindex.store.vectors.spaces import StoredSpace
from vindex.system.cores import one_blas_thread
from vindex.vectors.floats import unit
from vindex.vectors.frames import Frames

_KEPT = 2  # of each kind of model: an upgrade works with two spaces
_FRAMES_AT_ONCE = 4096

Model = TypeVar("Model")


@dataclass(frozen=True)
class Analysis:
    """All that a space stores of a video."""

    frames: Frames
    slots: NDArray[np.float16]
    event_bounds: NDArray[np.int64]
    event_vectors: NDArray[np.int8]


@dataclass(frozen=True)
class Space:
    """Everything that gives stored numbers their meaning."""

    stored: StoredSpace
    reference: Reference
    grounder: Grounder
    models: "Models"

    @functools.cached_property
    def backbone(self) -> Backbone:
        """Loaded only when it is needed."""
        wanted = self.stored.definition
        backbone = self.models.backbone(wanted.model, wanted.backbone)
        if backbone.manifest.digest != wanted.backbone:
            raise UnavailableError(
                f"The weights of {wanted.model} are not those that this index was built with. Put "
                f"them back, or move to the new ones: vindex upgrade --model {wanted.model}"
            )
        return backbone

    def embed_texts(self, texts: Sequence[str]) -> list[Query]:
        embed = self.models.recent_texts.embedder(self.backbone)
        return text_queries(texts, self.reference, embed)

    @one_blas_thread()
    def analyse(
        self, frames: Frames, check_cancelled: Callable[[], None] = lambda: None
    ) -> Analysis:
        """`frames` may have any scale. They come back standardised."""
        reference, features = self.reference, frames.features.copy()
        for first in range(0, len(features), _FRAMES_AT_ONCE):
            part = features[first : first + _FRAMES_AT_ONCE]
            values = part["values"].astype(np.float32)
            lengths = np.linalg.norm(reference.standardised(unit(values)), axis=1)
            part["scale"] = lengths / np.linalg.norm(values, axis=1)
        frames = dataclasses.replace(frames, features=features)
        found = segment(frames, self.grounder, reference, check_cancelled)
        looks, biases = pooling.pool(features, found.bounds, reference)
        changes = pooling.pool_changes(frames, found.bounds, reference)
        dimension = self.stored.event_dimension
        vectors = pooling.event_vectors(looks, changes, biases, reference, dimension)
        return Analysis(frames, found.slots, found.bounds, vectors)


class Models:
    """Loads each model once. Safe to call from many threads."""

    def __init__(self, folder: ModelFolder) -> None:
        self.folder = folder
        self.recent_texts = RecentTexts()
        self._lock = threading.RLock()
        self._backbones: dict[str, Backbone] = {}
        self._readers: dict[tuple[str, str], tuple[Reference, Grounder]] = {}

    def space(self, snapshot: Snapshot, stored: StoredSpace) -> Space:
        def load() -> tuple[Reference, Grounder]:
            reference, weights = spaces.read_models(snapshot, stored)
            return Reference.from_bytes(reference), Grounder(weights, self.folder)

        key = stored.definition.reference, stored.definition.grounder
        return Space(stored, *self._kept(self._readers, key, load), self)

    def backbone(self, name: str, digest: str | None = None) -> Backbone:
        """A backbone that is already loaded serves if it has this digest, whatever its name."""
        with self._lock:
            if digest in self._backbones:
                return self._backbones[str(digest)]
            found = Backbone(name, self.folder)
            return self._kept(self._backbones, found.manifest.digest, lambda: found)

    def _kept(self, kept: dict[Any, Model], key: object, load: Callable[[], Model]) -> Model:
        with self._lock:
            if key not in kept:
                kept[key] = load()
            if len(kept) > _KEPT:
                del kept[next(iter(kept))]
            return kept[key]
