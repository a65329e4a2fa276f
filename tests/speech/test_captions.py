"""CEA-608 captions, put into real video streams as a broadcast encoder would."""

from fractions import Fraction

import av
import numpy as np
import pytest

from vindex.media.subtitle_reader import read_file
from vindex.media.survey import survey
from vindex.media.video import Footage

LOAD, SHOW, WIPE, ROLL, NEW_LINE, ROW_14, ROW_15 = (
    f"\x14{code}" * 2 for code in "\x20\x2f\x2c\x25\x2d\x50\x70"
)
POP_ON = {
    0: f"{LOAD}{ROW_14}THE GREEN {ROW_15}LANTERN.",
    30: SHOW,
    40: f"{LOAD}{ROW_15}PURPLE LADDER.",
    90: SHOW,
    150: WIPE,
    170: LOAD,
}
ROLL_UP = {
    30: f"{ROLL}{NEW_LINE}{ROW_15}THE GREEN LANTERN.",
    90: f"{ROLL}{NEW_LINE}{ROW_15}PURPLE LADDER.",
    150: WIPE,
}


def pairs(text):
    """Each byte has odd parity."""
    data = bytes(code | 0x80 * (code.bit_count() % 2 == 0) for code in text.encode())
    return [data[at : at + 2] for at in range(0, len(data), 2)]


def write_captioned(path, codec, script):
    due = {at + n: pair for at, text in script.items() for n, pair in enumerate(pairs(text))}
    with av.open(path, "w") as output:
        stream = output.add_stream(codec, 30, {"bf": "2"}, width=64, height=48)
        frames = [av.VideoFrame.from_ndarray(np.full((48, 64, 3), n, np.uint8)) for n in range(180)]
        for packet in (packet for frame in [*frames, None] for packet in stream.encode(frame)):
            data = bytes(packet)
            user = b"GA94\x03\x41\xff\xfc" + due.get(packet.pts, b"\x80\x80") + b"\xff"
            if codec == "libx264":
                at = max(data.rfind(b"\x00\x00\x01" + bytes([kind])) for kind in (0x65, 0x41, 0x01))
                unit = b"\x00\x00\x01\x06\x04\x0e\xb5\x00\x31" + user + b"\x80"
            else:
                at, unit = data.index(b"\x00\x00\x01\x01"), b"\x00\x00\x01\xb2" + user
            captioned = av.Packet(data[:at] + unit + data[at:])
            for name in ("pts", "dts", "time_base", "is_keyframe"):
                setattr(captioned, name, getattr(packet, name))
            captioned.stream = stream
            output.mux(captioned)


def check(cues):
    assert [cue.text for cue in cues] == ["THE GREEN LANTERN.", "PURPLE LADDER."]
    assert [(cue.start, cue.end) for cue in cues] == [
        pytest.approx(span, abs=0.3) for span in ((1, 3), (3, 5))
    ]


@pytest.mark.parametrize("script", [POP_ON, ROLL_UP], ids=["pop-on", "roll-up"])
@pytest.mark.parametrize(("codec", "suffix"), [("libx264", "mp4"), ("mpeg2video", "ts")])
def test_captions_in_the_video_stream_are_read(tmp_path, codec, suffix, script):
    path = str(tmp_path / f"news.{suffix}")
    write_captioned(path, codec, script)
    with av.open(path) as written:
        assert next(written.decode(video=0)).side_data.get("A53_CC")
    [track] = next(filter(None, survey(path))).cues
    check(track.cues)


def test_a_scenarist_file_and_a_quicktime_caption_track_are_read(studio, tmp_path):
    lines = (
        f"00:00:{at // 30:02}:{at % 30:02}\t{' '.join(pair.hex() for pair in pairs(text))}"
        for at, text in POP_ON.items()
    )
    file = tmp_path / "news.scc"
    file.write_text("\n\n".join(["Scenarist_SCC V1.0", *lines]))
    check(*read_file(str(file), Footage(6, Fraction(30000, 1001))))
    movie = studio.ffmpeg(f"-i film.mp4 -i {file} -map 0:v -map 1 -c copy", tmp_path / "news.mov")
    [track] = next(filter(None, survey(str(movie)))).cues
    check(track.cues)
