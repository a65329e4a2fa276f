"""Cuts where only a frame a second is decoded, so that the packets' sizes must tell the rest."""

import itertools
from fractions import Fraction

import av
import numpy as np
import pytest
from av.video.frame import PictureType
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.support.sampled import sampled
from vindex.media import STILLS
from vindex.media.container.packets import CUT_COST, Packets
from vindex.media.container.source import Source
from vindex.media.shots import sampling

RATE, SIZE = 30, (320, 180)
PHOTOGRAPHS = [
    Image.open(path).convert("RGB").resize(SIZE) for path in sorted(STILLS.glob("*.jpg"))
]
TINTS = [np.asarray(PHOTOGRAPHS[2])[..., order] for order in itertools.permutations(range(3))]
PANORAMA = np.concatenate(TINTS * 2, axis=1)
CAMERA = {
    "g": "30",
    "sc_threshold": "0",
    "bf": "0",
    "qp": "28",
    "preset": "veryfast",
    "threads": "1",
}
B_FRAMES = CAMERA | {"bf": "3", "b_strategy": "0"}


@pytest.fixture(autouse=True)
def as_high_definition(monkeypatch):
    monkeypatch.setattr(sampling, "_CHEAP_PIXEL_RATE", 0)


def film(path, pictures, rate=RATE, options=CAMERA, codec="libx264"):
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, rate, dict(options))
        (stream.width, stream.height), stream.pix_fmt = SIZE, "yuv420p"
        for picture in pictures:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture))))
        output.mux(stream.encode(None))
    return path


def pan(frames, start=0):
    """Each second shows nothing of the one before. The sensor is noisy."""
    random = np.random.default_rng(start)
    for left in range(start, start + 11 * frames, 11):
        view = PANORAMA[:, left : left + SIZE[0]]
        yield (view + random.normal(0, 6, view.shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("options", [CAMERA, B_FRAMES, CAMERA | {"g": "1"}], ids=["P", "B", "I"])
def test_a_quick_pan_is_one_shot(tmp_path, options):
    assert sampled(film(tmp_path / "pan.mp4", pan(6 * RATE), options=options)).cuts == []


@pytest.mark.parametrize(
    ("frame", "options"), [(67, CAMERA), (75, CAMERA), (84, CAMERA), (67, B_FRAMES)]
)
def test_a_cut_between_quick_pans_is_found_to_the_frame(tmp_path, frame, options):
    path = film(tmp_path / "cut.mp4", [*pan(frame), *pan(3 * RATE, start=1500)], options=options)
    assert sampled(path).cuts == pytest.approx([frame / RATE])


@pytest.mark.parametrize("frame", [45, 46, 48, 57])
def test_a_cut_that_x265_marks_is_placed_by_decoding_keyframes_alone(tmp_path, monkeypatch, frame):
    pictures = [np.asarray(PHOTOGRAPHS[number >= frame]) for number in range(4 * RATE)]
    options = {"preset": "ultrafast", "x265-params": "keyint=30:log-level=none"}
    path = film(tmp_path / "cut.mp4", pictures, options=options, codec="libx265")
    kinds, decode = set(), Source.decode

    def watched(source, packet):
        frames = decode(source, packet)
        kinds.update(decoded.pict_type for decoded in frames)
        return frames

    monkeypatch.setattr(Source, "decode", watched)
    assert sampled(path).cuts == pytest.approx([frame / RATE])
    assert kinds == {PictureType.I}


def test_each_slide_is_a_shot_though_all_their_packets_are_large(tmp_path):
    path = film(tmp_path / "slides.mp4", PHOTOGRAPHS, Fraction(1, 4))
    assert sampled(path).cuts == pytest.approx([4, 8, 12, 16, 20])


def test_cuts_are_found_where_they_are_all_the_keyframes_that_there_are():
    order, keys = np.arange(400), [0, 31, 95, 140, 228, 283]
    keyframe = np.isin(order, keys)
    packets = Packets(
        order / 30, np.where(keyframe, 9000, 500), order, order, keyframe, order >= 0, 14
    )
    assert np.flatnonzero(packets.costs() >= CUT_COST).tolist() == keys[1:]


@given(st.integers(0, 10**6), st.integers(10, 290).filter(lambda at: at % 30))
def test_one_large_packet_is_costly_and_a_swell_of_them_is_not(seed, at):
    order = np.arange(300)
    swell = 1000 * (3 + 2 * np.sin(order / 10)) * np.random.default_rng(seed).uniform(0.9, 1, 300)
    sizes = np.where(order % 30, swell, 9000).astype(int)
    sizes[at] *= 7
    packets = Packets(order / 30, sizes, order, order, order % 30 == 0, order >= 0, 10)
    assert np.flatnonzero(packets.costs() >= CUT_COST).tolist() == [at]


@pytest.mark.parametrize(("lone", "found"), [(0, []), (2, []), (4, [40, 41, 42, 43])])
def test_packets_that_drop_their_b_frames_before_a_late_keyframe_are_inspected(lone, found):
    def shot(first, frames):
        """A keyframe, and then groups of a frame and two B-frames."""
        return [
            first,
            *(at + step for at in range(first + 1, first + frames, 3) for step in (2, 0, 1)),
        ]

    order = [*shot(0, 40), *range(40, 40 + lone)]
    keys = [0, *range(len(order), len(order) + 310, 31)]
    order = np.array(order + [at for key in keys[1:] for at in shot(key, 31)])
    keyframe = np.isin(order, keys)
    packets = Packets(
        order / 30, np.where(keyframe, 9000, 500), order, order, keyframe, order >= 0, 12
    )
    assert np.flatnonzero(packets.before_late_keyframes()).tolist() == found
