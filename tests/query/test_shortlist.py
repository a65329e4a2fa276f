import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vindex.query.shortlist import best_runs
from vindex.store import events
from vindex.store.nearest import Found


def runs(*rows):
    """Of events given as content, first frame, length and score."""
    contents, firsts, lengths, scores = (np.array(column) for column in zip(*rows, strict=True))
    found = Found(events.ids_of(contents, firsts, firsts + lengths), scores * 1.0, complete=True)
    return best_runs(found, lambda scores, lengths: scores + np.log(lengths.clip(max=8)) / 3)


def test_brief_shots_side_by_side_beat_the_same_shots_apart_or_in_two_videos():
    logits, centres = runs(
        (1, 13, 3, 2), (1, 100, 3, 2), (1, 10, 3, 2), (1, 120, 3, 2), (2, 123, 3, 2)
    )
    assert logits[2] > logits[0] + 0.5
    assert logits[0] == logits[1] == logits[3] == logits[4]
    assert centres.tolist() == [14, 101, 13, 121, 124]


@given(st.lists(st.tuples(*[st.integers(1, 6)] * 2, st.floats(-3, 6)), min_size=1), st.randoms())
def test_a_run_never_lowers_an_event_whatever_order_they_come_in(shots, random):
    rows, at = [], 0
    for gap, length, score in shots:
        rows.append((1, at + gap - 1, length, score))
        at += gap - 1 + length
    expected = dict(zip(rows, runs(*rows)[0], strict=True))
    random.shuffle(rows)
    for row, logit in zip(rows, runs(*rows)[0], strict=True):
        assert logit == expected[row] >= runs(row)[0][0]
