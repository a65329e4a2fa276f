import shutil

import av
import numpy as np
import pytest

import vindex
from tests.support.forms import QUERIES, X264


def pictures(path):
    with av.open(str(path)) as clip:
        return np.array(
            [
                frame.to_ndarray(width=64, height=36, format="rgb24")
                for frame in clip.decode(video=0)
            ],
            float,
        )


def sound(path):
    with av.open(str(path)) as clip:
        return np.concatenate([frame.to_ndarray()[0] for frame in clip.decode(audio=0)])


@pytest.mark.parametrize(
    "name",
    [
        "long_gop.mp4",
        "interlaced.MTS",
        "dnxhr.mxf",
        "rotated_90.mov",
        "h264.avi",
        "mpeg2.mpg",
        "mjpeg.avi",
    ],
)
def test_a_clip_has_exactly_its_frames_moving_and_with_sound(library, studio, tmp_path, name):
    library.add(studio[name])
    [clip] = library.export(library.search(QUERIES["coffee"]), tmp_path / "clips")
    seen, expected = pictures(clip), pictures(studio["long_gop.mp4"])[167:236]
    assert seen.shape == expected.shape
    assert np.abs(seen - expected).mean(axis=(1, 2, 3)).max() < 6
    assert np.abs(np.diff(seen[:10], axis=0)).mean(axis=(1, 2, 3)).min() > 0.3
    assert len(sound(clip)) / 48_000 == pytest.approx(2.76, abs=0.05)
    assert sound(clip)[:2400].std() > 0.02


@pytest.mark.parametrize("suffix", ["mkv", "ts"])
def test_sound_that_starts_late_stays_in_step(library, studio, tmp_path, suffix):
    path = studio.ffmpeg(
        f"-i film.y4m -itsoffset 4 -f lavfi -i sine=d=3 {X264} -g 25 -c:a aac",
        tmp_path / f"late.{suffix}",
    )
    [clip] = library.export([(library.add(path).asset_id, 3, 6)], tmp_path / "clips")
    assert (np.abs(sound(clip)) > 0.03).argmax() / 48_000 == pytest.approx(1, abs=0.05)


def test_a_preview_has_sound_throughout_where_the_footage_has_none(library, studio, tmp_path):
    path = studio.ffmpeg(f"-i film.y4m -f lavfi -i sine=d=2 {X264} -c:a aac", tmp_path / "a.mkv")
    parts = list(library.preview(library.add(path).asset_id, 4, 12))
    (tmp_path / "preview.mp4").write_bytes(b"".join(parts))
    assert len(parts) > 8
    assert len(sound(tmp_path / "preview.mp4")) / 48_000 == pytest.approx(8, abs=0.05)


def test_no_export_overwrites_footage(library, shots, tmp_path):
    source = shutil.copy(shots["cat"], tmp_path / "01 cat 0-2s.mp4")
    moments = [(library.add(shutil.copy(source, tmp_path / "cat.mp4")).asset_id, 0, 2)]
    (tmp_path / "link.edl").symlink_to(source)
    assert library.export(moments, tmp_path) == [tmp_path / "01 cat 0-2s (2).mp4"]
    library.export(moments, tmp_path / "link.edl")
    with pytest.raises(vindex.VindexError):
        library.export(moments, source)
    assert source.read_bytes() == shots["cat"].read_bytes()


def test_no_clip_is_cut_from_a_file_that_has_become_another(library, shots, tmp_path):
    path = shutil.copy(shots["cat"], tmp_path)
    moments = [(library.add(path).asset_id, 0, 1)]
    shutil.copy(shots["rocket"], path)
    with pytest.raises(vindex.NotFoundError, match="has changed"):
        library.export(moments, tmp_path / "clips")
