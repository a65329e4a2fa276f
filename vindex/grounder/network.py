"""The two graphs that the product runs, as torch modules around one EaTR."""

from torch import Tensor, nn

from vindex.eatr import cues
from vindex.eatr.model import EaTR
from vindex.eatr.spans import to_edges


class EventGraph(nn.Module):
    """At indexing: a window's slots, and the edges of their events in frames."""

    def __init__(self, model: EaTR) -> None:
        super().__init__()
        self.model = model

    def forward(self, distances: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        slots = self.model.find_slots(cues.video_cues(distances, mask))
        return slots, to_edges(self.model.event_spans(slots)) * mask.shape[1]


class MomentGraph(nn.Module):
    """At search: from stored slots, the chance of a moment at each (first frame, last frame)."""

    def __init__(self, model: EaTR) -> None:
        super().__init__()
        self.model = model

    def forward(self, distances: Tensor, mask: Tensor, slots: Tensor, evidence: Tensor) -> Tensor:
        sentence = cues.sentence_cues(distances, evidence, mask)
        prediction = self.model.ground(cues.video_cues(distances, mask), slots, sentence)
        assert prediction.edges is not None
        return (prediction.edges.exp() * prediction.confidence[-1].sigmoid()[..., None, None]).sum(
            dim=1
        )
