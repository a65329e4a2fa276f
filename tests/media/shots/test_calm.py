"""In calm footage, some samples are left undecoded."""

import av
import numpy as np
import pytest
from PIL import Image

from tests.support.sampled import sampled
from vindex.media import STILLS
from vindex.media.shots import sampling, split

RATE, SIZE, SECONDS = 10, (320, 180), 16
ROOM, CAT = (
    np.asarray(Image.open(STILLS / f"{name}.jpg").convert("RGB").resize(SIZE))
    for name in ("coffee", "cat")
)
CODECS = {
    "a keyframe a second": ("libx264", {"g": "10", "sc_threshold": "0"}),
    "one in two seconds": ("libx264", {"g": "20", "sc_threshold": "0"}),
    "one on each cut": ("libx264", {"g": "20", "keyint_min": "1"}),
    "keyframes alone": ("mjpeg", {"color_range": "pc", "qmax": "3"}),
}


def film(path, codec, picture_at):
    name, options = CODECS[codec]
    with av.open(str(path), "w") as output:
        stream = output.add_stream(name, RATE, options)
        (stream.width, stream.height), stream.pix_fmt = SIZE, "yuv420p"
        for number in range(SECONDS * RATE):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture_at(number / RATE))))
        output.mux(stream.encode(None))
    return path


@pytest.fixture(autouse=True)
def skipped(monkeypatch):
    monkeypatch.setattr(sampling, "_CHEAP_PIXEL_RATE", 0)
    samples, spans = [], split.spans

    def watched(marked, *others):
        marked = list(marked)
        samples.extend(picture.sample for picture, _ in marked if picture.is_stand_in)
        return spans(marked, *others)

    monkeypatch.setattr(split, "spans", watched)
    return samples


@pytest.mark.parametrize("codec", CODECS)
def test_at_most_every_other_sample_is_skipped_and_none_in_full_detail(tmp_path, skipped, codec):
    path = film(tmp_path / "still.mov", codec, lambda _: ROOM)
    whole = sampled(path)
    assert skipped == []
    found = sampled(path, detail="adaptive")
    assert len(skipped) >= 3 and np.diff(skipped).min() >= 2
    assert (found.edges, found.cuts, found.damaged) == (whole.edges, [], [])


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("start", [8, 8.5, 9, 9.5])
def test_a_cutaway_is_found_where_it_would_be_without_skipping(tmp_path, codec, start):
    path = film(tmp_path / "cut.mov", codec, lambda at: CAT if start <= at < start + 2 else ROOM)
    assert sampled(path, detail="adaptive").cuts == sampled(path).cuts
    assert sampled(path).cuts == pytest.approx([start, start + 2])
