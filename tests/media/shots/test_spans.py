"""How a segment is divided into spans, and which picture each takes."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vindex.media.decode.samples import Decoded
from vindex.media.shots.spans import spans

pytestmark = pytest.mark.quick

RATE = 20


def divided(shot_lengths):
    """Of a video whose shots have so many pictures, all decoded, with a sample each second."""
    *cuts, count = itertools.accumulate(shot_lengths)
    samples = -(-count // RATE)
    edges = [0, *(sample + 0.5 for sample in range(samples - 1)), count / RATE]
    marked = (
        (Decoded(at / RATE, None, None if at % RATE else at // RATE), at in cuts)
        for at in range(count)
    )
    return [span for span in spans(marked, edges, lambda _, after: after) if span]


@given(st.lists(st.integers(8, 90), min_size=1, max_size=8))
def test_spans_tile_the_video_end_on_its_cuts_and_show_their_own_shots(shot_lengths):
    found, ends = divided(shot_lengths), [at / RATE for at in itertools.accumulate(shot_lengths)]
    assert [span.start for span in found] == [0, *(span.end for span in found[:-1])]
    assert [span.end for span in found if span.ends_shot] == ends
    assert [span.end for span in found if span.ends_at_cut] == ends[:-1]
    assert all(span.start <= span.picture.time < span.end for span in found)


@given(st.lists(st.integers(12, 90), min_size=1, max_size=8))
def test_every_shot_has_a_picture_near_each_end(shot_lengths):
    times = [span.picture.time for span in divided(shot_lengths)]
    for start, end in itertools.pairwise([0, *itertools.accumulate(shot_lengths)]):
        own = [time for time in times if start / RATE <= time < end / RATE]
        assert (own[0], own[-1]) == pytest.approx((start / RATE, end / RATE), abs=0.16)
