"""Transcription against the plain transformers pipeline, and spoken-word search at scale."""

import random
import shutil
import subprocess
import sys

import vindex
from benchmarks import large
from benchmarks.measure import VINDEX, alternating, ffmpeg, run, show
from vindex.media.video import Cue
from vindex.models.backbone import DEFAULT_SPEECH_MODEL
from vindex.store import contents, speech
from vindex.store.database import Database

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

    def transcribe(folder):
        shutil.copytree(large.index(bench, 1000), folder, dirs_exist_ok=True)
        chance = random.Random(0)
        with Database(folder, wait=0).writer() as access, access.transaction() as transaction:
            for content in contents.all_ids(transaction):
                speech.add(
                    transaction,
                    "simulated",
                    [Cue(at, at + 3.5, chance.choice(sentences)) for at in range(0, 600, 4)],
                    content=content,
                )

    with vindex.Library(bench.made("spoken-1000h", transcribe)) as library:
        searches = {
            "a rare phrase": {"said": "fondant baby"},
            "a common phrase": {"said": "a man is"},
            "common words, never in this order": {"said": "is a the man"},
            **{
                f"a sentence with {words!r}": {"text": "a kitchen", "said": words}
                for words in ("volcano", "piano", "guitar", "cooking", "a woman")
            },
        }
        seconds = alternating(
            {name: lambda _, one=one: library.search(**one) for name, one in searches.items()},
            range(5),
        )
    for name, value in seconds.items():
        show(f"--said, 1,000 h: {name}", f"{1000 * value:.0f} ms")
