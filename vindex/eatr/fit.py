"""The training loop. It is seeded by epoch, so a resumed run ends exactly as an unbroken one."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from vindex.eatr.config import LossConfig, Schedule
from vindex.eatr.losses import Targets, overall_loss
from vindex.eatr.model import EaTR, Sentence, Video

Batch = tuple[Video, Sentence, Targets]


class Examples(Protocol):
    def __len__(self) -> int: ...

    def batch(self, indexes: Sequence[int], random: np.random.Generator) -> Batch: ...


def on_device(video: Video, sentence: Sentence, device: torch.device) -> tuple[Video, Sentence]:
    return Video(*(t.to(device) for t in video)), Sentence(*(t.to(device) for t in sentence))


def fit(
    model: EaTR,
    examples: Examples,
    schedule: Schedule,
    losses: LossConfig,
    checkpoint: Path,
    device: torch.device,
) -> Iterator[tuple[int, float]]:
    """Train in place, from `checkpoint` if it exists. Yields each epoch's number and mean loss."""
    model.to(device).train()
    optimizer = torch.optim.AdamW(
        model.parameters(), weight_decay=schedule.weight_decay, fused=True
    )
    done = 0
    if checkpoint.exists():
        saved: dict[str, Any] = torch.load(checkpoint, map_location=device, weights_only=True)
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        done = saved["epochs"]
    steps = math.ceil(len(examples) / schedule.batch)
    rate = _learning_rate(schedule, steps * schedule.epochs)
    for epoch in range(done, schedule.epochs):
        random = np.random.default_rng([schedule.seed, epoch])
        torch.manual_seed(random.integers(2**62))
        order, total = random.permutation(len(examples)).tolist(), 0.0
        for step in range(steps):
            indexes = order[step * schedule.batch : (step + 1) * schedule.batch]
            video, sentence, targets = examples.batch(indexes, random)
            loss = overall_loss(model(*on_device(video, sentence, device)), targets, losses)
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(model.parameters(), schedule.gradient_clip)
            optimizer.param_groups[0]["lr"] = rate(epoch * steps + step)
            optimizer.step()
            total += loss.item()
        draft = checkpoint.with_suffix(".draft")
        torch.save(
            {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "epochs": epoch + 1},
            draft,
        )
        draft.replace(checkpoint)
        yield epoch + 1, total / steps
    model.cpu().eval()


def _learning_rate(schedule: Schedule, steps: int) -> Callable[[int], float]:
    def annealed(step: int) -> float:
        warmth = min(1.0, (step + 1) / (0.04 * steps))
        return schedule.learning_rate * warmth * (1 + math.cos(math.pi * step / steps)) / 2

    return annealed if schedule.anneal else lambda _: schedule.learning_rate
