import numpy as np
import pytest

from vindex.media.audio.sound import SPEECH_RATE, speech_samples
from vindex.media.container.survey import survey

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(("inputs", "live"), [(2, 1), (3, 2), (8, 3), (10, 9)])
def test_each_of_a_cameras_inputs_is_heard(studio, tmp_path, inputs, live):
    sound = "|".join("0.2*sin(2700*t)" if channel == live else "0" for channel in range(inputs))
    making = f"-i film.y4m -f lavfi -i aevalsrc={sound}:s=48000 -t 2 -c:a pcm_s24le"
    path = str(studio.ffmpeg(making, tmp_path / "camera.mxf"))
    heard = speech_samples(path, next(filter(None, survey(path))).landmarks, 0.5, 1.5)
    assert [len(samples) for samples in heard.values()] == [SPEECH_RATE] * inputs
    assert [channel for channel in heard if np.abs(heard[channel]).max() > 0.1] == [live]


def test_sound_that_cannot_be_decoded_is_named(studio, tmp_path):
    making = "-f lavfi -i color=s=64x36:r=2:d=1 -f lavfi -i sine=d=1 -c:v mpeg4 -c:a alac"
    path = studio.ffmpeg(making, tmp_path / "phone.mov")
    assert next(filter(None, survey(str(path)))).footage.damage is None
    path.write_bytes(path.read_bytes().replace(b"alac", b"apac"))  # an iPhone's spatial audio
    assert "no decoder for its sound" in next(filter(None, survey(str(path)))).footage.damage
