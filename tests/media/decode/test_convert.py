import av
import numpy as np
import pytest
from PIL import Image, ImageCms

from tests.support.forms import X264, hdr
from tests.support.sampled import sampled
from vindex.media import STILLS
from vindex.media.decode.convert import PictureConverter


def first_picture(path):
    with av.open(str(path)) as container:
        return PictureConverter().rgb(next(container.decode(video=0)), 160, 90)


@pytest.mark.parametrize(
    ("size", "place"), [("1280x360", "W-w:0"), ("860x360", "0:0"), ("360x640", "0:H-h")]
)
def test_a_subject_at_the_edge_of_a_wide_or_tall_picture_is_found(
    studio, library, tmp_path, size, place
):
    side = 280 if size != "1280x360" else 340
    graph = f"[0]scale={size},setsar=1[wall];[1]crop=360:360,scale={side}:{side}[cat];"
    graph += f"[wall][cat]overlay={place}:enable='between(t,5,9.99)'"
    inputs = f"-loop 1 -r 2 -i {STILLS / 'bricks.jpg'} -loop 1 -r 2 -i {STILLS / 'cat.jpg'}"
    library.add(
        studio.ffmpeg(f'{inputs} -filter_complex "{graph}" -t 15 {X264}', tmp_path / "edge.mp4")
    )
    [hit] = library.search("a cat", k=1, min_score=0, exact=True)
    assert (hit.start, hit.end) == (5, 10)


def test_8k_is_indexed(studio, library, tmp_path):
    making = (
        f"-i {STILLS / 'rocket.jpg'} -s 7680x4320 -pix_fmt yuv420p -c:v libx264 -preset ultrafast"
    )
    assert library.add(studio.ffmpeg(making, tmp_path / "8k.mp4")).width == 7680
    assert library.search("a rocket on a launch pad")


def test_hdr_highlights_keep_their_detail(studio, tmp_path):
    picture = first_picture(
        studio.ffmpeg(hdr("smpte2084", white=2000) + " -t 0.2", tmp_path / "bright.mp4")
    )
    original = first_picture(studio["long_gop.mp4"])
    assert (picture.max(axis=-1) >= 254).mean() < 0.01
    assert np.corrcoef(picture.ravel(), original.ravel())[0, 1] > 0.97


def test_what_is_transparent_is_not_seen(studio, tmp_path):
    making = (
        "-i film.y4m -t 0.1 -vf format=rgba,colorchannelmixer=aa=0 -c:v prores_ks -profile:v 4444"
    )
    assert np.ptp(first_picture(studio.ffmpeg(making, tmp_path / "alpha.mov"))) <= 1


def test_interlaced_motion_is_not_combed(studio, tmp_path):
    making = "-f lavfi -i testsrc2=s=640x360:r=50:d=0.2 -vf scroll=h=0.05,interlace=lowpass=0 "
    making += "-c:v mpeg2video -q:v 2 -flags +ildct+ilme"
    rows = first_picture(studio.ffmpeg(making, tmp_path / "pan.mpg")).astype(int)
    assert np.abs(rows[1:] - rows[:-1]).mean() < np.abs(rows[2:] - rows[:-2]).mean()


def test_high_definition_that_names_no_colours_has_those_of_a_player(studio, tmp_path):
    making = f"-f lavfi -i color=0x20c040:s=1280x720:d=0.1,format=rgb24 {X264} "
    making += "-vf scale=out_color_matrix=bt709,format=yuv420p,setparams=colorspace=unknown"
    picture = first_picture(studio.ffmpeg(making, tmp_path / "green.mp4"))
    assert picture[45, 80] == pytest.approx([0x20, 0xC0, 0x40], abs=4)


def test_frames_with_a_colour_profile_are_indexed(studio, library, tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.open(STILLS / "cat.jpg").save(tmp_path / "cat.png", icc_profile=profile)
    for seconds in range(1, 9):  # A worker that corrupts its memory crashes on a later file.
        making = f"-loop 1 -r 1 -i {tmp_path / 'cat.png'} -t {seconds} -c copy"
        studio.ffmpeg(making, tmp_path / f"{seconds}.mov")
    assert library.build(tmp_path.glob("*.mov")).indexed == 8


def test_a_noisy_still_feed_is_embedded_once_until_something_enters(studio, tmp_path):
    graph = "drawbox=x=40:y=200:w=40:h=90:c=red:t=fill:enable='gte(t,15)',noise=alls=12:allf=t"
    making = f'-loop 1 -r 5 -i {STILLS / "bricks.jpg"} -t 20 -vf "{graph}" {X264} -g 20'
    path = str(studio.ffmpeg(making, tmp_path / "feed.mp4"))
    assert sampled(path, 224).embedded == sampled(path, 224, "adaptive").embedded == [0, 15]
