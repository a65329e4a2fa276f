"""Whisper itself, on speech that is synthesised at known times."""

import subprocess
import threading

import pytest

import vindex
from tests.support.forms import X264
from tests.support.programs import program
from vindex.indexer.text.transcription import Transcriber
from vindex.models.backbone import devices

pytest.importorskip("faster_whisper")
MODEL = "openai/whisper-base"
PICTURE = "-f lavfi -i color=blue:s=64x36:r=5:d=60"
MUSIC = "aevalsrc='0.2*sin(2*PI*t*220*pow(2,mod(floor(3*t)*7,12)/12))+0.1*sin(2*PI*t*110)':d=60"


@pytest.fixture
def say(tmp_path):
    def speak(text):
        path = tmp_path / f"{abs(hash(text))}.wav"
        subprocess.run(
            [program("espeak-ng"), "-v", "en-us", "-s", "140", "-w", path, text], check=True
        )
        return path

    return speak


def starts(library, words, **filters):
    return [hit.start for hit in library.search(said=words, **filters)]


def test_words_are_timed_on_any_track_although_the_sound_starts_late_and_music_gives_none(
    library, studio, say, tmp_path
):
    first = say("Good morning everyone, and welcome to the meeting.")
    second = say("Thank you very much for coming here today.")
    inputs = f"{PICTURE} -f lavfi -i anullsrc=d=60 -itsoffset 3 -i {first} -i {second}"
    making = f"{inputs} -map 0 -map 1 -map 2 -map 3 -filter:a:2 adelay=41000 {X264} -c:a aac"
    talks = [studio.ffmpeg(making, tmp_path / f"talk.{suffix}") for suffix in ("mkv", "mp4", "ts")]
    music = studio.ffmpeg(f'{PICTURE} -f lavfi -i "{MUSIC}" {X264}', tmp_path / "music.mp4")
    library.build([*talks, music])
    assert starts(library, "good morning") == []
    report = library.build([*talks, music], speech=MODEL, language="en")
    assert (report.transcribed, report.seconds) == (4, 0)
    for talk in talks:
        assert starts(library, "good morning", within=talk) == [pytest.approx(3, abs=1)], talk
        assert starts(library, "thank you", within=talk) == [pytest.approx(41, abs=1)], talk
    assert library.transcript(music) == []
    assert library.build(talks, speech=MODEL).transcribed == 0


def test_an_interrupted_transcription_resumes_and_repeats_nothing(
    library, studio, say, tmp_path, monkeypatch
):
    monkeypatch.setattr(Transcriber, "stretch_seconds", 32)
    inputs = f"{PICTURE} -i {say('Good morning everyone, and welcome to the meeting.')}"
    path = studio.ffmpeg(
        f"{inputs} -af aresample=16000,apad=whole_dur=30,aloop=1:480000 {X264}",
        tmp_path / "talk.mp4",
    )
    cancel = threading.Event()
    with pytest.raises(vindex.CancelledError):
        library.build(
            path,
            speech=MODEL,
            cancel=cancel,
            progress=lambda now: now.stage == "transcribing" and now.fraction and cancel.set(),
        )
    assert len(starts(library, "good morning")) == 1
    library.build(path, speech=MODEL)
    assert starts(library, "good morning") == pytest.approx([0, 30], abs=1)
    assert library.transcript(path)[0].text.lower().startswith("good morning")
    monkeypatch.setattr(Transcriber, "stretch_seconds", 300)
    assert library.build(path, speech=MODEL, language="en", redo=True).transcribed == 1
    assert starts(library, "good morning") == pytest.approx([0, 30], abs=1)


def test_when_the_gpu_cannot_run_whisper_the_cpu_does_and_the_user_is_told_once(
    library, studio, say, tmp_path, monkeypatch
):
    for seconds in (8, 9):
        inputs = f"{PICTURE} -i {say('Good morning everyone, and welcome to the meeting.')}"
        library.build(studio.ffmpeg(f"{inputs} -t {seconds} {X264}", tmp_path / f"{seconds}.mp4"))
    monkeypatch.setattr(devices, "card_count", lambda: 1)
    monkeypatch.setattr(Transcriber, "count_gpus", lambda *_: 1)
    report = library.build(tmp_path.glob("*.mp4"), speech=MODEL, language="en")
    assert ["GPU" in warning.reason for warning in report.warnings] == [True]
    assert len(starts(library, "good morning")) == report.transcribed == 2


MIXES = {  # and how often the second speaker is heard
    "opposite wiring": ("[1]pan=stereo|c0=c0|c1=-1*c0", 0),
    "noise on the other": ("anoisesrc=d=6:a=0.9:r=22050[n];[1]volume=0.1[v];[n][v]join", 0),
    "two microphones": ("[1]asplit[a][b];[b]adelay=30,highpass=300[c];[a][c]join", 0),
    "two speakers at once": ("[1]apad[a];[2]apad[b];[a][b]join", 1),
}


def test_speech_on_any_channel_is_heard_once(library, studio, say, tmp_path):
    first = say("Good morning everyone, and welcome to the meeting.")
    second = say("Thank you very much for coming here today.")
    expected = {}
    for name, (mixing, count) in MIXES.items():
        making = f'{PICTURE} -i {first} -i {second} -filter_complex "{mixing}" -t 6 {X264}'
        expected[studio.ffmpeg(f"{making} -c:a pcm_s16le", tmp_path / f"{name}.mov")] = [1, count]
    library.build(list(expected), speech=MODEL, language="en")
    for path, counts in expected.items():
        found = [starts(library, words, within=path) for words in ("good morning", "thank you")]
        assert list(map(len, found)) == counts, path.name
        assert " ".join(line.text for line in library.transcript(path)).count("morning") == 1


def test_only_full_subtitles_stand_in_for_a_transcription(library, studio, tmp_path):
    def cue(text, seconds=30):
        return f"1\n00:00:00,000 --> 00:00:{seconds:02},000\n{text}\n"

    files = {
        "full.srt": cue("Hello."),
        "signs.en.forced.srt": cue("LONDON"),
        "sparse.srt": cue("LONDON", 2),
        "drone.srt": cue("ISO 100, EV 0, GPS (1.0, 2.0)"),
    }
    (folder := tmp_path / "videos").mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
        stem, quiet = name.partition(".")[0], f"{PICTURE} -f lavfi -i anullsrc=r=8000:d=1"
        studio.ffmpeg(f"{quiet} -metadata title={stem} {X264}", folder / f"{stem}.mkv")
    flagged = f"-i {folder}/full.mkv -i {folder}/full.srt -c copy -disposition:s forced"
    studio.ffmpeg(flagged, folder / "flagged.mkv")
    assert library.build(folder / "full.mkv", speech=MODEL).transcribed == 0
    assert library.build(folder, speech=MODEL).transcribed == 4
