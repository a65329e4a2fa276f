import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vindex.media.container.packets import Packets
from vindex.media.shots.sampling import plan

HD = 1920 * 1080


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


def whole(planned):
    """The edges and samples of all segments. Each but the last also wants the next one's first."""
    edges = np.concatenate([[0], *(segment.edges[1:] for segment in planned.segments)])
    own = (
        segment.wanted[: len(segment.edges) - 1] + segment.landmark["ordinal"][0]
        for segment in planned.segments
    )
    return edges, np.concatenate(list(own))


@given(streams(), st.booleans())
def test_the_samples_tile_the_video_and_each_can_be_decoded(packets, gradual):
    planned = plan(packets, HD, gradual)
    edges, _ = whole(planned)
    assert edges[-1] == packets.duration
    assert (np.diff(edges) > 0).all()
    assert abs(len(edges) - 1 - packets.duration) <= 1
    for segment in planned.segments:
        assert (segment.keyframes >= 0).all()
        assert (segment.keyframes <= segment.wanted).all()
        assert packets.keyframe[segment.landmark["ordinal"][0] + segment.keyframes].all()


@given(streams())
def test_no_cut_can_lie_a_second_or_more_from_an_edge(packets):
    edges, wanted = whole(plan(packets, HD))
    for edge, before, after in zip(edges[1:], wanted, wanted[1:], strict=False):
        assert (np.abs(packets.times[before + 1 : after + 1] - edge) < 1.002).all()


def test_with_a_keyframe_every_second_nothing_else_is_decoded():
    order = np.arange(900)
    packets = Packets(order / 30, order * 0 + 9, order, order, order % 30 == 0, order >= 0, 30)
    planned = plan(packets, HD)
    for segment in planned.segments:
        assert (segment.wanted.tolist(), segment.decodes_all) == (segment.keyframes.tolist(), False)
    assert whole(planned)[1].tolist() == order[::30].tolist()
