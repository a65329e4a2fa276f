"""The default grounder's training data: captioned clips, and the videos simulated from them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vindex.eatr.fit import Batch
from vindex.errors import VindexError
from vindex.models.backbone.runtime import Backbone
from vindex.models.grounder.reference import Reference, generic_sentences
from vindex.models.vectors import unit
from vindex.system import json_lines
from vindex.training.adapter import fit_correction
from vindex.training.simulate import Clip, Simulator
from vindex.training.windows import to_batch

_WINDOWS_PER_EPOCH = 8_000
_LEAST_CLIPS = 20


class SimulatedWindows:
    def __init__(self, folder: Path, backbone: Backbone) -> None:
        clips = read_clips(folder, backbone)
        sentences = backbone.embed_texts(generic_sentences())

        def reference(among: Sequence[Clip]) -> Reference:
            plain = Reference.of_footage(np.concatenate([clip.frames for clip in among]), sentences)
            return plain.corrected(fit_correction(among, plain, sentences), sentences)

        self.reference = reference(clips)
        # Users' footage is never in the reference, so each half is measured against the other.
        self.simulators = [
            Simulator(clips[half::2], reference(clips[1 - half :: 2])) for half in (0, 1)
        ]

    def __len__(self) -> int:
        return _WINDOWS_PER_EPOCH

    def batch(self, indexes: Sequence[int], random: np.random.Generator) -> Batch:
        return to_batch([self.simulators[index % 2].window(random) for index in indexes])


def read_clips(folder: Path, backbone: Backbone) -> list[Clip]:
    found, captions = [], list[str]()
    for place, row in json_lines.read(folder / "captions.jsonl"):
        try:
            frames = unit(np.load(folder / "features" / f"{row['video']}.npy").astype(np.float32))
            texts = [text.strip() for text in row["captions"]]
        except (KeyError, OSError, ValueError, TypeError, AttributeError) as error:
            raise VindexError(
                f'{place}: expected "video", with its features, and "captions" ({error!r}).'
            ) from None
        if frames.shape[1:] != (backbone.manifest.dimension,) or len(frames) < 2 or not texts:
            raise VindexError(
                f"{place}: expected captions, and features shaped (frames, "
                f"{backbone.manifest.dimension})."
            )
        found.append((frames, slice(len(captions), len(captions) + len(texts))))
        captions += texts
    if len(found) < _LEAST_CLIPS:
        raise VindexError(
            f"{folder} has {len(found)} clips, and at least {_LEAST_CLIPS} are needed."
        )
    vectors = backbone.embed_texts(captions)
    return [Clip(frames, vectors[own]) for frames, own in found]
