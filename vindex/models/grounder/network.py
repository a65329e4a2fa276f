"""The graphs that the product runs, as torch modules around one EaTR."""

import torch
from torch import Tensor, nn

from vindex.eatr import cues
from vindex.eatr.model import EaTR
from vindex.eatr.spans import to_edges
from vindex.models.grounder import WINDOW_FRAMES


class EventGraph(nn.Module):
    """At indexing: a window's slots, and the edges of their events in frames."""

    def __init__(self, model: EaTR) -> None:
        super().__init__()
        self.model = model

    def forward(self, distances: Tensor, cuts: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        slots = self.model.find_slots(cues.video_cues(distances, cuts, mask))
        return slots, to_edges(self.model.event_spans(slots)) * WINDOW_FRAMES


class MomentGraph(nn.Module):
    """At search: from stored frames and slots, how likely each run of frames is to be a moment.

    The frames' products are in here, because NumPy's idle BLAS threads would spin on the cores.
    """

    def __init__(self, model: EaTR) -> None:
        super().__init__()
        self.model = model
        self._diagonal = torch.eye(WINDOW_FRAMES)

    def forward(
        self,
        stored: Tensor,
        cuts: Tensor,
        mask: Tensor,
        slots: Tensor,
        evidence: Tensor,
        query: Tensor,
        spread: Tensor,
    ) -> Tensor:
        frames = stored.float()
        # The products hold each frame's length too, so the frames themselves need no normalising.
        products = frames @ frames.transpose(1, 2)
        scales = (products * self._diagonal).sum(dim=-1).clamp(min=1e-12).rsqrt()
        distances = (1 - products * scales[:, None] * scales[..., None]) / spread
        sentence = cues.sentence_cues(distances, cuts, mask, evidence, query)
        prediction = self.model.ground(cues.video_cues(distances, cuts, mask), slots, sentence)
        assert prediction.edges is not None
        return (prediction.confidence[-1].sigmoid()[:, None] @ prediction.edges.exp())[:, 0]
