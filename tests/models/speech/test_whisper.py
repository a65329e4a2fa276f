"""Chunks of speech that Whisper cannot write out in one go."""

import subprocess

import numpy as np
import pytest

from tests.support.programs import program
from vindex.indexer.text.transcription import whisper_folder
from vindex.models import compiled
from vindex.models.speech import whisper

pytest.importorskip("faster_whisper")


@pytest.fixture(scope="module")
def pipeline():
    compiled.onnxruntime()
    return whisper._load(str(whisper_folder(compiled.ModelFolder.default(), "base")), None)


def heard(pipeline, text):
    speaking = [program("espeak-ng"), "-v", "en-us", "-s", "140", "--stdout", text]
    sound = subprocess.run(speaking, capture_output=True, check=True).stdout
    converting = [program("ffmpeg"), *"-v error -i - -ar 16000 -f f32le -".split()]
    data = subprocess.run(converting, input=sound, capture_output=True, check=True).stdout
    chunks = whisper._words(pipeline, np.frombuffer(data, np.float32), "en")
    words = sorted((word for chunk in chunks for word in chunk), key=lambda word: word.start)
    return [word.text.strip(".,!").lower() for word in words]


def test_speech_that_repeats_itself_is_kept(pipeline):
    words = heard(pipeline, "Good morning. " + 6 * "Thank you very much for coming. ")
    assert (words[:2], words.count("coming")) == (["good", "morning"], 6)


def test_no_speech_is_lost_where_the_tokens_run_out(pipeline, monkeypatch):
    monkeypatch.setattr(pipeline.model, "max_length", 48)  # so that English is as dense as Tamil
    words = heard(
        pipeline,
        "Good morning everyone, and welcome to the meeting. Thank you very much for coming here "
        "today. We have a lot of work to do this year. Please open the window.",
    )
    wanted = ["morning", "meeting", "today", "year", "window"]
    assert [word for word in words if word in wanted] == wanted
