import os
import socket

import numpy as np
import psutil
import pytest

from tests.support.forms import REMUX, VPX, X264, ts_part
from vindex.errors import UnreachableError, UnreadableError
from vindex.media.container.source import Source
from vindex.media.container.survey import survey
from vindex.media.decode.samples import decoded
from vindex.system import limits


def surveyed(path):
    return [message for message in survey(str(path)) if message is not None][-1]


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("empty.mp4", b"", "empty"),
        ("text.mp4", b"This download has expired.\n", "does not open"),
        ("A001_C001.R3D", b"\0\0\x01\x44RED2" + bytes(400), "camera raw"),
    ],
)
def test_a_file_that_should_be_a_video_fails_with_its_reason(tmp_path, name, data, reason):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(UnreadableError, match=reason):
        surveyed(tmp_path / name)


def test_a_codec_without_a_decoder_fails_with_its_reason(studio, tmp_path):
    path = tmp_path / "unknown.mov"
    path.write_bytes(studio["prores.mov"].read_bytes().replace(b"apco", b"zzzz"))
    with pytest.raises(UnreadableError, match="no decoder"):
        surveyed(path)


def test_sound_source_code_and_single_pictures_are_no_videos(studio, tmp_path):
    (tmp_path / "player.ts").write_text("export const title = (name: string) => name.trim();\n")
    sound = studio.ffmpeg("-i tone.m4a -c copy", tmp_path / "sound.mp4")
    still = studio.ffmpeg("-i cover.jpg", tmp_path / "logo.gif")
    assert [surveyed(path) for path in (tmp_path / "player.ts", sound, still)] == [False] * 3


@pytest.mark.parametrize("name", ["half.mp4", "half.mkv", "half.avi"])
def test_a_half_copied_file_says_how_much_plays(studio, tmp_path, name):
    making = f"-i film.y4m {X264}" if name.endswith("avi") else f"{REMUX} -movflags +faststart"
    data = studio.ffmpeg(making, tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) // 2])
    footage = surveyed(tmp_path / name).footage
    assert 2 < footage.duration < 10
    assert "of 12.0 s" in footage.damage


@pytest.mark.parametrize("name", ["short_gop.mp4", "mjpeg.avi", "h264.avi"])
def test_damage_in_the_middle_is_reported_and_the_rest_is_found(studio, library, tmp_path, name):
    data = bytearray(studio[name].read_bytes())
    data[len(data) * 3 // 10 : len(data) * 5 // 10] = np.random.default_rng(0).bytes(
        len(data) * 5 // 10 - len(data) * 3 // 10
    )
    (tmp_path / name).write_bytes(data)
    asset = library.add(tmp_path / name)
    assert (asset.state, asset.duration) == ("partial", 12)
    assert "damaged" in asset.reason
    [hit] = library.search("an astronaut", exact=True)
    assert (hit.start, hit.end) == (9.44, 12)


@pytest.mark.parametrize("name", ["hole.webm", "hole.mpg", "hole.wmv", "hole.ts"])
def test_a_hole_that_the_demuxer_steps_over_is_reported(studio, tmp_path, name):
    codec = f"-c:v libvpx {VPX}" if name.endswith("webm") else "-q:v 3"
    path = studio.ffmpeg(f"-i film.y4m {codec} -g 12", tmp_path / name)
    assert surveyed(path).footage.damage is None
    data = bytearray(path.read_bytes())
    data[len(data) // 4 : len(data) // 4 + len(data) // 2] = b"\xaa" * (len(data) // 2)
    path.write_bytes(data)
    assert "damaged near" in surveyed(path).footage.damage


def test_padding_between_rare_pictures_is_no_hole(studio, tmp_path):
    path = studio.ffmpeg(f"-i film.y4m -vf fps=1/3 {X264} -muxrate 2M", tmp_path / "slides.ts")
    assert surveyed(path).footage.damage is None


def test_a_broadcast_that_goes_on_in_another_programme_says_what_is_unread(studio, tmp_path):
    other = " -mpegts_start_pid 768 -mpegts_pmt_start_pid 1024 -mpegts_service_id 7"
    parts = ts_part(0, 6, "320x180", 0), ts_part(6, 12, "320x180", 0) + other
    path = tmp_path / "two.ts"
    path.write_bytes(b"".join(studio.ffmpeg(part, path).read_bytes() for part in parts))
    assert "stops at 6.0 s" in surveyed(path).footage.damage


def test_a_disk_that_fails_during_decoding_is_not_taken_for_damage(studio):
    path = str(studio["mjpeg.avi"])
    [segment] = surveyed(path).segments
    task = decoded(Source(path), segment)
    next(task)
    [file] = [file for file in psutil.Process().open_files() if file.path == path]
    with open("/proc/self/mem", "rb") as failing:  # Reading its first megabytes gives EIO.
        os.dup2(failing.fileno(), file.fd)
    with pytest.raises(UnreachableError, match="input/output error"):
        list(task)


def test_a_playlist_under_a_videos_name_opens_nothing_else(studio, tmp_path):
    (tmp_path / "real.ts").write_bytes(studio["clock_wrap.ts"].read_bytes())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:12\n#EXTINF:12,\n{}\n#EXT-X-ENDLIST\n"
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"
        for text in (
            "ffconcat version 1.0\nfile real.ts\n",
            hls.format("real.ts"),
            hls.format(address),
        ):
            (tmp_path / "list.mp4").write_text(text)
            with pytest.raises(UnreadableError, match="does not open"):
                surveyed(tmp_path / "list.mp4")
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    ("limit", "reason"), [("PICTURE_PIXELS", "320x180"), ("DURATION_SECONDS", "limit")]
)
def test_a_video_past_a_limit_is_refused(studio, monkeypatch, limit, reason):
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(UnreadableError, match=reason):
        surveyed(studio["long_gop.mp4"])
