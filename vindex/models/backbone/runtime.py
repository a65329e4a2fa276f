"""Runs a compiled backbone on the CPU, without torch."""

import html
import itertools
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vindex.models import compiled
from vindex.system.cores import usable_cores
from vindex.vectors.floats import Vectors, unit

if TYPE_CHECKING:
    from vindex.models.backbone.large_vocabulary import SavedTokenizer

TRACED_FILE = "image.torchscript"
_TEXT_BATCH = 16
_TEXT_THREADS = 4  # More do not help: memory bandwidth limits the time of one sentence.


@dataclass(frozen=True)
class Manifest:
    """What a compiled model says about itself."""

    digest: str  # of the weights, so that the same model is recognised under any name
    dimension: int
    width: int
    height: int
    mean: list[float]
    std: list[float]
    context: int  # the most tokens in a sentence
    padding: int  # the padding token's id
    needs_padding: bool


class Backbone:
    """An open_clip model. Each tower loads on first use. Safe to call from many threads."""

    def __init__(self, name: str, models: compiled.ModelFolder) -> None:
        self.name = name
        self.folder = models.downloaded("vindex.models.backbone.compile", name, _stamps(name))
        self.manifest = Manifest(**json.loads((self.folder / "manifest.json").read_bytes()))
        self._models, self._text_calls = models, itertools.count()
        folder = self.folder
        self._tokenizer = compiled.loaded_once(lambda: _open_tokenizer(folder))
        self._token_table = compiled.loaded_once(lambda: np.load(folder / "tokens.npy", "r"))
        self._text_tower = compiled.loaded_once(lambda: _open_text_tower(folder, prepack=True))
        self._image_tower = compiled.loaded_once(
            lambda: compiled.session(folder / "image.onnx", threads=1)
        )

    @property
    def size(self) -> tuple[int, int]:
        return self.manifest.width, self.manifest.height

    def traced_tower(self) -> Path:
        """The image tower for a GPU. A model that was compiled without one is traced now."""
        if (self.folder / TRACED_FILE).exists():
            return self.folder / TRACED_FILE
        compiler, digest = "vindex.models.backbone.compile_gpu", self.manifest.digest.encode()
        notice = f"Preparing {self.name} for the GPU, once."
        return self._models.compiled(compiler, self.name, notice, digest) / TRACED_FILE

    def embed_views(self, views: NDArray[np.uint8]) -> Vectors:
        """Embeds a batch of pictures on one core. To use more cores, call it from more threads."""
        vectors: Vectors = self._image_tower().run(None, {"pixels": views})[0]
        return vectors

    def embed_pictures(self, views: NDArray[np.uint8]) -> Vectors:
        """Embeds any number of pictures, one at a time so that memory stays low."""
        return np.concatenate([self.embed_views(view[None]) for view in views])

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        """A text that is too long for the model is split, and its parts' vectors are averaged."""
        by_length = defaultdict(list)
        for index, text in enumerate(texts):
            for ids in self.tokenize(text):
                by_length[len(ids)].append((index, ids))
        vectors = np.zeros((len(texts), self.manifest.dimension), np.float32)
        for parts in by_length.values():
            for at in range(0, len(parts), _TEXT_BATCH):
                indexes, tokens = zip(*parts[at : at + _TEXT_BATCH], strict=True)
                np.add.at(vectors, list(indexes), self._run_text("sentence", tokens))
        return unit(vectors)

    def embed_words(self, text: str) -> Vectors:
        """A vector for each token; towers that do not expose them give one for the sentence."""
        return np.concatenate([self._run_text("words", [ids])[0] for ids in self.tokenize(text)])

    def tokenize(self, text: str) -> list[list[int]]:
        """The token ids of a text, in halves, quarters and so on until each part fits."""
        if not text.isascii():
            import ftfy  # as open_clip does, for curly quotes, ligatures and accents

            text = ftfy.fix_text(text)
        ids: list[int] = self._tokenizer().encode(html.unescape(text))
        spare = self.manifest.context - len(ids)
        if spare >= 0:
            return [ids + [self.manifest.padding] * spare * self.manifest.needs_padding]
        space = text.find(" ", len(text) // 2, 3 * len(text) // 4)
        middle = space if space > 0 else len(text) // 2
        return self.tokenize(text[:middle]) + self.tokenize(text[middle:])

    def _run_text(self, output: str, tokens: Sequence[list[int]]) -> Vectors:
        # Prepacking the weights halves the time of a call, but takes as long as twenty calls. A
        # command that searches once is faster without it.
        is_first = next(self._text_calls) == 0
        tower = _open_text_tower(self.folder, prepack=False) if is_first else self._text_tower()
        ids = np.array(tokens, np.int64)
        inputs = {"tokens": ids, "rows": self._token_table()[ids].astype(np.float32)}
        used = {value.name: inputs[value.name] for value in tower.get_inputs()}
        result: Vectors = tower.run([output], used)[0]
        return result


def _open_tokenizer(folder: Path) -> "SavedTokenizer":
    from vindex.models.backbone.large_vocabulary import SavedTokenizer

    return SavedTokenizer(folder)


def _open_text_tower(folder: Path, prepack: bool) -> Any:
    return compiled.session(folder / "text.onnx", min(_TEXT_THREADS, usable_cores()), prepack)


def _stamps(name: str) -> bytes:
    """The sizes and times of a local model's files, so that it is compiled again if they change."""
    folder, weights = name.partition("local-dir:")[2], name.partition("/")[2]
    files = sorted(Path(folder).glob("*.*")) if folder else [Path(weights)]
    found = (file.stat() for file in files if file.is_file())
    return " ".join(f"{status.st_size} {status.st_mtime_ns}" for status in found).encode()
