"""The training loop. It is seeded by step, so a resumed run ends exactly as an unbroken one."""

import itertools
import math
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from vindex.eatr.config import LossConfig, Schedule
from vindex.eatr.losses import Targets, named_losses
from vindex.eatr.model import EaTR, Sentence, Video
from vindex.errors import VindexError
from vindex.system import atomic

Batch = tuple[Video, Sentence, Targets]


class Examples(Protocol):
    def __len__(self) -> int: ...

    def batch(self, indexes: Sequence[int], random: np.random.Generator) -> Batch: ...


class _Batches(Dataset[Batch]):
    """By step, counted over the whole run. Any process may make any of them."""

    def __init__(self, examples: Examples, schedule: Schedule) -> None:
        self._examples, self._schedule = examples, schedule
        self.per_epoch = math.ceil(len(examples) / schedule.batch)

    def __getitem__(self, index: int) -> Batch:
        (epoch, step), seed = divmod(index, self.per_epoch), self._schedule.seed
        order = np.random.default_rng([seed, epoch]).permutation(len(self._examples))
        indexes = order[step * self._schedule.batch :][: self._schedule.batch].tolist()
        return self._examples.batch(indexes, np.random.default_rng([seed, epoch, step + 1]))


def on_device(video: Video, sentence: Sentence, device: torch.device) -> tuple[Video, Sentence]:
    moved = Video(*(part.to(device) for part in video if part is not None))
    return moved, Sentence(*(part.to(device) for part in sentence))


def fit(
    model: EaTR,
    examples: Examples,
    schedule: Schedule,
    losses: LossConfig,
    checkpoint: Path,
    device: torch.device,
    workers: int = 0,
) -> Iterator[tuple[int, dict[str, float]]]:
    """Train in place, from `checkpoint` if it exists. Yields each epoch's number and mean losses.

    `workers` processes make the batches, which does not change the result.
    """
    model.to(device).train()
    optimizer = torch.optim.AdamW(
        model.parameters(), weight_decay=schedule.weight_decay, fused=True
    )
    done = 0
    if checkpoint.exists():
        try:
            saved: dict[str, Any] = torch.load(checkpoint, map_location=device, weights_only=True)
            model.load_state_dict(saved["model"])
        except (RuntimeError, EOFError, pickle.UnpicklingError):
            raise VindexError(
                f"{checkpoint} is damaged, or of another model. Delete it to start again."
            ) from None
        optimizer.load_state_dict(saved["optimizer"])
        done = saved["epochs"]
    batches = _Batches(examples, schedule)
    steps = batches.per_epoch
    rate = _learning_rate(schedule, steps * schedule.epochs)
    remaining = range(done * steps, schedule.epochs * steps)
    loader = iter(DataLoader(batches, batch_size=None, sampler=remaining, num_workers=workers))
    for epoch in range(done, schedule.epochs):
        torch.manual_seed(np.random.default_rng([schedule.seed, epoch]).integers(2**62))
        totals = defaultdict[str, float](float)
        for step, (video, sentence, targets) in enumerate(itertools.islice(loader, steps)):
            terms = named_losses(model(*on_device(video, sentence, device)), targets, losses)
            optimizer.zero_grad()
            torch.autograd.backward(torch.stack(list(terms.values())).sum())
            torch.nn.utils.clip_grad_norm_(model.parameters(), schedule.gradient_clip)
            optimizer.param_groups[0]["lr"] = rate(epoch * steps + step)
            optimizer.step()
            for name, loss in terms.items():
                totals[name] += loss.item() / steps
        with atomic.replacing(checkpoint) as draft:
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save(state | {"epochs": epoch + 1}, draft)
        yield epoch + 1, dict(totals)
    model.cpu().eval()


def _learning_rate(schedule: Schedule, steps: int) -> Callable[[int], float]:
    def annealed(step: int) -> float:
        warmth = min(1.0, (step + 1) / (0.04 * steps))
        return schedule.learning_rate * warmth * (1 + math.cos(math.pi * step / steps)) / 2

    return annealed if schedule.anneal else lambda _: schedule.learning_rate
