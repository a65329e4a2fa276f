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
