"""A frame's change, on made-up embeddings."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vindex.models.change import frame_changes

pytestmark = pytest.mark.quick

REFERENCE = SimpleNamespace(spread=0.5)
CUTS = st.lists(st.sampled_from([False, False, False, True]), min_size=1, max_size=30)


@given(CUTS, st.integers(0, 999))
def test_footage_played_backwards_has_the_opposite_changes(cuts, seed):
    frames = np.random.default_rng(seed).normal(size=(len(cuts), 6)).astype(np.float32)
    backwards = np.append(np.array(cuts[-2::-1], bool), False)
    assert frame_changes(frames[::-1], backwards, REFERENCE)[::-1] == pytest.approx(
        -frame_changes(frames, np.array(cuts), REFERENCE), abs=1e-4
    )


@given(CUTS)
def test_a_cut_is_no_change(cuts):
    stills = np.random.default_rng(0).normal(size=(len(cuts) + 1, 6)).astype(np.float32)
    frames = stills[np.cumsum([0, *cuts[:-1]])]
    assert frame_changes(frames, np.array(cuts), REFERENCE) == pytest.approx(0, abs=1e-4)
