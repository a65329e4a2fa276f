"""The graphs that the product runs, as torch modules around one EaTR."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vindex.eatr import cues
from vindex.eatr.model import EaTR
from vindex.eatr.spans import to_edges
from vindex.media.video import WINDOW
from vindex.models.grounder.proposals import Proposer, clues, plainness
from vindex.models.grounder.reference import PLACING, RANKING


class EventGraph(nn.Module):
    """At indexing: a window's slots, and the edges of their events in frames."""

    def __init__(self, model: EaTR) -> None:
        super().__init__()
        self.model = model

    def forward(self, distances: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        slots = self.model.find_slots(cues.video_cues(distances, mask))
        return slots, to_edges(self.model.event_spans(slots)) * WINDOW


class PlainnessGraph(nn.Module):
    """At indexing: the clues to an event's score that need no query."""

    def forward(self, centred: Tensor, bank: Tensor, spread: Tensor) -> tuple[Tensor, Tensor]:
        return plainness(centred, bank, spread)


class MomentGraph(nn.Module):
    """At search: from stored frames and slots to proposals.

    All of the arithmetic is in here, because NumPy's idle BLAS threads would spin on the cores.
    """

    def __init__(self, model: EaTR) -> None:
        super().__init__()
        self.model, self.proposer = model, Proposer()
        self._diagonal = torch.eye(WINDOW)

    def forward(
        self,
        stored: Tensor,
        mask: Tensor,
        slots: Tensor,
        probes: Tensor,
        mean: Tensor,
        bank: Tensor,
        spread: Tensor,
    ) -> tuple[Tensor, ...]:
        frames = stored.float()
        # The products hold each frame's length too, so the frames themselves need no normalising.
        products = frames @ frames.transpose(1, 2)
        scales = (products * self._diagonal).sum(dim=-1).clamp(min=1e-12).rsqrt()
        distances = (1 - products * scales[:, None] * scales[..., None]) / spread
        similarity = (probes @ frames.flatten(0, 1).T).reshape(2, -1, WINDOW) * scales
        evidence = (similarity - (probes @ mean)[:, None, None]) * mask
        sentence = cues.sentence_cues(distances, evidence[PLACING], mask)
        prediction = self.model.ground(cues.video_cues(distances, mask), slots, sentence)
        spans, belief = self.proposer.pick(prediction, mask)
        inside = self.proposer.inside[spans]  # (window, proposal, frame)
        looks = functional.normalize(inside * scales[:, None] @ frames, dim=-1)
        found = clues(
            inside, belief, looks - mean, evidence[RANKING], probes[RANKING], bank, spread
        )
        return self.proposer.first[spans], self.proposer.stop[spans], belief, looks, found
