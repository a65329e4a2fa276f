"""Where an index's reference statistics come from."""

import os
import sys
from pathlib import Path

import numpy as np

from vindex.models import compiled
from vindex.models.backbone import DEFAULT_MODEL
from vindex.models.backbone.runtime import Backbone
from vindex.models.compiled import ModelFolder
from vindex.models.grounder.reference import Reference, generic_sentences
from vindex.models.grounder.runtime import DEFAULT_FOLDER, REFERENCE_FILE, weights_file


def trained_reference(model: str, grounder: Path) -> bytes | None:
    """The one that a grounder was trained with, which is of the default backbone."""
    file = weights_file(grounder).with_name(REFERENCE_FILE)
    return file.read_bytes() if model == DEFAULT_MODEL and file.is_file() else None


def reference_for(backbone: Backbone, models: ModelFolder) -> bytes:
    if shipped := trained_reference(backbone.name, DEFAULT_FOLDER):
        return shipped
    notice = f"Measuring the range of {backbone.name}, once."
    folder = models.compiled(__name__, "reference", notice, os.fsencode(backbone.name))
    return (folder / REFERENCE_FILE).read_bytes()


def _estimate(_: str, folder: Path) -> None:
    from vindex.models.backbone import stills

    backbone = Backbone(os.fsdecode(sys.stdin.buffer.read()), ModelFolder(folder.parents[1]))
    views = stills.views(*backbone.size, crops=8)
    pictures = np.concatenate([backbone.embed_views(view[None]) for view in views])
    reference = Reference.of_stills(pictures, backbone.embed_texts(generic_sentences()))
    (folder / REFERENCE_FILE).write_bytes(reference.to_bytes())


if __name__ == "__main__":
    compiled.run_compiler(_estimate)
