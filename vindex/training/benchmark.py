"""A benchmark in the community's layout: annotations, and .npz features for videos and queries."""

import functools
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from vindex.eatr.config import ModelConfig
from vindex.eatr.events import pseudo_events
from vindex.eatr.fit import Batch
from vindex.eatr.losses import Targets, stacked
from vindex.eatr.model import Sentence, Video
from vindex.eatr.spans import from_edges
from vindex.errors import VindexError
from vindex.system import limits
from vindex.training.annotations import Annotation
from vindex.training.recipe import Data

VIDEO_KEY, TEXT_KEY = "features", "last_hidden_state"
QUERY_KEY = "query"  # Only `vindex features` writes it.
_SALIENCY_FRAMES = 2


@dataclass(frozen=True)
class _Video:
    features: Tensor  # half precision, to hold a whole benchmark in memory
    rows: int  # before sampling
    events: Tensor


class Benchmark:
    """Everything is read and checked at once, so that no fault appears an hour into training."""

    def __init__(self, rows: Sequence[Annotation], data: Data, model: ModelConfig) -> None:
        self.rows, self._data, self._model = rows, data, model
        read_video = functools.cache(self._read_video)
        self.videos, self._words = [], []
        for row in rows:
            try:
                if row.duration is None:
                    raise VindexError("duration is missing")
                self.videos.append(read_video(row.vid))
                self._words.append(self._read_words(row))
            except VindexError as error:
                raise VindexError(f"{row.place}: {error}.") from None

    def __len__(self) -> int:
        return len(self.rows)

    def inputs(self, indexes: Sequence[int]) -> tuple[Video, Sentence]:
        features, mask = _padded([self.videos[index].features for index in indexes])
        lengths = mask.sum(dim=1, keepdim=True)
        starts = torch.arange(mask.shape[1]) / lengths
        features = torch.cat(
            [features, torch.stack([starts, starts + 1 / lengths], dim=-1)], dim=-1
        )
        sentence = Sentence(*_padded([self._words[index] for index in indexes]))
        return Video(features, starts + 0.5 / lengths, mask), sentence

    def batch(self, indexes: Sequence[int], random: np.random.Generator) -> Batch:
        video, sentence = self.inputs(indexes)
        moments, drawn = [], np.zeros((2, *video.mask.shape), bool)
        for at, index in enumerate(indexes):
            row, length = self.rows[index], len(self.videos[index].features)
            edges = (torch.tensor(row.windows) / (row.duration or 1)).clamp(max=1)
            moments.append(from_edges(edges))
            frame = torch.arange(length)[:, None]
            touched = (frame + 1 > edges[:, 0] * length + 1e-3) & (
                frame < edges[:, 1] * length - 1e-3
            )
            inside = touched.any(dim=1).numpy()
            for side, frames in enumerate((inside, ~inside)):
                chosen = random.permutation(np.flatnonzero(frames))[:_SALIENCY_FRAMES]
                drawn[side, at, chosen] = True
        events = [self.videos[index].events for index in indexes]
        return video, sentence, Targets(stacked(moments), stacked(events), *torch.from_numpy(drawn))

    def _read_video(self, vid: str) -> _Video:
        parts = [_read(Path(folder, f"{vid}.npz"), VIDEO_KEY) for folder in self._data.video]
        rows = min(map(len, parts))
        features = torch.cat([part[:rows] for part in parts], dim=1)
        if features.shape[1] + 2 != self._model.video_dimension:
            raise VindexError(
                f"{vid}.npz in {', '.join(self._data.video)} has {features.shape[1]} dimensions, "
                f"so model.video_dimension must be {features.shape[1] + 2}, "
                f"not {self._model.video_dimension}"
            )
        if rows > (most := self._data.most_frames):
            features = features[((torch.arange(most) + 0.5) * rows / most).long()]
        return _Video(features.half(), rows, pseudo_events(features @ features.T / len(parts)))

    def _read_words(self, row: Annotation) -> Tensor:
        path = Path(self._data.text, f"qid{row.qid}.npz")
        words = _read(path, TEXT_KEY)
        with np.load(path) as arrays:
            if (query := str(arrays.get(QUERY_KEY, row.query))) != row.query:
                raise VindexError(
                    f"{path} is of another query, {query!r}. Run `vindex features` on this file, "
                    "with qids that no other file in that folder uses"
                )
        if words.shape[1] != self._model.text_dimension:
            raise VindexError(
                f"{path} has {words.shape[1]} dimensions, and model.text_dimension is "
                f"{self._model.text_dimension}"
            )
        return words[: self._data.most_words].half()


def _read(path: Path, key: str) -> Tensor:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.getinfo(f"{key}.npy").file_size > limits.FEATURE_FILE_BYTES:
                raise VindexError(
                    f"{path} is over the limit of {limits.FEATURE_FILE_BYTES >> 30} GB"
                )
            values = np.lib.format.read_array(archive.open(f"{key}.npy")).astype(np.float32)
    except FileNotFoundError:
        raise VindexError(f"{path} is missing") from None
    except (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile):
        raise VindexError(
            f"{path} is not an .npz file with an array of numbers called {key}"
        ) from None
    if values.ndim != 2 or not values.size or not np.isfinite(values).all():
        raise VindexError(
            f"{path} must hold a table of finite numbers; its shape is {values.shape}"
        )
    return functional.normalize(torch.from_numpy(values), dim=1)


def _padded(sequences: list[Tensor]) -> tuple[Tensor, Tensor]:
    padded = pad_sequence(sequences, batch_first=True).float()
    return padded, torch.arange(padded.shape[1]) < torch.tensor(
        [[len(sequence)] for sequence in sequences]
    )
