import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vindex.media.sampling import Packets, plan


@st.composite
def streams(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    count = draw(st.integers(1, 3000))
    rate = draw(st.sampled_from([1, 3, 24000 / 1001, 25, 60]))
    lengths = np.where(random.random(count) < draw(st.sampled_from([0, 0.01])), 7, 1 / rate)
    keyframe = random.random(count) < draw(st.sampled_from([0, 0.01, 0.1, 1]))
    keyframe[0] = True
    order = np.arange(count)
    times = lengths.cumsum() - lengths
    sizes = random.lognormal(8, 1.5, count).astype(int) + 1
    times[0] = 0
    return Packets(times, sizes, order, order, keyframe, np.ones(count, bool), float(lengths.sum()))


@given(streams(), st.booleans())
def test_the_frames_tile_the_video_and_each_can_be_decoded(packets, gradual):
    planned = plan(packets, gradual)
    assert (planned.edges[0], planned.edges[-1]) == (0, packets.duration)
    assert (np.diff(planned.edges) > 0).all()
    assert abs(len(planned.edges) - 1 - packets.duration) <= 1
    at = 0
    for segment in planned.segments:
        base = segment.landmark["ordinal"][0]
        assert segment.first == at
        assert (segment.keyframes >= 0).all()
        assert (segment.keyframes <= segment.wanted).all()
        assert packets.keyframe[base + segment.keyframes].all()
        at += len(segment.wanted)
    assert at == len(planned.edges) - 1


@given(streams())
def test_no_cut_can_lie_a_second_or_more_from_an_edge(packets):
    planned = plan(packets)
    wanted = np.concatenate([one.wanted + one.landmark["ordinal"][0] for one in planned.segments])
    for edge, before, after in zip(planned.edges[1:], wanted, wanted[1:], strict=False):
        assert (np.abs(packets.times[before + 1 : after + 1] - edge) < 1.002).all()


def test_with_a_keyframe_every_second_nothing_else_is_decoded():
    order = np.arange(900)
    packets = Packets(order / 30, order * 0 + 9, order, order, order % 30 == 0, order >= 0, 30)
    segments = plan(packets).segments
    assert all(np.array_equal(one.wanted, one.keyframes) for one in segments)
    wanted = np.concatenate([one.wanted + one.landmark["ordinal"][0] for one in segments])
    assert wanted.tolist() == order[::30].tolist()
