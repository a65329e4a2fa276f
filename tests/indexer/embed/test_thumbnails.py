"""The small pictures that an index keeps."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image

import vindex
from tests.support import released
from vindex.media.demo import write_film


def pixels(file):
    return np.asarray(Image.open(io.BytesIO(file)).convert("RGB").resize((16, 9)), float)


def looks_right(library, asset, time):
    """The films pan, so it need only look like some part of its shot."""
    [shot] = (shot for shot in library.shots(asset) if shot.start <= time < shot.end)
    stored, times = pixels(library.picture(asset, time)), np.linspace(shot.start, shot.end, 9)
    sharp = (pixels(library.thumbnail(asset, at, 64)) for at in times[:-1] + 0.01)
    return any(np.abs(stored - frame).mean() < 12 for frame in sharp)


def test_each_shot_has_its_own_picture_which_outlasts_the_file(library, tmp_path):
    film = tmp_path / "film.mp4"
    write_film(film, [("cat", 22), ("rocket", 0.6), ("galaxies", 2), ("coffee", 21)])
    library.add(film)
    shots = library.shots(film)
    assert len(shots) == 4
    for shot in shots:
        assert looks_right(library, film, shot.start + 0.1)
        assert library.picture(film, shot.start) == library.picture(film, shot.start + 0.1)
    kept = library.picture(film, shots[-1].end)
    film.unlink()
    assert library.picture(film, shots[-1].end) == kept


def test_an_index_of_the_first_format_gains_them_on_the_next_build(tmp_path):
    released.unpack(tmp_path)
    with vindex.Library(tmp_path / "index") as library:
        with pytest.raises(vindex.NotFoundError, match="no picture"):
            library.picture("MAM-17")
        assert library.build(tmp_path / "footage").seconds == 0
        shots = library.shots("MAM-17")
        assert len(shots) > 1
        for shot in shots:
            assert looks_right(library, "MAM-17", (shot.start + shot.end) / 2)


def test_a_replaced_file_has_its_new_pictures(library, root, shots):
    library.build(root)
    shutil.copy(shots["coffee"], root / "cat.mp4")
    library.build(root)
    assert looks_right(library, root / "cat.mp4", 1)
