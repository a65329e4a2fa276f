"""Runs a compiled backbone on the CPU, without torch."""

import html
import itertools
import json
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vindex.models import compiled
from vindex.system.cores import usable_cores
from vindex.vectors.floats import Vectors, unit

_TEXT_BATCH = 16
_TEXT_THREADS = 4  # One sentence is bound by memory, not by cores.


@dataclass(frozen=True)
class Manifest:
    digest: str  # of the weights, by which it is known under any name
    dimension: int
    width: int
    height: int
    mean: list[float]
    std: list[float]
    context: int  # the most tokens in a sentence
    padding: int
    needs_padding: bool


class Backbone:
    """An open_clip model. Each tower loads on first use. Safe to call from many threads."""

    def __init__(self, name: str, models: compiled.ModelFolder) -> None:
        self.name = name
        self.folder = models.downloaded("vindex.models.backbone.compile", name, _stamps(name))
        self.manifest = Manifest(**json.loads((self.folder / "manifest.json").read_bytes()))
        self._lock = threading.Lock()
        self._text_calls = itertools.count()
        self._parts: dict[str, Any] = {}

    @property
    def size(self) -> tuple[int, int]:
        return self.manifest.width, self.manifest.height

    def embed_views(self, views: NDArray[np.uint8]) -> Vectors:
        """On one core. Threads that each run a batch lose no time waiting for one another."""
        vectors: Vectors = self._part("image").run(None, {"pixels": views})[0]
        return vectors

    def embed_pictures(self, views: NDArray[np.uint8]) -> Vectors:
        """Any number, in bounded memory."""
        return np.concatenate([self.embed_views(view[None]) for view in views])

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        """A text that outruns the model's context is read in parts, whose vectors are averaged."""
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
        """The ids of as few parts as fit the context."""
        if not text.isascii():
            import ftfy  # as open_clip does, for curly quotes, ligatures and accents

            text = ftfy.fix_text(text)
        ids: list[int] = self._part("tokenizer").encode(html.unescape(text))
        spare = self.manifest.context - len(ids)
        if spare >= 0:
            return [ids + [self.manifest.padding] * spare * self.manifest.needs_padding]
        space = text.find(" ", len(text) // 2, 3 * len(text) // 4)
        middle = space if space > 0 else len(text) // 2
        return self.tokenize(text[:middle]) + self.tokenize(text[middle:])

    def _run_text(self, output: str, tokens: Sequence[list[int]]) -> Vectors:
        # Repacking the weights halves the time of a call, but costs as much as twenty calls.
        tower = self._part("text" if next(self._text_calls) else "text, as stored")
        ids = np.array(tokens, np.int64)
        inputs = {"tokens": ids, "rows": self._part("tokens")[ids].astype(np.float32)}
        used = {one.name: inputs[one.name] for one in tower.get_inputs()}
        result: Vectors = tower.run([output], used)[0]
        return result

    def _part(self, name: str) -> Any:
        with self._lock:
            if name not in self._parts:
                self._parts[name] = self._load(name)
            return self._parts[name]

    def _load(self, name: str) -> Any:
        if name == "tokenizer":
            from vindex.models.backbone.large_vocabulary import SavedTokenizer

            return SavedTokenizer(self.folder)
        if name == "tokens":
            return np.load(self.folder / "tokens.npy", mmap_mode="r")
        if name == "image":
            return compiled.session(self.folder / "image.onnx", threads=1)
        self._parts.pop("text, as stored", None)
        threads = min(_TEXT_THREADS, usable_cores())
        return compiled.session(self.folder / "text.onnx", threads, prepack=name == "text")


def _stamps(name: str) -> bytes:
    """Of a model's own files, so that it is compiled anew when they change."""
    folder, weights = name.partition("local-dir:")[2], name.partition("/")[2]
    files = sorted(Path(folder).glob("*.*")) if folder else [Path(weights)]
    found = (file.stat() for file in files if file.is_file())
    return " ".join(f"{status.st_size} {status.st_mtime_ns}" for status in found).encode()
