"""Timelines against values worked out from how each editor reads them; see docs/editors.md."""

import contextlib
import dataclasses
import unicodedata
from fractions import Fraction
from functools import partial
from xml.etree import ElementTree

import opentimelineio as otio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.cameras import shoot, sony, surveyed, timecode_track
from tests.support.forms import displayed
from vindex import Asset, NotFoundError, VindexError
from vindex.export import paths
from vindex.export.formats import edl, xmeml
from vindex.export.timeline import rates
from vindex.export.timeline.model import Clip
from vindex.export.write import write
from vindex.system.workers import WorkerPool

NTSC = Fraction(30000, 1001)
TRACK = "-timecode 00:00:00:00"
UNEVEN = (
    "-vf settb=1/90000,setpts=N*3013+floor(random(0)*600) -fps_mode passthrough "
    "-enc_time_base 1/90000 -video_track_timescale 90000"
)
TONE = "-f lavfi -i sine=r=8000:d=8"


def reel(name, start):
    return {"options": f"-timecode {start} -metadata:s:v reel_name={name}"}


FILES = {
    "25.mp4": {},
    "50.mp4": {"rate": 50},
    "120.mp4": {"rate": 120},
    "slow.mp4": {"rate": 12.5},
    "film.mp4": {"rate": "24000/1001"},
    "phone.mp4": {"rate": 30, "options": UNEVEN},
    "portrait.mov": {"edit": partial(displayed, 0, 1, -1, 0)},
    "large.mp4": {"size": "128x72"},
    "hdv.mp4": {"size": "48x36", "options": "-vf setsar=4/3"},
    "wide_dv.mp4": {"size": "90x72", "options": "-vf setsar=64/45"},
    "scope.mp4": {"options": "-vf setsar=2"},
    "stereo.mov": {"inputs": TONE, "options": "-ac 2 -c:a pcm_s16le"},
    "two_mics.mov": {"inputs": TONE, "options": "-map 0 -map 1 -map 1 -c:a pcm_s16le"},
    "sony.mov": {"rate": 50, "options": TRACK, "edit": sony(10, 0, 0, 12)},
    "paired.mov": {"rate": 50, "options": TRACK, "edit": timecode_track(900_012, 25, 1, 25)},
    "true_30.mov": {"rate": 30, "options": "-timecode 16:37:10;02"},
    "stray.mov": {"rate": 24, "options": TRACK, "edit": timecode_track(1_693_445, 24, 1, 24, 1)},
    "midnight.mov": {"options": "-timecode 23:59:55:00"},
    "take_1.mov": reel("A001R2EC", "01:00:00:00"),
    "take_2.mov": reel("A001R2EC", "01:00:08:00"),
    "other_camera.mov": reel("A001R2EC", "01:00:04:00"),
}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder, known = tmp_path_factory.mktemp("cameras"), {}

    def made(name, start=4, end=6):
        path = folder / name
        if name not in known:
            known[name] = surveyed(shoot(path, **FILES[name]))
        footage = known[name].footage
        asset = Asset(name, str(path), "indexed", timecode=footage.timecode)
        return Clip(asset, path.__str__, start, end, None, None, known[name].landmarks, footage)

    return made


@pytest.fixture
def export(clip, tmp_path):
    def exported(suffix, *clips, editor=None, mapping=None):
        clips = [clip(given) if isinstance(given, str) else given for given in clips]
        result = write(workers, clips, tmp_path / f"cut.{suffix}", mapping or {}, editor)
        exported.warnings = " ".join(
            f"{warning.path}: {warning.reason}" for warning in result.warnings
        )
        text = result[0].read_text(encoding="utf-8")
        return ElementTree.fromstring(text) if suffix.endswith("xml") else text

    with contextlib.closing(WorkerPool(1)) as workers:
        yield exported


def texts(element, *paths):
    return tuple(element.findtext(path) for path in paths)


def pictures(document):
    return document.findall("sequence/media/video/track/clipitem")


def motion(item):
    return {
        setting.findtext("parameterid"): float(setting.findtext("value"))
        for setting in item.iter("parameter")
    }


def events(text):
    return [line.split() for line in text.splitlines() if line[:3].isdigit()]


def seconds(element, name):
    return Fraction(element.get(name).removesuffix("s"))


def sequence_rate(document):
    form = document.find(f".//format[@id='{document.find('.//sequence').get('format')}']")
    return 1 / seconds(form, "frameDuration")


@pytest.mark.parametrize("name", ["50.mp4", "120.mp4", "slow.mp4"])
def test_xml_counts_source_points_at_the_sequences_rate(export, name):
    item = pictures(export("xml", "25.mp4", "25.mp4", name))[2]
    found = texts(item, "rate/timebase", "in", "out", "start", "end", "duration")
    assert found == ("25", "100", "150", "100", "150", "200")


@given(st.sampled_from(["50.mp4", "120.mp4", "film.mp4", "true_30.mov"]), st.data())
def test_xml_shows_no_frame_outside_a_moment(clip, name, data):
    rate = clip(name).rate
    first = data.draw(st.integers(0, 150))
    start, end = first / rate, data.draw(st.integers(first + 6, 8 * rate // 1)) / rate
    moment = clip(name, round(float(start), 3), round(float(end), 3))
    item = pictures(ElementTree.fromstring(xmeml.render([clip("25.mp4")] * 2 + [moment], "")))[2]
    into, out, duration = map(int, texts(item, "in", "out", "duration"))
    assert start <= Fraction(into, 25) < start + Fraction(1, 25)
    assert end - Fraction(3, 25) < Fraction(out - 1, 25) < end
    assert out <= duration


def test_a_rounded_ntsc_rate_loses_no_frame_late_in_a_long_file(clip):
    rate, first = Fraction(2997, 100), 90_000
    footage = dataclasses.replace(clip("25.mp4").footage, frame_rate=rate, duration=3600)
    moment = clip("25.mp4", float(first / rate), float((first + 50) / rate)).with_footage(footage)
    item = pictures(ElementTree.fromstring(xmeml.render([moment], "")))[0]
    assert texts(item, "rate/ntsc", "in", "out") == ("TRUE", "90000", "90050")


def test_premiere_is_told_to_turn_and_fit_each_clip(export):
    document = export("xml", "25.mp4", "25.mp4", "portrait.mov", "large.mp4", "hdv.mp4")
    assert [motion(item) for item in pictures(document)] == [
        {},
        {},
        {"scale": 56.25, "rotation": 90},
        {"scale": 50},
        {},
    ]
    turned = pictures(document)[2]
    assert texts(turned, ".//width", ".//height") == ("64", "36")  # as stored
    assert [part.tag for part in turned][-2:] == ["file", "filter"]
    assert "--editor resolve" in export.warnings


def test_upright_phone_footage_gets_an_upright_sequence(export):
    document = export("xml", "portrait.mov", editor="premiere")
    assert texts(document.find("sequence/media/video/format"), ".//width", ".//height") == (
        "36",
        "64",
    )
    assert (motion(document), export.warnings) == ({"rotation": 90}, "")


def test_one_upright_clip_does_not_turn_the_sequence(export):
    document = export("xml", "portrait.mov", "25.mp4", "large.mp4")
    assert texts(document.find(".//format"), ".//width", ".//height") == ("128", "72")


def test_resolve_is_left_to_turn_and_fit_them_itself(export):
    document = export("xml", "25.mp4", "portrait.mov", "large.mp4", editor="resolve")
    assert (document.find(".//filter"), export.warnings) == (None, "")


def test_an_editor_is_refused_a_format_that_it_cannot_import(export):
    with pytest.raises(VindexError, match=r"Export \.fcpxml"):
        export("xml", "25.mp4", editor="final-cut")
    with pytest.raises(VindexError, match="premiere, resolve, final-cut"):
        export("xml", "25.mp4", editor="vegas")


@pytest.mark.parametrize(
    ("name", "declared"),
    [
        ("25.mp4", ("64", "square", "FALSE")),
        ("hdv.mp4", ("48", "HD-(1440x1080)", "FALSE")),
        ("wide_dv.mp4", ("90", "PAL-601", "TRUE")),
        ("scope.mp4", ("64", None, None)),
    ],
)
def test_xml_declares_the_shape_of_pixels(export, name, declared):
    file = export("xml", name).find(".//file")
    assert texts(file, ".//width", ".//pixelaspectratio", ".//anamorphic") == declared


def test_fcpxml_declares_the_shape_of_pixels(export):
    document = export("fcpxml", "wide_dv.mp4")
    shapes = [
        tuple(map(shape.get, ("width", "paspH", "paspV"))) for shape in document.iter("format")
    ]
    assert shapes == [("128", None, None), ("90", "64", "45")]


def test_stereo_is_one_track_and_separate_microphones_are_two(export):
    document = export("xml", "two_mics.mov", "25.mp4", "stereo.mov")
    tracks = document.findall("sequence/media/audio/track")
    marks = ("premiereTrackType", "currentExplodedTrackIndex", "totalExplodedTrackCount")
    assert [
        (*map(track.get, marks), *texts(track, "clipitem/name", ".//sourcetrack/trackindex"))
        for track in tracks
    ] == [
        ("Stereo", "0", "2", "stereo.mov", "1"),
        ("Stereo", "1", "2", "stereo.mov", "2"),
        ("Mono", "0", "1", "two_mics.mov", "1"),
        ("Mono", "0", "1", "two_mics.mov", "2"),
    ]
    assert len(list(document.iter("link"))) == 2 * 3 * 3
    for link in document.iter("link"):
        kind, track, number = texts(link, "mediatype", "trackindex", "clipindex")
        item = document.find(f"sequence/media/{kind}/track[{track}]/clipitem[{number}]")
        assert item.get("id") == link.findtext("linkclipref")


def test_resolve_takes_a_stereo_stream_as_one_item(export):
    document = export("xml", "stereo.mov", editor="resolve")
    assert len(document.findall("sequence/media/audio/track/clipitem")) == 1
    assert document.findtext(".//file/media/audio/channelcount") == "2"


def test_xml_gives_a_timecode_track_at_its_own_rate(export):
    file = export("xml", "paired.mov").find(".//file")
    found = texts(file, "rate/timebase", "timecode/rate/timebase", "timecode/string", ".//frame")
    assert found == ("50", "25", "10:00:00:12", "900012")


@pytest.mark.parametrize(
    ("name", "rate"), [("phone.mp4", NTSC), ("slow.mp4", 25), ("120.mp4", 60), ("50.mp4", 50)]
)
def test_a_sequence_has_a_rate_that_final_cut_offers(export, name, rate):
    document = export("fcpxml", name)
    item = document.find(".//asset-clip")
    assert sequence_rate(document) == rate
    assert (seconds(item, "duration") * rate).denominator == 1
    assert seconds(item, "start") == pytest.approx(4, abs=float(1 / rate))


@given(st.fractions(Fraction(1, 100), 960))
def test_any_rate_has_a_standard_one_and_those_stand_for_themselves(rate):
    assert rates.standard(rates.standard(rate)) == rates.standard(rate)


@pytest.mark.parametrize(
    ("name", "editor", "start"),
    [
        ("true_30.mov", None, Fraction(298851, 5)),  # as Final Cut Pro itself wrote it
        ("stray.mov", None, Fraction(1_693_445, 24)),
        ("paired.mov", None, Fraction(900_012, 25)),
        ("sony.mov", None, 0),
        ("sony.mov", "final-cut", 0),
        ("sony.mov", "resolve", Fraction(900_012, 25)),
    ],
)
def test_fcpxml_starts_a_file_where_the_editor_does(export, name, editor, start):
    document = export("fcpxml", name, editor=editor)
    assert seconds(document.find(".//asset"), "start") == start
    assert seconds(document.find(".//asset-clip"), "start") == start + 4
    assert ("--editor resolve" in export.warnings) == (name == "sony.mov" and not editor)


def test_final_cut_is_told_to_keep_each_clips_speed(export):
    items = export("fcpxml", "25.mp4", "25.mp4", "film.mp4").iter("conform-rate")
    assert [item.attrib for item in items] == [{"scaleEnabled": "0", "srcFrameRate": "23.98"}]


def test_a_masters_timecode_replaces_all_that_its_proxy_says(export, clip):
    proxy = clip("sony.mov")
    proxy = dataclasses.replace(
        proxy, asset=dataclasses.replace(proxy.asset, timecode="02:00:00:00")
    )
    assert seconds(export("fcpxml", proxy).find(".//asset"), "start") == 7200


@pytest.mark.parametrize(
    ("name", "start", "source"),
    [
        ("120.mp4", 4.9, ["00:00:04:23", "00:00:06:00"]),
        ("slow.mp4", 4.4, ["00:00:04:10", "00:00:06:00"]),
        ("paired.mov", 4, ["10:00:04:12", "10:00:06:12"]),
        ("midnight.mov", 4, ["23:59:59:00", "24:00:01:00"]),
        ("midnight.mov", 5.2, ["00:00:00:05", "00:00:01:00"]),
    ],
)
def test_an_edl_counts_every_source_at_a_rate_that_it_has(export, clip, name, start, source):
    text = export("edl", "25.mp4", clip(name, start))
    assert [event[4:7] for event in events(text)] == [
        ["00:00:04:00", "00:00:06:00", "01:00:00:00"],
        [*source, "01:00:02:00"],
    ]
    _, second = otio.adapters.read_from_string(text, "cmx_3600", rate=25).find_clips()
    assert second.duration().to_seconds() == pytest.approx(6 - start, abs=0.04)


def test_a_card_keeps_its_reel_unless_timecodes_overlap(export):
    names = "take_1.mov", "other_camera.mov", "take_2.mov", "25.mp4", "take_1.mov"
    found = [event[1] for event in events(export("edl", *names))]
    assert found == ["A001R2EC", "A001R2_2", "A001R2EC", "25", "A001R2EC"]
    assert export("xml", "take_1.mov").findtext(".//file/timecode/reel/name") == "A001R2EC"


@given(st.lists(st.text("aAbBlLxXé東_ 2", min_size=1, max_size=10), min_size=1, max_size=30))
def test_each_file_without_a_reel_gets_a_valid_one_of_its_own(clip, names):
    clips = [clip("25.mp4").at_path(f"/{n}/{name}.mp4") for n, name in enumerate(names)]
    found = [event[1] for event in events(edl.render(clips, ""))]
    assert len(set(found) - {"AX", "BL"}) == len(names)
    assert all(len(name) <= 8 and name.isascii() for name in found)


def test_a_mapping_that_matches_no_clip_is_reported(export, clip):
    moved = clip("25.mp4").at_path("/mnt/footage/a.mp4")
    text = export("edl", moved, mapping={"/mnt/footage": "Z:", "/mnt/foot": "Y:"})
    assert "Z:\\a.mp4" in text
    assert export.warnings.startswith("/mnt/foot: ")
    assert export.warnings.count("changed nothing") == 1


@pytest.mark.parametrize(
    ("path", "mapping", "url"),
    [
        (unicodedata.normalize("NFD", "/Café/a"), {"/CAFÉ/": "/v"}, "file:///v/a"),
        ("/Raw/a", {"/raw": "/lower", "/Raw": "/upper"}, "file:///upper/a"),
        ("D:\\Cards\\a b", {"d:/cards": "/Volumes/x"}, "file:///Volumes/x/a%20b"),
        ("D:\\Cards\\é", {"D:": "\\\\nas\\a b"}, "file://nas/a%20b/Cards/%C3%A9"),
        ("/mnt/a#1", {"/mnt": "Z:"}, "file:///Z:/a%231"),
        ("/caf\udce9", {".": "/x"}, "file:///caf%E9"),
    ],
)
def test_paths_are_mapped_however_they_are_spelt(path, mapping, url):
    assert paths.url(paths.mapped(path, mapping)) == url


def as_first_indexed(clip):
    footage = dataclasses.replace(clip.footage, specs=None, timecode="00:00:00:01")
    return clip.with_footage(footage)


@pytest.mark.parametrize("suffix", ["xml", "fcpxml", "edl", "otio", "csv"])
def test_an_old_index_exports_the_same_from_the_files(export, clip, suffix):
    clips = [clip(name) for name in ("portrait.mov", "sony.mov", "stereo.mov", "take_1.mov")]
    new, old = (export(suffix, *some) for some in (clips, map(as_first_indexed, clips)))
    as_text = ElementTree.tostring if suffix.endswith("xml") else str
    assert as_text(old) == as_text(new)


def test_an_old_index_says_what_it_cannot_know_of_offline_footage(export, clip):
    def gone():
        raise NotFoundError("gone")

    export("xml", dataclasses.replace(as_first_indexed(clip("portrait.mov")), file=gone))
    assert "rotation and pixel shape may be wrong" in export.warnings


@pytest.mark.parametrize("suffix", ["xml", "fcpxml", "edl", "otio", "csv"])
def test_points_that_are_not_exact_are_named_in_the_file_too(export, clip, tmp_path, suffix):
    spans = (0, 8), (0, 6), (4, 8), (4, 6)
    export(suffix, *(dataclasses.replace(clip("25.mp4", *at), is_unverified=True) for at in spans))
    text = (tmp_path / f"cut.{suffix}").read_text(encoding="utf-8")
    for number, words in enumerate(("out point is", "in point is", "in and out points are"), 2):
        assert f"clip {number}: the {words} not exact" in export.warnings
        assert text.count(f"the {words} not exact") == 1
    assert "clip 1" not in export.warnings
