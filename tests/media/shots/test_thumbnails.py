import io

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from vindex.media.shots import album
from vindex.media.shots.thumbnails import Thumbnail, encoded

NOISE = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)


@given(
    st.dictionaries(st.floats(0, 1e5), st.binary(min_size=1, max_size=9), min_size=1),
    st.floats(0, 1e5),
)
def test_an_album_gives_the_last_picture_that_has_begun(pictures, second):
    pictures = dict(sorted(pictures.items()))
    start = max((start for start in pictures if start <= second), default=min(pictures))
    assert album.picture_at(album.pack(pictures), second) == pictures[start]


@settings(max_examples=15)
@given(st.lists(st.floats(0.5, 20), min_size=4, max_size=30))
def test_every_shot_of_the_busiest_footage_has_a_picture_within_2_mb_an_hour(lengths):
    starts = np.cumsum([0, *lengths]).tolist()
    made = encoded([Thumbnail(start, NOISE, (192, 108)) for start in starts[:-1]], starts[-1])
    assert len(made) / starts[-1] * 3600 < 2e6
    for start in starts[:-1]:
        width, height = Image.open(io.BytesIO(album.picture_at(made, start))).size
        assert 16 <= width <= 192 and abs(height - width * 9 / 16) <= 1
