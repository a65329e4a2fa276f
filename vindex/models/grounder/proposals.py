"""From the decoder's beliefs about a window to separate spans, and the clues to their scores."""

import torch
from torch import Tensor

from vindex.eatr.model import Prediction
from vindex.media.video import WINDOW
from vindex.models.grounder import FULL_LENGTH, LEAST_BELIEF, MOST_OVERLAP

_MOST_PER_WINDOW = 8
_POOLING_TEMPERATURE = _HUB_TEMPERATURE = 0.5


def plainness(centred: Tensor, bank: Tensor, spread: Tensor) -> tuple[Tensor, Tensor]:
    """How well footage fits sentences in general, and how far it lies from the mean of footage."""
    fits = centred @ bank.T / _HUB_TEMPERATURE
    peak = fits.amax(dim=-1, keepdim=True)
    hubness = _HUB_TEMPERATURE * (peak[..., 0] + (fits - peak).exp().mean(dim=-1).log())
    return hubness, ((centred * centred).sum(dim=-1) / spread).sqrt()


class Proposer:
    """Picks the spans of best expected overlap, not the likeliest ones.

    Where edges are vague, those are the spans that are least often wrong.
    """

    def __init__(self) -> None:
        self.first, last = torch.triu_indices(WINDOW, WINDOW)
        self.stop, lengths = last + 1, last + 1 - self.first
        shared = (
            torch.minimum(self.stop, self.stop[:, None])
            - torch.maximum(self.first, self.first[:, None])
        ).clamp(min=0)
        iou = shared / (lengths + lengths[:, None] - shared)
        # Under 0.3 an answer is wrong, and from 0.8 it is right; but exactly right is better still.
        self._worth = 0.75 * ((iou - 0.3) / 0.5).clamp(0, 1) + 0.25 * iou**4
        self._apart = shared <= MOST_OVERLAP * torch.minimum(lengths, lengths[:, None])
        frame = torch.arange(WINDOW)
        self.inside = ((frame >= self.first[:, None]) & (frame < self.stop[:, None])).float()
        self._ends_at = (frame[:, None] == last).float()

    def pick(self, prediction: Prediction, mask: Tensor) -> tuple[Tensor, Tensor]:
        """(window, proposal): which spans, and the worth that is expected of each."""
        assert prediction.edges is not None
        beliefs = (prediction.confidence[-1].sigmoid()[:, None] @ prediction.edges.exp())[:, 0]
        expected, picks = beliefs @ self._worth * (mask.float() @ self._ends_at), []
        for _ in range(_MOST_PER_WINDOW):
            picks.append(expected.max(dim=1))
            expected = expected * self._apart[picks[-1].indices]
        worths, spans = (torch.stack(column, dim=1) for column in zip(*picks, strict=True))
        return spans, worths


def clues(
    inside: Tensor,
    belief: Tensor,
    centred: Tensor,
    evidence: Tensor,
    probe: Tensor,
    bank: Tensor,
    spread: Tensor,
) -> Tensor:
    """(window, proposal, clue), in the order of CLUES."""
    lengths = inside.sum(dim=-1)
    boost = (evidence.clamp(-20, 20) / _POOLING_TEMPERATURE).exp()
    peak = _POOLING_TEMPERATURE * ((inside * boost[:, None]).sum(dim=-1) / lengths).log()
    hubness, distinctness = plainness(centred, bank, spread)
    sureness = belief.clamp(LEAST_BELIEF, 0.95).log()
    length = lengths.clamp(max=FULL_LENGTH).log()
    return torch.stack(
        [(centred * probe).sum(dim=-1), peak, hubness, sureness, length, distinctness], dim=-1
    )
