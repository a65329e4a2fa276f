"""Files as cameras write them."""

from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.cameras import field_coded, shoot, sony, surveyed, timecode_track
from tests.support.programs import ffmpeg
from tests.support.sampled import sampled
from vindex.media.audio import sound
from vindex.media.container.source import Source
from vindex.media.decode import seek, transcode
from vindex.media.metadata import probe, timecode_tracks
from vindex.media.types import Specs

TRACK = "-timecode 00:00:00:00"
AVCHD = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
GREYS = [60] * 25 + [200] * 25  # The cut is at frame 225.


@pytest.fixture(scope="module", params=["MTS", "mp4"])
def camcorder(request, tmp_path_factory):
    path = field_coded(tmp_path_factory.mktemp("card") / "00001.MTS", GREYS)
    if request.param == "MTS":
        return path
    return ffmpeg(f"-i {path.name} -c copy", path.with_suffix(".mp4"), cwd=path.parent)


def test_field_coded_video_is_sampled_whole(camcorder):
    found = surveyed(camcorder)
    assert (found.footage.frame_rate, found.footage.damage) == (25, None)
    assert found.footage.duration == pytest.approx(18, abs=0.09)
    taken = sampled(camcorder, 32)
    assert taken.damaged == []
    greys = {round(picture.mean(), -1) for picture in taken.pictures}
    assert greys == {50, 210}  # in full range


def test_field_coded_video_is_entered_at_any_landmark(camcorder):
    landmarks = surveyed(camcorder).landmarks
    assert len(landmarks) > 5
    with Source(str(camcorder)) as source:
        whole = [time for time, _ in seek.frames_from(source, landmarks, 0)]
    assert np.diff(whole) == pytest.approx(0.04)
    for start in (5, 8.9, 9.1, 17):
        with Source(str(camcorder)) as source:
            opened = source.container
            time, frame = next(seek.frames_from(source, landmarks, start))
            assert source.container is opened  # It did not have to count from the start.
        assert time == pytest.approx(start, abs=0.041)
        assert frame.to_ndarray()[0, 0] == (60 if start < 9 else 200)


@pytest.mark.parametrize(
    ("packs", "recorded"),
    [
        ("02 1802201904 1924222410", "2019-04-24T21:24:10"),  # an hour east of Greenwich
        ("03 1300000000 182b201912 1931230000", "2020-01-01T04:30:00"),  # five and a half west
        ("02 18ff201904 1924000000", "2019-04-24T00:00:00"),  # no zone
        ("02 18ffffffff 19ffffffff", None),
        ("09 1802", None),
    ],
)
def test_an_avchd_camcorders_date_is_read(tmp_path, packs, recorded):
    path = field_coded(tmp_path / "00001.MTS", [60], AVCHD + bytes.fromhex(packs))
    assert surveyed(path).footage.recorded == recorded


@pytest.mark.parametrize("suffix", ["dv", "avi", "mov"])
@pytest.mark.parametrize("when", ["2005-06-07T08:09:10", "1998-12-31T23:59:00"])
def test_a_tapes_date_outranks_that_of_its_capture(tmp_path, suffix, when):
    dated = f"-c:v dvvideo -metadata creation_time={when}Z"
    shoot(tmp_path / "tape.dv", dated, seconds=0.08, size="720x576")
    captured = "-metadata date=2020-01-01 -metadata creation_time=2020-01-01T00:00:00Z"
    path = tmp_path / f"tape.{suffix}"
    if suffix != "dv":
        ffmpeg(f"-i tape.dv -c copy -r 25 -write_tmcd 0 {captured}", path, cwd=tmp_path)
    assert surveyed(path).footage.recorded == when


@pytest.mark.parametrize(
    ("date", "recorded"),
    [
        ("2020-08-28", "2020-08-28T00:00:00"),
        ("2020:08:28 10:11:12", "2020-08-28T10:11:12"),
        ("2020/08/28", "2020-08-28T00:00:00"),
        ("2020", None),
    ],
)
def test_a_compact_cameras_date_is_read(tmp_path, date, recorded):
    path = shoot(tmp_path / "a.avi", f"-metadata 'date={date}'", seconds=1)
    assert surveyed(path).footage.recorded == recorded


@pytest.mark.parametrize(
    ("rate", "edit", "label", "own_label"),
    [
        (50, timecode_track(900_012, 25, 1, 25), "10:00:00:24", "10:00:00:12"),
        (50, timecode_track(900_012, 50, 1, 25), "10:00:00:24", "10:00:00:12"),
        ("60000/1001", timecode_track(1800, 30000, 1001, 30, True), "00:01:00;04", "00:01:00;02"),
        (30, timecode_track(1_793_106, 600, 20, 30, True), "16:37:10;02", "16:37:10;02"),
        (24, timecode_track(1_693_445, 24, 1, 24, True), "19:36:00:05", "19:36:00:05"),
        (25, timecode_track(2**32 - 25, 25, 1, 25), "23:59:59:00", "23:59:59:00"),
        (25, sony(1, 2, 3, 24), "01:02:03:24", "01:02:03:24"),
        (50, sony(1, 2, 3, 24), "01:02:03:48", "01:02:03:24"),
        (50, sony(1, 2, 3, 49), "01:02:03:49", "01:02:03:49"),
    ],
)
def test_timecode_is_read_at_the_rate_of_its_track(tmp_path, rate, edit, label, own_label):
    footage = surveyed(shoot(tmp_path / "a.mov", TRACK, rate, 0.2, edit=edit)).footage
    assert (footage.timecode, str(Specs.from_json(footage.specs).timecode)) == (label, own_label)


def test_an_mxf_file_may_count_pairs_of_frames(tmp_path):
    def halved(data):
        start, base = b"\x15\x01\0\x08", b"\x15\x02\0\x02"
        data = data.replace(start + bytes(8), start + (900_012).to_bytes(8))
        return data.replace(base + (50).to_bytes(2), base + (25).to_bytes(2))

    path = shoot(tmp_path / "a.mxf", "-c:v mpeg2video", 50, 0.2, edit=halved)
    assert surveyed(path).footage.timecode == "10:00:00:24"


@pytest.fixture(scope="module")
def movie(tmp_path_factory):
    return shoot(tmp_path_factory.mktemp("movie") / "a.mov", TRACK, seconds=0.1)


@given(st.data())
def test_damage_to_a_timecode_track_raises_nothing(movie, data):
    content = bytearray(movie.read_bytes())
    track = content.rindex(b"trak") - 4
    for _ in range(6):
        content[data.draw(st.integers(track, len(content) - 1))] = data.draw(st.integers(0, 255))
    (damaged := movie.with_name("damaged.mov")).write_bytes(content)
    with damaged.open("rb") as file:
        timecode = timecode_tracks.in_quicktime_track(file)
    assert timecode is None or 0 <= timecode.at(Fraction(25)).frame <= 25 * 86_400


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("rotated_90.mov", {"rotation": 90, "stored_size": (180, 320), "is_mirrored": False}),
        ("rotated_270.mov", {"rotation": 270}),
        ("mirrored.mov", {"rotation": 180, "is_mirrored": True}),
        ("anamorphic.mp4", {"pixel_aspect": Fraction(4, 3), "stored_size": (240, 180)}),
        ("interlaced.MTS", {"sound": (1,), "rotation": 0}),
    ],
)
def test_a_files_start_tells_what_a_whole_pass_does(studio, name, expected):
    footage = surveyed(studio[name]).footage
    assert vars(Specs.from_json(footage.specs)).items() >= expected.items()
    assert list(probe.reread(str(studio[name]), footage)) == [footage]


def test_a_second_lens_is_named_as_left_out(library, tmp_path):
    path = shoot(tmp_path / "VID_001.insv", "-map 0 -map 0 -f mp4", seconds=1)
    [warning] = library.build(path).warnings
    assert "only one of its 2 video streams" in warning.reason
    assert library.asset(path).state == "partial"


@pytest.fixture(params=[str.upper, str.lower])
def card(request, tmp_path):
    """A P2 clip. Its two microphones hear something from 5 s and from 6 s on."""
    video, *sounds = (
        tmp_path / request.param(name)
        for name in ("VIDEO/0001AB.MXF", "AUDIO/0001AB00.MXF", "AUDIO/0001AB01.MXF")
    )
    video.parent.mkdir()
    sounds[0].parent.mkdir()
    for start, path in enumerate(sounds, 5):
        tone = f"-f lavfi -i sine=r=48000:d={8 - start} -af adelay={start}s"
        ffmpeg(f"{tone} -f mxf_opatom -mxf_audio_edit_rate 25", path)
    return shoot(video, "-c:v mpeg2video -g 1 -f mxf_opatom"), sounds


def onset(samples, rate):
    return (np.abs(samples) > 0.03).argmax() / rate


def test_a_cards_separate_sound_is_in_its_clips(card, tmp_path):
    video, _ = card
    found = surveyed(video)
    assert (found.footage.audio_channels, found.footage.damage) == (2, None)
    list(transcode.clip(str(video), found.landmarks, 4.4, 7, str(tmp_path / "clip.mp4")))
    for number, expected in enumerate((0.6, 1.6)):
        with av.open(str(tmp_path / "clip.mp4")) as clip:
            heard = np.concatenate([frame.to_ndarray()[0] for frame in clip.decode(audio=number)])
        assert onset(heard, 48_000) == pytest.approx(expected, abs=0.01)


def test_a_cards_separate_sound_can_be_transcribed(card):
    video, _ = card
    heard = sound.speech_samples(str(video), surveyed(video).landmarks, 4, 8)
    onsets = [onset(samples, sound.SPEECH_RATE) for samples in heard.values()]
    assert onsets == pytest.approx([1, 2], abs=0.01)


def test_a_link_on_a_card_is_not_followed(card, tmp_path):
    video, sounds = card
    sounds[0].symlink_to(sounds[0].rename(tmp_path / "private.mxf"))
    assert surveyed(video).footage.audio_channels == 1


def test_sound_that_a_file_lists_and_does_not_hold_is_named(tmp_path):
    def elsewhere(data):
        package = b"\x11\x01\0\x20"  # that of each track's source: the picture's, then the sound's
        at = data.index(package, data.index(package) + 1) + len(package)
        return data[: at + 16] + bytes(range(16)) + data[at + 32 :]

    tone = "-f lavfi -i sine=r=48000:d=1"
    path = shoot(tmp_path / "a.mxf", "-c:v mpeg2video", seconds=1, inputs=tone, edit=elsewhere)
    assert "sound is in separate files" in surveyed(path).footage.damage


@pytest.mark.parametrize(
    ("tags", "local"),
    [
        ({"com.apple.quicktime.creationdate": "2024-07-04T21:30:00-0700"}, "2024-07-04T21:30:00"),
        ({"date": "2024-07-04T21:30:00-0700"}, "2024-07-04T21:30:00"),
        ({"com.samsung.android.utc_offset": "+0900"}, "2024-07-05T13:30:00"),
        ({}, "2024-07-05T04:30:00"),
    ],
)
def test_the_cameras_own_clock_is_kept_beside_utc(tmp_path, tags, local):
    tags = tags | {"creation_time": "2024-07-05T04:30:00Z"}
    options = " ".join(f"-metadata {name}={value}" for name, value in tags.items())
    path = shoot(tmp_path / "a.mov", f"-movflags use_metadata_tags {options}", seconds=1)
    footage = surveyed(path).footage
    assert (footage.recorded, footage.recorded_local) == ("2024-07-05T04:30:00", local)
