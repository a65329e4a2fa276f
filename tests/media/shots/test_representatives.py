"""Which frames of a shot are embedded."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vindex.media.shots.representatives import PARAMETERS, Chooser, best_runs

pytestmark = pytest.mark.quick

SCENE = np.random.default_rng(0).integers(256, size=(14, 14, 3)).repeat(16, 0).repeat(16, 1)


def frames(count, subject_at=None):
    """A noisy still scene. `subject_at` gives the column of a small white subject, by frame."""
    made = SCENE + np.random.default_rng(1).normal(0, 4, (count, *SCENE.shape))
    for number, left in (subject_at or {}).items():
        made[number, 100:130, left : left + 30] = 255
    return list(made.clip(0, 255).astype(np.uint8)[:, None])


def embedded(shot):
    return [at for _, at, is_new in Chooser("adaptive").choose(shot, ends_shot=True) if is_new]


@given(st.lists(st.floats(0, 3), min_size=1, max_size=32))
def test_runs_tile_the_frames_and_hold_their_own_picture(places):
    distances = np.abs(np.subtract.outer(places, places))
    runs = best_runs(distances, np.ones(len(places)))
    assert [at for run, _ in runs for at in range(run.start, run.stop)] == list(range(len(places)))
    assert all(run.start <= at < run.stop <= run.start + PARAMETERS.longest_run for run, at in runs)


def test_a_still_shot_gets_one_picture():
    assert len(embedded(frames(30))) == 1


def test_a_shot_in_which_something_moves_gets_a_picture_at_each_end():
    assert embedded(frames(2, {0: 20, 1: 120})) == [0, 1]


def test_a_small_subject_that_passes_in_one_second_gets_a_picture():
    assert 13 in embedded(frames(30, {13: 80}))
