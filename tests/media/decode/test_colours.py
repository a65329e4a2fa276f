"""Pictures that are not plain YUV: transparent artwork, and Dolby Vision."""

import io
import re

import numpy as np
import pytest
from PIL import Image

from tests.support.cameras import surveyed
from tests.support.programs import ffmpeg
from tests.support.sampled import sampled
from vindex.media import STILLS
from vindex.media.decode import seek

pytestmark = pytest.mark.quick

PICTURE = np.asarray(Image.open(STILLS / "coffee.jpg").resize((128, 72)))
BT709_TO_LMS = np.array(
    [[0.2958, 0.6231, 0.0811], [0.1562, 0.7273, 0.1165], [0.0351, 0.1566, 0.8083]]
)
LMS_TO_IPT = np.array([[0.4, 0.4, 0.2], [4.455, -4.851, 0.396], [0.8056, 0.3572, -1.1628]])
UNMIX = np.linalg.inv(0.94 * np.eye(3) + 0.02)
HEVC = "-c:v libx265 -preset ultrafast -crf 5 -x265-params log-level=none:keyint=1"


def shown(path):
    [jpeg] = seek.thumbnail(str(path), surveyed(path).landmarks, 0, 128)
    return np.asarray(Image.open(io.BytesIO(jpeg)), float)


@pytest.mark.parametrize("codec", ["libvpx -auto-alt-ref 0", "libvpx-vp9"])
def test_black_artwork_on_a_transparent_ground_can_be_seen(tmp_path, codec):
    artwork = np.zeros((64, 64, 4), np.uint8)
    artwork[:, :32, 3] = 255
    Image.fromarray(artwork).save(tmp_path / "logo.png")
    options = f"-loop 1 -t 0.2 -i logo.png -pix_fmt yuva420p -c:v {codec}"
    path = ffmpeg(options, tmp_path / "logo.webm", cwd=tmp_path)
    for picture in (shown(path), sampled(path, 64).pictures[0][0]):
        assert (picture[:, :24].mean(), picture[:, 40:].mean()) == pytest.approx((0, 128), abs=4)


def in_ipt(path, encoder, stretch=1):
    """The picture as profile 5 holds it, with its signal stretched around the middle."""
    light = ((PICTURE / 255) ** 2.4 * 0.01) @ BT709_TO_LMS.T
    power = light**0.1593
    ipt = ((0.8359 + 18.8516 * power) / (1 + 18.6875 * power)) ** 78.84 @ LMS_TO_IPT.T
    codes = (ipt * stretch + [0, 0.5, 0.5]).clip(0, 1) * 1023
    raw = path.with_suffix(".raw")
    raw.write_bytes(codes.round().astype("<u2").transpose(2, 0, 1).tobytes() * 2)
    source = f"-f rawvideo -pix_fmt yuv444p10le -s 128x72 -color_range pc -i {raw}"
    return ffmpeg(
        f"{source} -vf scale=out_range=pc,format=yuv420p10le -color_range pc {encoder}", path
    )


def metadata_unit(stretch):
    """An HEVC unit with a Dolby Vision RPU, whose curves undo the stretch."""

    def bits(value, count):
        return f"{round(value) % 2**count:0{count}b}"

    def unsigned(*values):
        return "".join(f"{value + 1:0{2 * (value + 1).bit_length() - 1}b}" for value in values)

    def coefficient(value):
        return unsigned(0) + bits(value * 2**23, 23)  # Each is from 0 to 1.

    text = bits(2, 6) + bits(18, 11) + "00000000" + "1000" + unsigned(23) + "011"
    text += unsigned(2, 2, 4) + "000001" + "10" + unsigned(0, 0, 0)
    text += (unsigned(1) + bits(0, 10) + bits(500, 10) + bits(523, 10)) * 3 + unsigned(0, 0)
    for neutral in (0, 0.5, 0.5):
        line = coefficient(neutral - neutral / stretch) + coefficient(1 / stretch)
        text += (unsigned(0, 0) + "0" + line) * 2
    text += unsigned(0, 0, 1)
    text += "".join(bits(value * 2**13, 16) for value in np.linalg.inv(LMS_TO_IPT).flat)
    text += "".join(bits(value * 2**28, 32) for value in (0, 0.5, 0.5))
    text += "".join(bits(value * 2**14, 16) for value in UNMIX.flat)
    text += bits(0xFFFF, 16) + bits(0, 64) + bits(12, 5) + "100001" + bits(0, 34) + unsigned(0)
    text += "0" * (-len(text) % 8 + 32)  # The checksum is not verified.
    payload = b"\x19" + int(text, 2).to_bytes(len(text) // 8) + b"\x80"
    return b"\0\0\1\x7c\1" + re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", payload)


def test_dolby_vision_5_is_shown_in_its_true_colours(tmp_path):
    stream = in_ipt(tmp_path / "base.hevc", f"{HEVC} -frames:v 1", stretch=1.6).read_bytes()
    path = tmp_path / "dolby.hevc"
    path.write_bytes((stream + metadata_unit(stretch=1.6)) * 2)
    assert surveyed(path).footage.damage is None
    true = PICTURE * (100 / 203) ** (1 / 2.4)  # Its white is 100 nits.
    assert np.abs(shown(path) - true).mean() < 6


@pytest.mark.parametrize(
    ("encoder", "tag", "dolby_tag"),
    [
        (f"{HEVC} -tag:v hvc1", b"hvc1", b"dvh1"),
        ("-c:v libaom-av1 -cpu-used 8 -crf 5", b"av01", b"dav1"),
    ],
)
def test_dolby_vision_without_metadata_gets_the_usual_colours_and_says_so(
    tmp_path, encoder, tag, dolby_tag
):
    path = in_ipt(tmp_path / "dolby.mp4", encoder)
    before, marker, header = path.read_bytes().rpartition(b"moov")
    path.write_bytes(before + marker + header.replace(tag, dolby_tag))
    assert "Dolby Vision" in surveyed(path).footage.damage
    assert np.abs(shown(path) - PICTURE * (100 / 203) ** (1 / 2.4)).mean() < 6
