"""Every container and codec gives each frame once, in order and at its time."""

import io

import av
import pytest

from tests.support import numbered
from tests.support.cameras import surveyed
from tests.support.programs import ffmpeg
from vindex.media.decode import seek, transcode

RATE, FRAMES = 25, 80
# Noise makes each frame fill an MPEG program stream's packet, as real footage does.
NOISY = "-vf noise=alls=30:allf=t"
H264 = "libx264 -preset superfast -g 12 -bf 2 -x264-params b-adapt=0:scenecut=0"
OPEN_GOP = "libx264 -preset superfast -g 12 -bf 3 -x264-params b-adapt=0:scenecut=0:open-gop=1"
HEVC = "libx265 -preset ultrafast -g 12 -bf 2 -x265-params log-level=none"
MPEG2, MPEG4 = (f"{codec} -g 12 -bf 2 -q:v 4" for codec in ("mpeg2video", "mpeg4"))
VPX = "-deadline realtime -cpu-used 8 -g 12"
DNXHR = "dnxhd -profile:v dnxhr_lb -pix_fmt yuv422p -s 384x224"
PAIRS = {
    **{f"h264.{suffix}": H264 for suffix in "mp4 mkv ts MTS mxf avi asf flv mpg h264".split()},
    **{f"open_gop.{suffix}": OPEN_GOP for suffix in "mp4 ts mxf avi mpg h264".split()},
    **{f"hevc.{suffix}": HEVC for suffix in "mp4 mov ts mpg hevc".split()},
    **{f"mpeg2.{suffix}": MPEG2 for suffix in "mxf ts avi asf".split()},
    "mpeg2.mpg": f"{MPEG2} {NOISY}",
    "h264_noisy.mpg": f"{H264} {NOISY}",
    "hevc_noisy.mpg": f"{HEVC} {NOISY}",
    "h264_50p.mxf": f"{H264} -vf setpts=N/50/TB -r 50",
    "mpeg4.avi": MPEG4,
    "mpeg4.asf": MPEG4,
    "vp8.webm": f"libvpx {VPX}",
    "vp9.webm": f"libvpx-vp9 {VPX}",
    "av1.mp4": "libaom-av1 -usage realtime -cpu-used 8 -g 12",
    "sorenson.flv": "flv -q:v 4",
    "wmv2.wmv": "wmv2 -q:v 4",
    "mjpeg.avi": "mjpeg -pix_fmt yuvj422p",
    "prores.mov": "prores -profile:v 0",
    "dnxhr.mxf": DNXHR,
    "animation.gif": "gif",
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("numbered") / "original.mp4"
    return numbered.write(path, numbered.steady(FRAMES, RATE), crf="10")


def assert_plays_in_order(path, rate=RATE):
    survey = surveyed(path)
    assert survey.footage.frame_rate == rate
    for first, stop in ((0, 8), (47, 62), (59, 66), (70, FRAMES)):
        span = str(path), survey.landmarks, first / rate, stop / rate
        preview = b"".join(filter(None, transcode.preview(*span, None)))
        list(transcode.clip(*span, clip := str(path.with_name("clip.mp4"))))
        for result in (io.BytesIO(preview), clip):
            assert [number for _, number in numbered.read(result)] == list(range(first, stop))


@pytest.mark.parametrize("name", PAIRS)
def test_previews_and_clips_have_each_frame_once_and_in_order(original, tmp_path, name):
    path = ffmpeg(f"-i {original} -c:v {PAIRS[name]}", tmp_path / name)
    assert_plays_in_order(path, 50 if "50p" in name else RATE)


def test_stamps_in_decoding_order_are_noticed_in_any_container(original, tmp_path):
    master = ffmpeg(f"-i {original} -c:v {H264}", tmp_path / "master.mxf")
    assert_plays_in_order(ffmpeg(f"-i {master} -c copy", tmp_path / "rewrapped.mp4"))


def test_a_long_program_stream_has_evenly_spaced_frames(tmp_path):
    """Among so many frames of mixed sizes, some get the stamp of the next."""
    making = "-f lavfi -i testsrc2=s=64x36:r=25:d=120 -vf noise=alls=20:allf=t"
    path = str(ffmpeg(f"{making} -c:v {H264} -crf 18", tmp_path / "long.mpg"))
    with av.open(path) as container:
        stamps = [packet.dts for packet in container.demux() if packet.dts]
    assert len(set(stamps)) < len(stamps)
    [times] = seek.frame_times(path, surveyed(path).landmarks, 0, 120)
    assert times == pytest.approx([number / RATE for number in range(120 * RATE)])
