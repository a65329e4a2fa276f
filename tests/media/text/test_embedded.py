"""Text tracks that FFmpeg can read out of a container, but has no decoder for."""

import pytest

from vindex.media.container.survey import survey

pytestmark = pytest.mark.quick
VTT = (
    "WEBVTT\n\n00:00.500 --> 00:01.500\n<v Ann>green &amp; <i>lantern</i>\n1984\n\n"
    "00:02.000 --> 00:03.000\npurple ladder\n"
)


def track_of(path):
    [track] = next(filter(None, survey(str(path)))).cues
    return [(round(cue.start, 2), round(cue.end, 2), cue.text) for cue in track.cues]


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "a.vtt").write_text(VTT)
    return f"-f lavfi -i color=s=64x36:r=2:d=4 -i {tmp_path}/a.vtt -c:v mpeg4"


def test_webvtt_in_matroska_is_read(studio, tmp_path, inputs):
    """mkvmerge stores the cues as SubRip's are stored, but under another codec id."""
    _, *cues = VTT.replace("00:0", "00:00:0").replace(".", ",").split("\n\n")
    (tmp_path / "a.srt").write_text("\n\n".join(f"{n + 1}\n{cue}" for n, cue in enumerate(cues)))
    making = f"{inputs.replace('.vtt', '.srt')} -c:s copy -metadata:s:s title=12345678"
    path = studio.ffmpeg(making, tmp_path / "a.mkv")
    data = path.read_bytes()
    for old, new in [  # The title gives up the two bytes that the id needs.
        (b"\x86\x8bS_TEXT/UTF8", b"\x86\x8dS_TEXT/WEBVTT"),
        (b"\x53\x6e\x8812345678", b"\x53\x6e\x86123456"),
    ]:
        assert old in data
        data = data.replace(old, new)
    path.write_bytes(data)
    assert track_of(path) == [(0.5, 1.5, "green & lantern 1984"), (2, 3, "purple ladder")]


def test_ttml_in_mp4_is_read(studio, tmp_path, inputs):
    path = studio.ffmpeg(f"{inputs} -c:s ttml", tmp_path / "a.mp4")
    assert track_of(path) == [(0.5, 1.5, "green & lantern 1984"), (2, 3, "purple ladder")]


def box(kind, contents):
    return (8 + len(contents)).to_bytes(4) + kind + contents


def test_webvtt_in_mp4_is_read_and_a_cue_that_spans_samples_is_one(studio, tmp_path, inputs):
    """FFmpeg cannot write such a track, so a QuickTime text track is overwritten."""
    long, brief = (
        box(b"vttc", box(b"sttg", b"line:0") + box(b"payl", text.encode()))
        for text in ("<v Zoë>green &amp; lantern", "Oh")
    )
    samples = {"a": long, "b": long + brief, "c": box(b"vtte", b"")}
    fillers = {letter: letter * (len(sample) - 2) for letter, sample in samples.items()}
    cues = (f"00:0{n}.000 --> 00:0{n + 1}.000\n{text}" for n, text in enumerate(fillers.values()))
    (tmp_path / "a.vtt").write_text("\n\n".join(["WEBVTT", *cues]))
    path = studio.ffmpeg(f"{inputs} -c:s mov_text", tmp_path / "a.mp4")
    data = path.read_bytes().replace(b"tx3g", b"wvtt").replace(b"sbtl", b"text")
    for letter, filler in fillers.items():
        data = data.replace(len(filler).to_bytes(2) + filler.encode(), samples[letter])
    path.write_bytes(data)
    assert track_of(path) == [(0, 2, "green & lantern"), (1, 2, "Oh")]
