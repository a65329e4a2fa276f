import io
import itertools
import json
import random
import shutil

import av
import numpy as np
import pytest

import vindex
from tests.support import numbered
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


def test_a_string_out_replaces_an_earlier_one(library, shots, tmp_path):
    asset, target = library.add(shots["cat"]).asset_id, tmp_path / "reel.mp4"
    library.export([(asset, 0, 2)], target)
    longer = target.stat().st_size
    library.export([(asset, 0, 0.4)], target)
    assert target.stat().st_size < longer


def test_no_clip_is_cut_from_a_file_that_has_become_another(library, shots, tmp_path):
    path = shutil.copy(shots["cat"], tmp_path)
    moments = [(library.add(path).asset_id, 0, 1)]
    shutil.copy(shots["rocket"], path)
    with pytest.raises(vindex.NotFoundError, match="has changed"):
        library.export(moments, tmp_path / "clips")


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_uneven_frames_are_listed_previewed_and_exported_as_they_are(library, tmp_path, suffix):
    times, rng = numbered.uneven(200), random.Random(suffix)
    asset = library.add(numbered.write(tmp_path / f"uneven.{suffix}", times))
    listed = library.frame_times(asset.asset_id, 3, 5)
    first = numbered.on_screen(times, 3)
    expected = times[first : numbered.on_screen(times, 5) + 2]
    assert listed == pytest.approx(expected, abs=1e-6)

    preview = numbered.read(io.BytesIO(b"".join(library.preview(asset.asset_id, 3, 5))))
    assert [number for _, number in preview] == [
        numbered.on_screen(times, 3 + time) for time, _ in preview
    ]
    assert {number for _, number in preview} == set(
        range(first, numbered.on_screen(times, 4.998) + 1)
    )

    ends = [(frame, frame + rng.choice([0, 1, 2, 9])) for frame in rng.sample(range(50, 185), 12)]
    spans = [(asset.asset_id, float(times[frame]), float(times[last + 1])) for frame, last in ends]
    clips = [numbered.read(str(clip)) for clip in library.export(spans, tmp_path / "clips")]
    assert [(clip[0][1], clip[-1][1]) for clip in clips] == ends

    # A timeline has no name for a frame that comes and goes between two of its own.
    lasting = [frame for frame in range(50, 185) if times[frame + 1] - times[frame] >= 1 / 23]
    ends = list(itertools.pairwise(lasting))
    spans = [(asset.asset_id, float(times[frame]), float(times[last + 1])) for frame, last in ends]
    [timeline] = library.export(spans, tmp_path / "edit.otio")
    assert list(numbered.in_timeline(times, json.loads(timeline.read_text()))) == ends


def test_a_preview_mixes_its_audio_tracks_or_gives_one(library, studio, tmp_path):
    sources = "-i film.y4m -f lavfi -i anullsrc=d=1 -f lavfi -i sine=d=12 -map 0 -map 1 -map 2"
    path = studio.ffmpeg(f"{sources} {X264} -c:a ac3", tmp_path / "two.mkv")
    asset = library.add(path).asset_id
    assert library.audio_tracks(asset) == [2, 1]
    for track, is_heard in ((None, True), (1, False), (2, True)):
        (tmp_path / "preview.mp4").write_bytes(b"".join(library.preview(asset, 0, 6, track)))
        seconds = sound(tmp_path / "preview.mp4")[: 6 * 48_000].reshape(6, -1)
        assert list(seconds.std(axis=1) > 0.02) == [is_heard] * 6
    with pytest.raises(vindex.VindexError, match="no audio track 3"):
        list(library.preview(asset, 0, 6, 3))
