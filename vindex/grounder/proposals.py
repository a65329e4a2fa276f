"""From the decoder's beliefs about a window to a few separate spans, and their scores."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.grounder.reference import Reference, Vectors, unit
from vindex.video import WINDOW

MOST_PER_WINDOW = 8
MOST_OVERLAP = 0.25  # of the shorter of two moments; more makes them one
_LEAST_BELIEF = 1e-4
_POOLING_TEMPERATURE = 0.5
_FIRST, _LAST = np.triu_indices(WINDOW)
CLUES = ("pooled", "peak", "hubness", "belief", "length", "distinctness")


@dataclass(frozen=True)
class Proposals:
    window: NDArray[np.int64]  # an index into the batch
    first: NDArray[np.int64]
    stop: NDArray[np.int64]
    looks: Vectors  # the pooled frames of each
    clues: Vectors  # (proposal, clue), in the order of CLUES


@functools.cache
def _span_tables() -> tuple[Vectors, NDArray[np.bool_]]:
    """For each two spans: the worth of answering one for the other, and if they clash."""
    first, stop = _FIRST.astype(np.int8), (_LAST + 1).astype(np.int8)
    shared = (np.minimum.outer(stop, stop) - np.maximum.outer(first, first)).clip(0)
    length = stop - first
    iou = shared / (np.add.outer(length, length) - shared).astype(np.float32)
    # Under 0.3 an answer is wrong, and from 0.8 it is right; but exactly right is better still.
    worth = 0.75 * ((iou - 0.3) / 0.5).clip(0, 1) + 0.25 * np.square(np.square(iou))
    return worth, shared > np.float32(MOST_OVERLAP) * np.minimum.outer(length, length)


def propose(
    beliefs: Vectors,
    frames: Vectors,
    evidence: Vectors,
    mask: NDArray[np.bool_],
    probe: Vectors,
    reference: Reference,
) -> Proposals:
    """`beliefs` is (window, first frame, last frame): the chance that a moment lies just there.

    The answer is the span of best expected overlap, not the likeliest one: where edges are vague,
    that is the span that is least often wrong.
    """
    worth, clashes = _span_tables()
    expected = beliefs[:, _FIRST, _LAST] @ worth * mask[:, _LAST]
    rows, picks = np.arange(len(expected)), []
    for turn in range(MOST_PER_WINDOW):
        best = expected.argmax(axis=1)
        belief = expected[rows, best]
        keep = (belief > _LEAST_BELIEF) | (turn == 0)
        picks.append((rows[keep], best[keep], belief[keep]))
        expected *= ~clashes[best]
    window, span, belief = (np.concatenate(part) for part in zip(*picks, strict=True))
    first, stop = _FIRST[span], _LAST[span] + 1

    inside = (np.arange(WINDOW) >= first[:, None]) & (np.arange(WINDOW) < stop[:, None])
    weights = np.zeros((len(frames), MOST_PER_WINDOW, WINDOW), np.float32)
    turns = np.repeat(np.arange(MOST_PER_WINDOW), [len(rows) for rows, _, _ in picks])
    weights[window, turns] = inside
    looks = unit((weights @ frames)[window, turns])
    centred = looks - reference.mean
    boost = np.exp(evidence.clip(-20, 20) / _POOLING_TEMPERATURE)[window]
    belief = belief.clip(_LEAST_BELIEF, 0.95)
    clues = [
        centred @ probe,
        _POOLING_TEMPERATURE * np.log((boost * inside).sum(axis=1) / (stop - first)),
        reference.hubness(centred),
        np.log(belief),
        np.log((stop - first).clip(max=8)),
        reference.distinctness(centred),
    ]
    return Proposals(window, first, stop, looks, np.stack(clues, axis=1).astype(np.float32))
