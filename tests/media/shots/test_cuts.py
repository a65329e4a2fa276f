import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from vindex.media import STILLS
from vindex.media.shots.cuts import SIGNATURE_SIZE, FrameSignature, mark_cuts

PHOTOGRAPHS = [Image.open(path).convert("YCbCr") for path in sorted(STILLS.glob("*.jpg"))]


def pan(photograph, seconds, rate):
    width, height = photograph.size
    for frame in range(round(seconds * rate)):
        left = width * 0.04 * frame / rate
        view = photograph.resize(SIGNATURE_SIZE, box=(left, 0, left + width * 0.8, height))
        yield np.asarray(view).transpose(2, 0, 1)


def cuts(pictures, rate):
    frames = ((FrameSignature.of(at / rate, picture), at) for at, picture in enumerate(pictures))
    return [at for at, is_cut in mark_cuts(frames) if is_cut]


@given(
    st.permutations(range(6)),
    st.lists(st.integers(2, 4), min_size=3, max_size=3),
    st.sampled_from([1, 3, 12]),
)
def test_cuts_are_found_between_pans_at_any_rate(order, lengths, rate):
    shots = (
        pan(PHOTOGRAPHS[at], seconds, rate) for at, seconds in zip(order, lengths, strict=False)
    )
    assert cuts(itertools.chain(*shots), rate) == [lengths[0] * rate, sum(lengths[:2]) * rate]


def test_a_flash_a_fade_and_repeated_frames_are_no_cuts():
    shot = np.array(list(pan(PHOTOGRAPHS[2], 4, 25)))
    flashed, faded = shot.copy(), shot.copy()
    flashed[40:42, 0] = 250
    faded[:, 0] = shot[:, 0] * np.linspace(1, 0.1, len(shot))[:, None, None]
    assert [cuts(one, 25) for one in (flashed, faded, shot[::3].repeat(3, axis=0))] == [[]] * 3
