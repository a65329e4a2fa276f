"""A tokenizer whose vocabulary stays on the disk.

A multilingual vocabulary takes longer to load than a search takes, and more memory than its model.
A text can only use tokens that occur in it. So the vocabulary and the merges are kept as a sorted,
memory-mapped table of hashes, and each text gets a small byte-pair model of just its substrings.
"""

import json
import threading
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import NDArray
from tokenizers import Tokenizer, models

_LARGE_FROM = 100_000
_OPTIONS = ("unk_token", "fuse_unk", "byte_fallback", "ignore_merges")
_TOKENIZER, _TABLE, _NOTES = "tokenizer.json", "vocabulary.npy", "vocabulary.json"


def save(tokenizer: Tokenizer, folder: Path) -> None:
    definition = json.loads(tokenizer.to_str())
    model = definition["model"]
    is_plain = not (model.get("continuing_subword_prefix") or model.get("end_of_word_suffix"))
    if model["type"] == "BPE" and is_plain and len(model["vocab"]) >= _LARGE_FROM:
        vocabulary, merges = model["vocab"], model["merges"]
        keys = _hashes([*vocabulary, *map("\0".join, merges)])
        values = np.array([*vocabulary.values(), *range(len(merges))], np.uint64)
        np.save(folder / _TABLE, np.stack([keys, values])[:, keys.argsort()].copy(order="C"))
        notes = {name: model[name] for name in _OPTIONS if model.get(name) is not None}
        (folder / _NOTES).write_text(json.dumps(notes | {"longest": max(map(len, vocabulary))}))
        added = (token["content"] for token in definition["added_tokens"])
        model["vocab"] = {token: vocabulary[token] for token in added if token in vocabulary}
        model["merges"] = []
    (folder / _TOKENIZER).write_text(json.dumps(definition))


class SavedTokenizer:
    """Safe to call from many threads."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_str((folder / _TOKENIZER).read_text())
        self._lock, self._is_large = threading.Lock(), (folder / _TABLE).exists()
        if self._is_large:
            self._keys, self._values = np.load(folder / _TABLE, mmap_mode="r")
            self._options = json.loads((folder / _NOTES).read_text())
            self._longest = self._options.pop("longest")

    def encode(self, text: str) -> list[int]:
        with self._lock:
            if self._is_large:
                self._tokenizer.model = self._model_for(text)
            return list(self._tokenizer.encode(text).ids)

    def _model_for(self, text: str) -> models.BPE:
        words = [self._tokenizer.normalizer.normalize_str(text)]
        if splitter := self._tokenizer.pre_tokenizer:
            words = [word for word, _ in splitter.pre_tokenize_str(words[0])]
        parts = {
            word[first:stop]
            for word in words
            for first in range(len(word))
            for stop in range(first + 1, min(len(word), first + self._longest) + 1)
        }
        parts |= {f"<0x{byte:02X}>" for word in words for byte in word.encode()}
        vocabulary = self._found([*parts, self._options.get("unk_token", "")])
        splits = ((token[:at], token[at:]) for token in vocabulary for at in range(1, len(token)))
        pairs = {f"{a}\0{b}": (a, b) for a, b in splits if a in vocabulary and b in vocabulary}
        ranks = self._found(list(pairs))
        merges = [pairs[name] for name in sorted(ranks, key=ranks.__getitem__)]
        return models.BPE(vocabulary, merges, **self._options)

    def _found(self, names: list[str]) -> dict[str, int]:
        keys = _hashes(names)
        rows = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        found = np.flatnonzero(self._keys[rows] == keys)
        return dict(
            zip(map(names.__getitem__, found), self._values[rows[found]].tolist(), strict=True)
        )


def _hashes(names: Iterable[str]) -> NDArray[np.uint64]:
    return np.array([xxhash.xxh3_64_intdigest(name.encode()) for name in names], np.uint64)
