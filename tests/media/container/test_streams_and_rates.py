from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.cameras import surveyed
from tests.support.programs import ffmpeg
from vindex.media.container.frame_rate import usual_rate

pytestmark = pytest.mark.quick


@given(
    st.sampled_from(
        [Fraction(24), Fraction(25), Fraction(30000, 1001), Fraction(30), Fraction(60)]
    ),
    st.integers(1, 5),
    st.integers(0, 10**6),
)
def test_late_and_dropped_frames_leave_the_rate_as_it_is(rate, multiple, seed):
    delays = np.random.default_rng(seed).choice([0, 1, multiple], 200, p=[0.8, 0.1, 0.1])
    times = (np.arange(200) + delays.cumsum() / multiple) / float(rate)
    assert usual_rate(rate * multiple, times) == rate


def test_a_screen_that_often_stands_still_keeps_the_rate_at_which_it_moves():
    assert usual_rate(Fraction(60), np.cumsum([1, 1, 1, 30, 1, 90, 12] * 20) / 60) == 60


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_phone_clip_with_late_frames_has_its_usual_rate(tmp_path, suffix):
    late = "settb=1/90000,setpts='N*3000+750*floor(N/7)'"
    options = f'-f lavfi -i testsrc=s=64x36:r=30:d=3 -vf "{late}" -fps_mode passthrough'
    phone = ffmpeg(f"{options} -enc_time_base 1/90000 -preset ultrafast", tmp_path / "phone.mov")
    path = ffmpeg(f"-i {phone} -c copy", tmp_path / f"copy.{suffix}")
    assert 28 <= surveyed(path).footage.frame_rate <= 31


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_motion_photos_moving_track_is_read_rather_than_its_larger_stills(tmp_path, suffix):
    tracks = "-f lavfi -i testsrc=s=128x72:r=0.5:d=4 -f lavfi -i testsrc=s=64x36:r=30:d=2"
    path = ffmpeg(f"{tracks} -map 0 -map 1 -preset ultrafast", tmp_path / f"motion.{suffix}")
    footage = surveyed(path).footage
    assert (footage.width, footage.frame_rate, footage.damage) == (64, 30, None)
