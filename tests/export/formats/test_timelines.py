"""Every timeline is read back with OpenTimelineIO."""

import csv
import os
import shutil
from fractions import Fraction
from xml.etree import ElementTree

import opentimelineio as otio
import pytest

import vindex
from tests.support.forms import QUERIES
from tests.support.quick import with_small_model

NTSC = 30000 / 1001
# The rocket, as the label of its first frame and of the frame after its last.
ROCKETS = {
    "dnxhr.mxf": (25, "10:00:03:08", "10:00:06:17"),
    "prores.mov": (NTSC, "01:00:58;10", "01:01:01;22"),  # across two dropped labels
    "film_rate.mp4": (NTSC * 0.8, "00:00:03:08", "00:00:06:16"),
}


@pytest.fixture(scope="module")
def library(tmp_path_factory, studio):
    with vindex.Library(tmp_path_factory.mktemp("index")) as opened:
        with_small_model(opened).add_many(
            {"path": studio[name], "asset_id": name} for name in ROCKETS
        )
        yield opened


def rockets(library, *names):
    return [library.search(QUERIES["rocket"], within=name)[0] for name in names]


def frames(name):
    rate, *labels = ROCKETS[name]
    return tuple(round(otio.opentime.from_timecode(label, rate).value) for label in labels)


def video_clips(path, **options):
    timeline = otio.adapters.read_from_file(str(path), **options)
    timeline = timeline if isinstance(timeline, otio.schema.Timeline) else timeline[0]
    return timeline.video_tracks()[0].clone()


@pytest.mark.parametrize("suffix", ["edl", "xml", "otio"])
@pytest.mark.parametrize("name", ROCKETS)
def test_source_frames_are_exact(library, tmp_path, name, suffix):
    [path] = library.export(rockets(library, name, name), tmp_path / f"cut.{suffix}")
    clips = video_clips(path, **({"rate": ROCKETS[name][0]} if suffix == "edl" else {}))
    found = [
        (clip.source_range.start_time.value, clip.source_range.end_time_exclusive().value)
        for clip in clips
    ]
    assert found == [pytest.approx(frames(name))] * 2
    assert clips[1].range_in_parent().start_time.value == pytest.approx(
        frames(name)[1] - frames(name)[0]
    )
    assert clips[0].media_reference.target_url.endswith(name)


@pytest.mark.parametrize(("suffix", "late"), [("xml", 1.2), ("otio", 0)])
def test_mixed_rates_start_on_a_frame_of_their_shot(library, tmp_path, suffix, late):
    clips = video_clips(*library.export(rockets(library, *ROCKETS), tmp_path / f"cut.{suffix}"))
    for clip, (name, (rate, _, _)) in zip(clips, ROCKETS.items(), strict=True):
        start = clip.source_range.start_time.rescaled_to(rate).value
        assert -0.01 < start - frames(name)[0] < late + 0.01
        assert clip.duration().rescaled_to(rate).value == pytest.approx(
            frames(name)[1] - frames(name)[0], abs=1.01
        )


def test_a_mixed_edl_has_each_sources_labels_and_frame_code_mode(library, tmp_path):
    [path] = library.export(rockets(library, *ROCKETS), tmp_path / "cut.edl")
    mode, events = None, []
    for line in path.read_text("utf-8").splitlines():
        mode = line if line.startswith("FCM") else mode
        events += [(mode, *line.split()[4:6])] * line[:3].isdigit()
    modes = [f"FCM: {kind} FRAME" for kind in ("NON-DROP", "DROP", "NON-DROP")]
    assert events == [
        (mode, *rocket[1:]) for mode, rocket in zip(modes, ROCKETS.values(), strict=True)
    ]
    assert len(video_clips(path, rate=NTSC)) == 3


def test_fcpxml_has_exact_fractions_on_frame_boundaries(library, tmp_path):
    [path] = library.export(rockets(library, *ROCKETS), tmp_path / "cut.fcpxml")
    document, at = ElementTree.parse(path), 0
    for item, name in zip(document.iter("asset-clip"), ROCKETS, strict=True):
        start, offset, length = (
            Fraction(item.get(key)[:-1]) for key in ("start", "offset", "duration")
        )
        frame = Fraction(
            document.find(f".//format[@id='{item.get('format')}']").get("frameDuration")[:-1]
        )
        assert (start / frame, offset, (length * 25).denominator) == (frames(name)[0], at, 1)
        at += length
    track = video_clips(path)
    clips = [clip for clip in track if clip.name]  # The reader rounds rates, leaving gaps.
    assert [clip.name for clip in clips] == list(ROCKETS)
    assert (
        clips[0].source_range.start_time.value,
        clips[0].source_range.end_time_exclusive().value,
    ) == frames("dnxhr.mxf")


def test_handles_stop_at_the_files_ends_and_chosen_times_stay(library, tmp_path):
    [path] = library.export(
        [("dnxhr.mxf", 1, 3), ("dnxhr.mxf", 7, 11)], tmp_path / "cut.edl", handles=2
    )
    assert "10:00:00:00 10:00:05:00" in path.read_text("utf-8")
    assert "10:00:05:00 10:00:12:00" in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("new", "url"),
    [("/Volumes/My Raid", "file:///Volumes/My%20Raid/dnxhr.mxf"), ("Z:", "file:///Z:/dnxhr.mxf")],
)
def test_paths_are_mapped_at_whole_folder_names(library, studio, tmp_path, new, url):
    mapping = {str(studio.folder): new, "/": "/elsewhere", str(studio.folder / "dnx"): "/wrong"}
    [clip] = video_clips(
        *library.export([("dnxhr.mxf", 1, 3)], tmp_path / "cut.otio", map_path=mapping)
    )
    assert clip.media_reference.target_url == url


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
def test_a_hostile_name_stays_text_in_every_format(library, shots, tmp_path):
    name = '=HYPERLINK("x")\n002  AX <&>\udce9.mp4'
    library.add(shutil.copy(shots["cat"], tmp_path / name), asset_id="@SUM(A1)")
    [table] = library.export([("@SUM(A1)", 0, 1)], tmp_path / "cut.csv")
    with table.open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["asset_id"], row["name"][:4], row["end_timecode"]) == (
        "'@SUM(A1)",
        "'=HY",
        "00:00:01:00",
    )
    for suffix in ("edl", "xml", "fcpxml", "otio"):
        assert (
            len(
                video_clips(
                    *library.export([("@SUM(A1)", 0, 1)], tmp_path / f"cut.{suffix}"),
                    **({"rate": 25} if suffix == "edl" else {}),
                )
            )
            == 1
        )


@pytest.mark.parametrize("suffix", ["xml", "otio"])
def test_a_security_cameras_rate_does_not_drift(library, studio, tmp_path, suffix):
    path = studio.ffmpeg("-i film.y4m -r 7.5 -preset ultrafast", tmp_path / "slow.mp4")
    [timeline] = library.export([(library.add(path).asset_id, 10, 12)], f"{path}.{suffix}")
    [clip] = video_clips(timeline)
    assert clip.source_range.start_time.to_seconds() == pytest.approx(10, abs=0.07)


def test_offline_search_results_are_named_as_not_exact(library, studio, tmp_path):
    library.add(shutil.copy(studio["film_rate.mp4"], tmp_path / "gone.mp4"), asset_id="gone")
    moments = [*rockets(library, "dnxhr.mxf", "gone"), ("gone", 1, 2)]
    (tmp_path / "gone.mp4").unlink()
    [warning] = library.export(moments, tmp_path / "cut.xml").warnings
    assert warning.path == str(tmp_path / "gone.mp4")
    assert warning.reason.startswith("clip 2: the in and out points are not exact")
