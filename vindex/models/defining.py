"""Chooses the models of a new space: those asked for, else the index's own, else the defaults."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from vindex.models import estimate
from vindex.models.grounder import WINDOW_FRAMES, files
from vindex.models.grounder.runtime import Grounder
from vindex.models.reference import RANK, Reference
from vindex.models.space import Models
from vindex.records import Detail
from vindex.store.vectors.spaces import Definition

DEFAULT_GROUNDER = "default"


@dataclass(frozen=True)
class Choice:
    """What a caller asked for. None leaves a thing as it is."""

    model: str | None = None
    grounder: str | None = None  # a folder, or DEFAULT_GROUNDER
    detail: Detail | None = None


@dataclass(frozen=True)
class Plan:
    """A space that is not stored yet."""

    definition: Definition
    reference: bytes
    grounder: bytes

    def prepare(self, models: Models) -> None:
        """Compiles what it needs. Unusable weights stop here."""
        Reference.from_bytes(self.reference)
        Grounder(self.grounder, models.folder)


def define(models: Models, choice: Choice, current: Plan | None, default_model: str) -> Plan:
    was = current and current.definition
    name = choice.grounder or (was.grounder_name if was else DEFAULT_GROUNDER)
    source = files.DEFAULT_FOLDER if name == DEFAULT_GROUNDER else Path(name)
    is_own_copy = name != DEFAULT_GROUNDER and not choice.grounder
    weights = current.grounder if current and is_own_copy else files.read_weights(source)

    if was and was.backbone and not choice.model:  # Nothing need be loaded.
        model, digest, dimension = was.model, was.backbone, was.dimension
    else:
        usual = default_model if name == DEFAULT_GROUNDER else files.trained_on(weights)
        model = _anchored(choice.model or (was.model if was else usual))
        manifest = models.backbone(model).manifest
        digest, dimension = manifest.digest, manifest.dimension

    # The grounder's own reference, else the one that ships, else the index's, else an estimate.
    kept = current.reference if current and was and was.backbone == digest else None
    folders = [] if is_own_copy and kept else [source, files.DEFAULT_FOLDER][is_own_copy:]
    trained = (files.reference_file(folder, digest) for folder in folders)
    reference = next((file.read_bytes() for file in trained if file.is_file()), kept)
    reference = reference or estimate.reference_for(model, digest, models.folder)

    is_same_backbone = was and was.backbone in (None, digest) and (was.backbone or not choice.model)
    detail = choice.detail or (was.detail if was and is_same_backbone else "adaptive")
    of_reference, of_weights = (hashlib.sha256(data).hexdigest() for data in (reference, weights))
    changes = min(dimension, RANK)
    definition = Definition(
        model, digest, dimension, detail, WINDOW_FRAMES, of_reference, of_weights, name, changes
    )
    return Plan(definition, reference, weights)


def _anchored(name: str) -> str:
    """So that it means the same from any working folder."""
    scheme, _, folder = name.partition(":")
    return f"{scheme}:{os.path.abspath(folder)}" if scheme == "local-dir" else name
