"""The default grounder's training data: captioned clips, and the videos simulated from them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vindex.eatr.fit import Batch
from vindex.errors import VindexError
from vindex.library import Library
from vindex.models.backbone import CLIP_MODEL, DEFAULT_MODEL, stills
from vindex.models.backbone.runtime import Backbone
from vindex.models.compiled import ModelFolder
from vindex.models.grounder.segmentation import likely_cuts, steps_between
from vindex.models.reference import Embed, Reference, Texts, language_axes, vocabulary
from vindex.system import json_lines
from vindex.training.calibration import calibrate
from vindex.training.indexed import IndexReader
from vindex.training.recipe import Data
from vindex.training.simulate import Asked, Simulator
from vindex.training.timelines import Clip
from vindex.training.windows import to_batch
from vindex.vectors import packing
from vindex.vectors.floats import Vectors, unit

_LEAST_CLIPS = 20
_WORD_SHARE = 0.25  # of a clip's captions must use a word, for the clip to show it
_SMALL_WORDS = set(
    "a an the is are in on of and to about with at her his for into how while up down other it "
    "from some out through s off being someone".split()
)


@dataclass(frozen=True)
class Prepared:
    """The clips as one backbone sees them."""

    backbone: Backbone
    reference: Reference
    simulator: Simulator


def prepare_all(
    data: Data, output: Path, device: str | None, seed: int, say: Callable[[str], None]
) -> list[Prepared]:
    """For `data.model`, or else for the default model from videos and CLIP from features."""
    folder, models = Path(data.clips), ModelFolder.default(say)
    captions = _read_captions(folder / "captions.jsonl")
    sources = {"videos": data.model or DEFAULT_MODEL, "features": data.model or CLIP_MODEL}
    kinds = [kind for kind in sources if (folder / kind).is_dir()][: 1 if data.model else None]
    if not kinds:
        raise VindexError(f"{folder} must hold the clips in a folder called videos or features.")
    prepared = []
    for kind in kinds:
        backbone = Backbone(sources[kind], models)
        say(f"Reading {len(captions):,} clips and their captions with {backbone.name}.")
        if kind == "videos":
            clips = _from_videos(folder / kind, captions, backbone, output / "index", device, say)
        else:
            clips = _from_features(folder / kind, captions, backbone.manifest.dimension)
        blanks = backbone.embed_pictures(stills.blanks(*backbone.size))
        texts, embed = list(captions.values()), backbone.embed_texts
        simulator, reference = prepare(clips, texts, embed, blanks, kind == "videos", seed)
        prepared.append(Prepared(backbone, reference, simulator))
    return prepared


def _read_captions(path: Path) -> dict[str, list[str]]:
    captions = {}
    for place, row in json_lines.read(path):
        texts = row.get("captions")
        if "video" not in row or not isinstance(texts, list) or set(map(type, texts)) != {str}:
            raise VindexError(f'{place}: expected "video", and "captions" with a list of text.')
        captions[str(row["video"])] = [text.strip() for text in texts]
    if len(captions) < _LEAST_CLIPS:
        raise VindexError(f"{path} has {len(captions)} clips; at least {_LEAST_CLIPS} are needed.")
    return captions


def _from_videos(
    folder: Path,
    names: Iterable[str],
    backbone: Backbone,
    index: Path,
    device: str | None,
    say: Callable[[str], None],
) -> list[Clip]:
    """Through an ordinary index, so that they have the indexer's own cuts and sampling."""
    with Library(index, notify=say) as library:
        library.build(folder, model=backbone.name, device=device)
    with IndexReader.open(index, say) as reader:
        found = enumerate(map(reader.frames, names))
        return [Clip(at, unit(packing.unpack(video.features)), video.cuts) for at, video in found]


def _from_features(folder: Path, names: Iterable[str], dimension: int) -> list[Clip]:
    found = []
    for path in (folder / f"{name}.npy" for name in names):
        try:
            found.append(unit(np.load(path).astype(np.float32)))
        except (OSError, ValueError) as error:
            raise VindexError(f"Cannot read {path}: {error}.") from None
        if found[-1].shape[1:] != (dimension,) or len(found[-1]) < 2:
            raise VindexError(f"{path} must be shaped (frames, {dimension}).")
    spread = float(np.concatenate(found).var(axis=0).sum())
    cuts = (likely_cuts(steps_between(packing.pack(frames), spread)) for frames in found)
    return [Clip(at, *fields) for at, fields in enumerate(zip(found, cuts, strict=True))]


def prepare(
    clips: Sequence[Clip],
    captions: Sequence[Sequence[str]],
    embed: Embed,
    blanks: Vectors,
    indexed: bool,
    seed: int,
) -> tuple[Simulator, Reference]:
    """For one backbone. Its reference is of these clips, and calibrated on them."""
    shown, unsure = _queries(captions)
    texts = Texts.of(list(shown), embed)

    def asked(reference: Reference) -> list[Asked]:
        pairs = zip(reference.queries(texts), shown.items(), strict=True)
        return [
            Asked(query, frozenset(own), frozenset(unsure[text])) for query, (text, own) in pairs
        ]

    shots = [
        shot for clip in clips for shot in np.split(clip.frames, clip.cuts[:-1].nonzero()[0] + 1)
    ]
    rough = Reference.of_footage(
        shots, Texts.of(vocabulary(), embed).vectors, language_axes(embed), blanks
    )
    reference = rough.calibrated(calibrate(clips, asked(rough), rough, seed), embed)
    return Simulator(clips, asked(reference), reference, indexed), reference


def _queries(captions: Sequence[Sequence[str]]) -> tuple[dict[str, set[int]], dict[str, set[int]]]:
    """The clips that each caption or word fits, and those that it may."""
    shown, unsure = defaultdict[str, set[int]](set), defaultdict[str, set[int]](set)
    for clip, texts in enumerate(captions):
        for text in texts:
            shown[text].add(clip)
        words = (dict.fromkeys(re.findall(r"[^\W\d]+", text.lower())) for text in texts)
        for word, count in Counter(word for own in words for word in own).items():
            if word not in _SMALL_WORDS:
                (shown if count >= _WORD_SHARE * len(texts) else unsure)[word].add(clip)
    return shown, unsure


@dataclass(frozen=True)
class SimulatedWindows:
    simulators: Sequence[Simulator]  # one for each backbone
    per_epoch: int

    def __len__(self) -> int:
        return self.per_epoch

    def batch(self, indexes: Sequence[int], random: np.random.Generator) -> Batch:
        chosen = (self.simulators[index % len(self.simulators)] for index in indexes)
        return to_batch([simulator.window(random) for simulator in chosen])
