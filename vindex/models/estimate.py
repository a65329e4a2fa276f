"""A reference for a backbone that has no trained one, from the vocabulary and six photographs."""

import dataclasses
import os
import sys
from pathlib import Path

import numpy as np

from vindex.models import compiled
from vindex.models.backbone.runtime import Backbone
from vindex.models.compiled import ModelFolder
from vindex.models.reference import Calibration, Reference, Texts, language_axes, vocabulary

_FILE = "reference.safetensors"
# What the photographs gave against the training clips, as the mean of the two shipped backbones:
# the spread of footage, and the cut-offs in deviations of the vocabulary's evidence for them.
_FOOTAGE_SPREAD, _WORD_DEVIATIONS, _SENTENCE_DEVIATIONS = 1.37, 2.5, 3.6
_GAIN = 1.1


def reference_for(model: str, digest: str, models: ModelFolder) -> bytes:
    notice = f"Measuring the range of {model}, once."
    source = os.fsencode("\n".join([digest, str(models.path), model]))
    return (models.compiled(__name__, "reference", notice, source) / _FILE).read_bytes()


def estimated(backbone: Backbone) -> Reference:
    from vindex.models.backbone import stills

    pictures = backbone.embed_pictures(stills.views(*backbone.size, crops=8))
    blanks = backbone.embed_pictures(stills.blanks(*backbone.size))
    texts = Texts.of(vocabulary(), backbone.embed_texts)
    rough = Reference.of_footage(
        list(pictures[:, None]), texts.vectors, language_axes(backbone.embed_texts), blanks
    )
    directions = np.stack([query.direction for query in rough.queries(texts)])
    evidence = directions @ rough.standardised(pictures).T
    words, sentences = (evidence[texts.fullness == kind] for kind in (0, 1))
    calibration = Calibration(
        gain=_GAIN,
        word=float(words.mean() + _WORD_DEVIATIONS * words.std()),
        sentence=float(sentences.mean() + _SENTENCE_DEVIATIONS * sentences.std()),
        per_unrelated=-1,  # Six photographs cannot say what is common, so sentences go as words do.
        per_log_deviation=0,
    )
    rough = dataclasses.replace(rough, spread=_FOOTAGE_SPREAD * rough.spread)
    return rough.calibrated(calibration, backbone.embed_texts)


def _write(_: str, folder: Path) -> None:
    _, models, model = os.fsdecode(sys.stdin.buffer.read()).split("\n", 2)
    (folder / _FILE).write_bytes(estimated(Backbone(model, ModelFolder(Path(models)))).to_bytes())


if __name__ == "__main__":
    compiled.run_compiler(_write)
