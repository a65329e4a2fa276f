from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentimelineio import opentime

from vindex import VindexError
from vindex.media.metadata.timecode import Timecode

NTSC = Fraction(30000, 1001)
RULES = [(Fraction(rate), False) for rate in (24, 25, 30, 50, 60, NTSC, NTSC * 4 / 5)] + [
    (NTSC, True),
    (2 * NTSC, True),
]
timecodes = st.sampled_from(RULES).flatmap(
    lambda rule: st.integers(0, int(86_300 * rule[0])).map(lambda frame: Timecode(frame, *rule))
)


@given(timecodes)
def test_a_label_reads_back_as_the_same_frame(timecode):
    assert Timecode.parse(str(timecode), timecode.rate) == timecode


@given(timecodes)
def test_labels_agree_with_opentimelineio(timecode):
    assert opentime.from_timecode(str(timecode), float(timecode.rate)).value == timecode.frame


@given(timecodes, st.integers(0, 10**6))
def test_a_time_given_to_the_millisecond_names_its_frame(timecode, frames):
    assert timecode.after(round(float(frames / timecode.rate), 3)) == timecode + frames


@pytest.mark.parametrize(
    ("label", "following"),
    [
        ("00:00:59;29", "00:01:00;02"),
        ("00:09:59;29", "00:10:00;00"),
        ("00:00:59:29", "00:01:00:00"),
        ("23:59:59;29", "00:00:00;00"),
    ],
)
def test_drop_frame_skips_labels_except_every_tenth_minute(label, following):
    assert str(Timecode.parse(label, NTSC) + 1) == following


@pytest.mark.parametrize(
    "label", ["00:01:00;00", "00:00:00:30", "00:61:00:00", "24:00:00:00", "10:00", ""]
)
def test_a_label_that_no_frame_has_is_refused(label):
    with pytest.raises(VindexError):
        Timecode.parse(label, NTSC)
