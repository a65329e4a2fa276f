"""The default grounder's inputs, which do not depend on any backbone's own axes.

The model sees where the cuts are, how frames lie in relation to one another, and how well each fits
the sentence. So it learns from little data, and the same weights serve any backbone.

New cues go last, so that weights which were trained without them still load.
"""

import torch
from torch import Tensor

from vindex.eatr.layers import MASKED
from vindex.eatr.model import Sentence, Video

_OFFSETS = (1, 2, 3, 6)
_SCALES = (2, 4, 8, 16)
_LIKENESS = (0.05, 0.15, 0.4)
VIDEO_DIMENSION = 2 * (len(_OFFSETS) + 1 + 3 * len(_SCALES)) + 3 + 3
TEXT_DIMENSION = 7 + len(_LIKENESS) + 4 * (1 + len(_SCALES)) + 5 + 11
_CONTENT_AXES = 16
CONTENT_DIMENSION = 2 * _CONTENT_AXES


def _steps(mask: Tensor) -> Tensor:
    """(frame, frame): how far the column lies after the row."""
    index = torch.arange(int(mask.shape[1]), device=mask.device)
    return index[None] - index[:, None]


def _runs(mask: Tensor, scale: int) -> tuple[Tensor, Tensor]:
    """Weights that average the `scale` frames before each frame, and from it on."""
    steps = _steps(mask)
    sides = ((steps < 0) & (steps >= -scale), (steps >= 0) & (steps < scale))
    present = (side.float() * mask[:, None] for side in sides)
    before, after = (side / side.sum(-1, keepdim=True).clamp(min=1) for side in present)
    return before, after


def _at_both_edges(values: Tensor) -> Tensor:
    """What holds at a frame's start, beside what holds at its end: the next frame's start."""
    following = torch.cat([values[:, 1:], torch.zeros_like(values[:, :1])], dim=1)
    return torch.cat([values, following], dim=-1)


def _same_shot(cuts: Tensor, mask: Tensor) -> Tensor:
    """(batch, frame, frame): 1 where no cut lies between two frames."""
    shots = cuts.float().cumsum(dim=1) - cuts.float()
    return (shots[:, None] == shots[..., None]).float() * mask[:, None]


def video_cues(distances: Tensor, cuts: Tensor, mask: Tensor) -> Video:
    """`distances` is (batch, frame, frame), where 1 is the distance between unrelated frames.

    `cuts` is (batch, frame): whether each ends at a cut.
    """
    present = mask.float()
    distances = distances.clamp(min=0) * present[:, None] * present[..., None]
    steps = _steps(mask)
    roots = distances.sqrt()
    likeness = (-distances / 0.1).exp()
    columns = [(roots * (steps == -offset)).sum(-1) for offset in _OFFSETS]
    usual = (columns[0].sum(1, keepdim=True) / present.sum(1, keepdim=True)).expand_as(present)
    columns.append((columns[0] / (usual + 0.05)).clamp(max=6) / 4)
    for scale in _SCALES:
        before, after = _runs(mask, scale)
        from_before = before @ distances
        across = (from_before * after).sum(-1)
        within = (from_before * before + after @ distances * after).sum(-1) / 2
        # A shot that returns after the cut suggests that the scene goes on.
        nearest = -0.1 * ((before @ likeness * after).sum(-1) + 1e-6).log()
        columns += [across, across - within, nearest]
    edges = _at_both_edges(torch.stack(columns, dim=-1) * present[..., None])
    first = (steps == 0)[0].float().expand_as(present)
    last = present - _at_both_edges(present[..., None])[..., 1]
    ends_shot = 2 * cuts.float() * (present - last)
    begins_shot = torch.cat([torch.zeros_like(ends_shot[:, :1]), ends_shot[:, :-1]], dim=1)
    shot_length = _same_shot(cuts, mask).sum(-1).clamp(min=1).log() - 2
    others = [first, last, 3 * usual - 1, begins_shot, ends_shot, shot_length]
    features = torch.cat([3 * edges - 1, torch.stack(others, dim=-1)], dim=-1)
    positions = ((steps[0] + 0.5) / int(mask.shape[1])).expand_as(present)
    return Video(features, positions, mask, content_cues(distances, mask))


def content_cues(distances: Tensor, mask: Tensor) -> Tensor:
    """(batch, frame, CONTENT_DIMENSION): what each frame shows, and how that is changing.

    Backbones share no axes, so a frame's embedding is given along axes that the window supplies:
    mixes of its own frames, weighted by cosines of rising frequency. Frames that look alike get
    the same coordinates. They are scaled to the window's own variety, so that the small changes
    within one take are as plain as the large ones of an edit.
    """
    present, count = mask.float(), int(mask.shape[1])
    share = (present / present.sum(1, keepdim=True))[..., None]
    from_mean = distances @ share
    variance = (from_mean * share).sum(1, keepdim=True)
    products = from_mean + from_mean.transpose(1, 2) - variance - distances  # of centred frames
    phases = torch.outer(torch.arange(count) + 0.5, torch.arange(1.0, _CONTENT_AXES + 1))
    axes = (phases * torch.pi / count).cos().to(mask.device) * share
    content = 4 * products @ axes / (variance + 0.02) * present[..., None]
    before, after = _runs(mask, 2)
    return torch.cat([content, (after - before) @ content], dim=-1)


def sentence_cues(
    distances: Tensor, cuts: Tensor, mask: Tensor, fits: Tensor, query: Tensor
) -> Sentence:
    """`fits` is (batch, frame, 3), in standard deviations: the frame's evidence for the sentence,
    and its change along the sentence's direction over several frames, and over one.

    `query` is (batch, 5): the evidence that makes a match; 0 for a word or 1 for a sentence; and
    whether it requires a change, names one, and names a brief action.
    """
    present, evidence = mask.float(), fits[..., 0]
    share = present / present.sum(1, keepdim=True)
    mean = (evidence * share).sum(1, keepdim=True)
    centred = (evidence - mean) * present
    deviation = (centred**2 * share).sum(1, keepdim=True).sqrt()
    relative = centred / (deviation + 0.15)
    below_best = evidence - (evidence + (1 - present) * MASKED).amax(1, keepdim=True)
    whole = [
        value.expand_as(evidence)
        for value in (mean / 2, deviation, 2 * share.amax(1, keepdim=True).sqrt())
    ]
    columns = [evidence / 2, centred, relative, below_best / 2, *whole]
    for temperature in _LIKENESS:  # Frames that look alike share their evidence.
        weights = (-distances / temperature + (1 - present)[:, None] * MASKED).softmax(dim=-1)
        columns.append((weights @ centred[..., None])[..., 0])
    sides = [side @ relative[..., None] for scale in (1, *_SCALES) for side in _runs(mask, scale)]
    edges = _at_both_edges(torch.cat(sides, dim=-1) * present[..., None])
    shot = _same_shot(cuts, mask)
    of_shot = (shot @ below_best[..., None])[..., 0] / shot.sum(-1).clamp(min=1)
    others = [
        (evidence - query[:, :1]).clamp(-4, 4) / 2,
        (2 * query[:, 1:2] - 1).expand_as(evidence),
        of_shot / 2,
        2 * of_shot.clamp(max=0).exp(),
        2 * below_best.clamp(max=0).exp(),
    ]
    changes = (fits[..., 1:] / 2).clamp(-3, 3) * present[..., None]
    earlier = torch.cat([torch.zeros_like(changes[:, :1]), changes[:, :-1]], dim=1)
    under_best = changes - changes.amax(1, keepdim=True)
    kinds = 2 * query[:, None, 2:].expand(-1, int(mask.shape[1]), -1)
    of_change = [_at_both_edges(changes), earlier, under_best, kinds]
    features = torch.cat(
        [torch.stack(columns, dim=-1), edges, torch.stack(others, dim=-1), *of_change], dim=-1
    )
    return Sentence(features * present[..., None], mask)
