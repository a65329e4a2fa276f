"""The arithmetic of composed rankings, against brute force."""

import itertools
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vindex.query.compose.parameters import PARAMETERS
from vindex.query.compose.reordering import rescored
from vindex.query.compose.sequences import best_chains
from vindex.store.vectors import events

pytestmark = pytest.mark.quick


@dataclass(frozen=True)
class Item:
    score: float
    shares: tuple[float, ...] = ()


def lowered(item):
    return [Item(item.score * share) for share in item.shares]


@given(st.lists(st.builds(Item, st.floats(0, 1), st.lists(st.floats(0, 1), max_size=2).map(tuple))))
def test_lowered_scores_come_out_in_order_and_none_is_lost(items):
    items.sort(key=lambda item: -item.score)
    expected = sorted((result.score for item in items for result in lowered(item)), reverse=True)
    assert [result.score for result in rescored(items, lowered)] == expected


@pytest.mark.parametrize(
    ("item", "first"),
    [(Item(0.9, (1,)), [0.9]), (Item(0.4, (0.5,)), [0.2]), (Item(0.9), [])],
    ids=["a match", "only guesses", "all ruled out"],
)
def test_an_endless_shortlist_gives_an_answer(item, first):
    results = rescored(itertools.repeat(item), lowered)
    assert [result.score for result in itertools.islice(results, 1)] == first


@given(st.integers(0, 1000), st.integers(2, 3))
def test_each_last_event_gets_the_best_chain_of_its_own_video(seed, steps):
    random = np.random.default_rng(seed)
    places = [(video, first) for video in (1, 2) for first in (0, 3, 6, 30, 33, 200)]
    ids = np.array([video << 32 | first << 10 | 3 for video, first in places])
    assert events.frames_of(ids)[0].tolist() == [first for _, first in places]
    kept = [random.permutation(len(ids))[: random.integers(9)] for _ in range(steps)]
    logits = random.normal(0, 2, (steps, len(ids))).astype(np.float32)
    expected = {}
    for chain in itertools.product(*kept):
        gaps = [places[b][1] - places[a][1] - 3 for a, b in itertools.pairwise(chain)]
        if len({places[at][0] for at in chain}) == 1 and 0 <= min(gaps) <= max(gaps) <= 60:
            worth = logits[range(steps), chain].mean() - PARAMETERS.cost_per_gap_second * sum(gaps)
            last = ids[chain[-1]]
            expected[last] = max(expected.get(last, (-np.inf,)), (worth, ids[list(chain)].tolist()))
    chains, joint = best_chains([(ids[rows], logits[at, rows]) for at, rows in enumerate(kept)])
    assert sorted(chains.tolist()) == sorted(chain for _, chain in expected.values())
    assert joint.tolist() == sorted(joint.tolist(), reverse=True)
