"""Every form of the film gives the same pictures at the same times."""

import io

import av
import numpy as np
import pytest
from PIL import Image

from tests.support.forms import FORMS, REMUX, SCENES
from tests.support.sampled import sampled
from vindex.media.container.survey import survey
from vindex.media.decode import seek
from vindex.media.decode.convert import PictureConverter
from vindex.media.shots import exact, sampling

SIZE = (96, 96)


def result(task):
    return [message for message in task if message is not None]


@pytest.fixture(scope="module")
def scene_of(studio):
    """Names the scene that a picture shows, if it is upright and of the right colour."""
    with av.open(str(studio["long_gop.mp4"])) as film:
        known = [
            (frame.time, PictureConverter().views(frame, *SIZE)[0])
            for frame in film.decode(video=0)
        ]

    def name(picture):
        errors = [np.abs(picture - other).mean() for _, other in known]
        assert min(errors) < 20
        return next(scene for scene, _, end in SCENES if known[np.argmin(errors)][0] < end - 0.01)

    return name


@pytest.mark.parametrize("name", FORMS)
def test_scenes_are_sampled_at_their_times(studio, scene_of, monkeypatch, name):
    monkeypatch.setattr(sampling, "_SEGMENT_SAMPLES", 4)  # so that each segment must seek
    hidden, [surveyed] = FORMS[name].hidden, result(survey(str(studio[name])))
    assert surveyed.footage.duration == pytest.approx(12 - hidden, abs=0.1)
    assert (surveyed.footage.damage, surveyed.footage.timecode) == (None, FORMS[name].timecode)
    found = sampled(studio[name])
    seen = [scene_of(picture[0]) for picture in found.pictures]
    shown = [scene for scene in SCENES if scene[2] > hidden]
    assert (list(dict.fromkeys(seen)), found.damaged) == ([scene for scene, _, _ in shown], [])
    assert found.cuts == [found.edges[seen.index(scene)] for scene, _, _ in shown[1:]]
    starts = [start - hidden for _, start, _ in shown[1:]]
    assert found.cuts == pytest.approx(
        starts, abs=0.002 if surveyed.footage.frame_rate == 25 else 0.03
    )


@pytest.mark.parametrize(
    "name", ["short_gop.mp4", "long_gop.mp4", "xdcam.mxf", "vp9.webm", "h264.avi"]
)
def test_cuts_are_found_in_footage_too_large_to_decode_whole(studio, monkeypatch, name):
    monkeypatch.setattr(sampling, "_CHEAP_PIXEL_RATE", 0)
    starts = [start for _, start, _ in SCENES[1:]]
    assert sampled(studio[name]).cuts == pytest.approx(starts, abs=0.002)


@pytest.mark.parametrize("name", FORMS)
def test_an_exact_boundary_lands_on_the_frame_of_its_cut(studio, name):
    [surveyed] = result(survey(str(studio[name])))
    cuts = [start - FORMS[name].hidden for _, start, _ in SCENES[2:]]
    guesses = [cuts[0] - 0.7, cuts[1] + 0.6]
    [moved] = result(exact.exact_times(str(studio[name]), surveyed.landmarks, guesses, 12))
    assert moved == pytest.approx(cuts, abs=0.002 if surveyed.footage.frame_rate == 25 else 0.03)


@pytest.mark.parametrize(
    "name", ["rotated_90.mov", "anamorphic.mp4", "joined.ts", "screen_recording.mp4"]
)
def test_a_thumbnail_shows_what_is_on_screen_upright(studio, scene_of, name):
    [surveyed] = result(survey(str(studio[name])))
    [jpeg] = seek.thumbnail(str(studio[name]), surveyed.landmarks, 6.0, 160)
    picture = Image.open(io.BytesIO(jpeg))
    assert picture.size == (160, 90)
    assert scene_of(np.asarray(picture.resize(SIZE)).astype(int)) == "rocket"


def test_a_clock_that_was_never_set_gives_no_recording_date(studio, tmp_path):
    path = studio.ffmpeg(
        f"{REMUX} -metadata creation_time=1970-01-01T00:00:05Z", tmp_path / "a.mov"
    )
    [surveyed] = result(survey(str(path)))
    assert surveyed.footage.recorded is None


@pytest.mark.parametrize("name", ["open_gop.mp4", "interlaced.MTS", "intra_refresh.mp4"])
def test_only_intra_refresh_is_decoded_from_an_earlier_keyframe(studio, name):
    [surveyed] = result(survey(str(studio[name])))
    is_gradual = (surveyed.landmarks["whole"] > surveyed.landmarks["time"]).any()
    assert is_gradual == (name == "intra_refresh.mp4")
