from fractions import Fraction

import av
import pytest

from tests.support.captions import POP_ON, ROLL_UP, pairs, write_captioned
from vindex.media.container.survey import survey
from vindex.media.text.cea608 import Captions
from vindex.media.text.cleanup import spoken
from vindex.media.text.sidecar import read_file
from vindex.media.types import VideoInfo

pytestmark = pytest.mark.quick


def check(cues):
    assert [cue.text for cue in cues] == ["THE GREEN LANTERN.", "PURPLE LADDER."]
    assert [(cue.start, cue.end) for cue in cues] == [
        pytest.approx(span, abs=0.3) for span in ((1, 3), (3, 5))
    ]


@pytest.mark.parametrize("script", [POP_ON, ROLL_UP], ids=["pop-on", "roll-up"])
@pytest.mark.parametrize(
    ("codec", "suffix"), [("libx264", "mp4"), ("libx265", "mkv"), ("mpeg2video", "ts")]
)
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
    check(*read_file(str(file), VideoInfo(6, Fraction(30000, 1001))))
    movie = studio.ffmpeg(f"-i film.mp4 -i {file} -map 0:v -map 1 -c copy", tmp_path / "news.mov")
    [track] = next(filter(None, survey(str(movie)))).cues
    check(track.cues)


def test_a_maccaption_file_is_read(tmp_path):
    def line(frame, pair):
        """One SMPTE 334 packet of caption data, with one command."""
        packet = f"6101109669104F43000072E1FC{pair.hex().upper()}7400000000"
        return f"00:00:{frame // 30:02}:{frame % 30:02}\t{packet}"

    lines = (
        line(at + n, pair) for at, text in POP_ON.items() for n, pair in enumerate(pairs(text))
    )
    file = tmp_path / "news.mcc"
    file.write_text("\n".join(["File Format=MacCaption_MCC V1.0", "Time Code Rate=30DF", *lines]))
    check(*read_file(str(file), VideoInfo(6, Fraction(30000, 1001))))


def on_second_channel(text):
    return text.replace("\x14", "\x1c")


@pytest.mark.parametrize("script", [POP_ON, ROLL_UP], ids=["pop-on", "roll-up"])
def test_channels_that_take_turns_are_kept_apart(script):
    """CC1 and CC2 share the first field. CC3 shares the second with data about the programme."""
    captions = Captions()
    for frame, text in script.items():
        spanish = text.replace("THE GREEN", "UNA VERDE").replace("PURPLE", "MORADA")
        for field, words in [
            (0xFC, text),
            (0xFC, on_second_channel(spanish)),
            (0xFD, text.replace("PURPLE", "VIOLET") + "\x01\x03NEWS\x0f\x10"),
        ]:
            captions.add(frame / 30, b"".join(bytes([field]) + pair for pair in pairs(words)))
    channels = {number: spoken(cues) for number, cues in captions.channels(6).items()}
    check(channels.pop(1))
    assert {number: [cue.text for cue in cues] for number, cues in channels.items()} == {
        2: ["UNA VERDE LANTERN.", "MORADA LADDER."],
        3: ["THE GREEN LANTERN.", "VIOLET LADDER."],
    }
