"""Finding cuts and dissolves, as pure logic on generated shots."""

import functools
import itertools
import math

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from PIL import Image

from vindex.media import STILLS
from vindex.media.decode.samples import Decoded
from vindex.media.shots.all_intra import suspected_cuts
from vindex.media.shots.cuts import Gap, mark_cuts
from vindex.media.shots.dissolves import DissolveFinder, split_at_dissolves
from vindex.media.shots.exact import snap
from vindex.media.shots.signature import SIGNATURE_SIZE, FrameSignature
from vindex.media.shots.spans import spans

pytestmark = [pytest.mark.quick]
many = settings(max_examples=60, deadline=None, phases=[Phase.generate])

RATE, (WIDTH, HEIGHT) = 12, SIGNATURE_SIZE
BLACK, WHITE = (np.array([luma, 128, 128.0])[:, None, None] for luma in (16, 235))
NAMES = sorted(path.stem for path in STILLS.glob("*.jpg"))
orders = st.permutations(NAMES)
speeds = st.sampled_from([0, 0.02, 0.05])


@functools.cache
def panorama(name):
    """A photograph and its mirror image, as (YUV, height, width)."""
    picture = Image.open(STILLS / f"{name}.jpg").convert("YCbCr").resize(SIGNATURE_SIZE)
    planes = np.asarray(picture, float).transpose(2, 0, 1)
    return np.concatenate([planes, planes[..., ::-1]], axis=2)


def shot(name, frames, speed=0.04, rate=RATE):
    """A pan, in widths of the picture a second."""
    columns = np.arange(frames)[:, None] * speed * WIDTH / rate + np.arange(WIDTH)
    share, whole = np.modf(columns)
    left, right = (panorama(name).take(whole.astype(int) + n, 2, mode="wrap") for n in (0, 1))
    return (left * (1 - share) + right * share).transpose(2, 0, 1, 3)


def mixed(first, second, frames):
    """The two shots, overlapping in a dissolve of so many frames."""
    shares = np.linspace(0, 1, frames + 2)[1:-1, None, None, None]
    overlap = first[-frames:] * (1 - shares) + second[:frames] * shares
    return np.concatenate([first[:-frames], overlap, second[frames:]])


def signatures(pictures, rate=RATE):
    return [FrameSignature.of(n / rate, p.astype(np.uint8)) for n, p in enumerate(pictures)]


def marked(frames):
    return mark_cuts((frame, Gap.UNKNOWN, frame) for frame in frames)


def cuts(pictures, rate=RATE):
    return [round(f.time * rate) for f, is_cut in marked(signatures(pictures, rate)) if is_cut]


def shot_ends(pictures):
    """The seconds at which shots end, at cuts or dissolves, with a sample each second."""
    finder, duration = DissolveFinder(), len(pictures) / RATE

    def decoded():
        for number, (frame, is_cut) in enumerate(marked(signatures(pictures))):
            finder.add(frame, is_cut)
            yield Decoded(frame.time, None, None if number % RATE else number // RATE), is_cut

    edges = [0, *np.arange(0.5, math.ceil(duration) - 1), duration]
    found = spans(decoded(), edges, lambda _, after: after)
    tiling = list(filter(None, split_at_dissolves(found, finder)))
    assert [span.start for span in tiling] == [0] + [span.end for span in tiling[:-1]]
    assert all(span.start < span.end for span in tiling)
    return [span.end for span in tiling if span.ends_at_cut]


@many
@given(
    orders, st.lists(st.integers(2, 4), min_size=2, max_size=4), st.sampled_from([1, 3, 12]), speeds
)
def test_cuts_are_found_between_pans_at_any_rate(order, lengths, rate, speed):
    shots = [shot(name, n * rate, speed, rate) for name, n in zip(order, lengths, strict=False)]
    expected = list(itertools.accumulate(map(len, shots[:-1])))
    assert cuts(np.concatenate(shots), rate) == expected


@many
@given(st.sampled_from(NAMES), st.floats(0, 1.5), st.integers(4, 20), st.integers(1, 2))
def test_a_pan_is_one_shot_even_with_a_flash_or_repeated_frames(name, speed, flash, repeats):
    pictures = shot(name, 30, speed / 2, rate=25)[::repeats].repeat(repeats, axis=0)
    pictures[flash : flash + 2, 0] = 250
    assert cuts(pictures, rate=25) == []


@pytest.mark.parametrize("name", NAMES)
def test_a_change_of_light_ends_no_shot(name):
    switched, dimmed = shot(name, 48, speed=0), shot(name, 48, speed=0)
    switched[:24, 0] *= 0.6
    dimmed[:, 0] *= np.linspace(1, 0.4, 48)[:, None, None]
    assert shot_ends(switched) == shot_ends(dimmed) == []


def test_an_animation_of_tiles_is_not_a_run_of_shots():
    tiles = np.random.default_rng(0).random((10, 3, 4)) < 0.7
    lit = tiles.repeat(HEIGHT // 3, axis=1).repeat(WIDTH // 4, axis=2).repeat(4, axis=0)[:, None]
    assert len(cuts(np.where(lit, shot("coffee", 40, speed=0), BLACK))) <= 2


@many
@given(orders, st.integers(4, 30), st.integers(24, 36), st.sampled_from([0, 0.02]))
def test_a_dissolve_ends_a_shot_once_and_inside_itself(order, length, start, speed):
    first, second = shot(order[0], start + length, speed), shot(order[1], 24 + length, speed)
    [end] = shot_ends(mixed(first, second, length))
    assert start <= end * RATE <= start + length


@many
@given(orders, st.integers(4, 15), st.sampled_from([BLACK, WHITE]))
def test_a_dip_to_a_blank_picture_is_one_boundary(order, length, colour):
    blank = np.broadcast_to(colour, (2 * length + 1, 3, HEIGHT, WIDTH))
    faded = mixed(mixed(shot(order[0], 40), blank, length), shot(order[1], 40), length)
    assert shot_ends(faded) == pytest.approx([40 / RATE], abs=0.3)


@pytest.mark.parametrize("name", NAMES)
def test_fading_in_at_the_start_and_out_at_the_end_makes_no_shot(name):
    blank = np.broadcast_to(BLACK, (14, 3, HEIGHT, WIDTH))
    assert shot_ends(mixed(mixed(blank, shot(name, 60), 12), blank, 12)) == []


@many
@given(orders, st.sets(st.integers(1, 25), max_size=3), st.none() | st.integers(1, 25))
def test_bisection_finds_every_cut_with_few_frames(order, true_cuts, hint):
    lengths = np.diff([0, *sorted(true_cuts), 26])
    shots = [shot(name, n, rate=25) for name, n in zip(order, lengths, strict=False)]
    frames, looked_at = signatures(np.concatenate(shots), 25), set()

    def change(first, last):
        looked_at.update((first, last))
        return frames[first].change(frames[last])

    assert set(suspected_cuts(change, 0, 25, hint)) == true_cuts
    assert len(looked_at) <= 6 + 5 * len(true_cuts)


@many
@given(st.sets(st.integers(1, 99), min_size=1), st.data())
def test_a_point_on_a_stored_cut_never_moves_to_another(stored, data):
    confirmed = data.draw(st.sets(st.sampled_from(sorted(stored))))
    point = data.draw(st.sampled_from(sorted(stored)))
    frames, in_seconds = np.arange(100) / 25, lambda numbers: [n / 25 for n in numbers]
    assert snap(point / 25, in_seconds(confirmed), frames, in_seconds(stored)) == point / 25


def test_a_point_moves_to_the_cut_that_the_index_placed_roughly_or_missed():
    frames = np.arange(100) / 25
    assert snap(2.0, [1.2, 2.12], frames, stored_cuts=[1.2, 2.0]) == 2.12
    assert snap(2.0, [1.2], frames, stored_cuts=[]) == 1.2
    assert snap(2.01, [1.2], frames, stored_cuts=[1.2]) == 2.0
