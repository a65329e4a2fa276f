"""Transcription against the plain transformers pipeline."""

import subprocess
import sys

import vindex
from benchmarks.measure import VINDEX, ffmpeg, run, show
from vindex.models.backbone import DEFAULT_SPEECH_MODEL

PLAIN = """
import sys, transformers
listen = transformers.pipeline("automatic-speech-recognition", sys.argv[1])
listen(open(sys.argv[2], "rb").read(), return_timestamps="word", generate_kwargs={"num_beams": 1})
"""


def main(bench):
    sentences = [text for row in bench.lines("clips/captions.jsonl") for text in row["captions"]]

    def make(folder):
        words, text = folder / "words.wav", ". ".join(sentences[::200])
        subprocess.run(["espeak-ng", "-v", "en-us", "-s", "150", "-w", words, text], check=True)
        # Each 20 s of speech is followed by 20 s of silence.
        gaps = "asetpts='PTS+floor(T/20)*20/TB',aresample=16000:async=1,apad"
        blank = "-f", "lavfi", "-i", "color=s=64x36:r=2"
        ffmpeg(*blank, "-i", words, "-af", gaps, "-t", 200, folder / "talk.mkv")

    talk = bench.made("talk", make) / "talk.mkv"
    with vindex.Library(bench.fresh("index")) as library:
        library.fetch(speech=True)
    plain = run(sys.executable, "-c", PLAIN, DEFAULT_SPEECH_MODEL, talk).seconds
    ours = run(*VINDEX, "build", talk, "--speech", "--index", bench.fresh("index")).seconds
    show(
        "200 s, half of it silence, whole process",
        f"{plain / ours:.1f}x ({plain:.0f} s, {ours:.1f} s)",
    )
