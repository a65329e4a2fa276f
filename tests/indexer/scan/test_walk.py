import os
import types

import pytest

from vindex.indexer.scan.walk import Scanner
from vindex.system import stamps

pytestmark = pytest.mark.quick


def found(root, names, **options):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return {os.path.relpath(file.path, root): file for file in Scanner(**options).walk(str(root))}


def test_bins_thumbnails_sidecars_and_other_files_are_skipped(tmp_path):
    clutter = [
        "@eaDir/a.mp4",
        "$RECYCLE.BIN/a.mp4",
        "#recycle/a.mp4",
        ".Trashes/a.mp4",
        "._a.mp4",
        "a.jpg",
        "a.pdf",
        "a.CR3",
    ]
    kept = {"a.MP4", "raw.braw", "no extension", "tape.unheard-of"}
    assert set(found(tmp_path, [*clutter, *kept])) == kept


def test_a_camera_cards_proxies_are_skipped_only_beside_their_masters(tmp_path):
    kept = {
        "M4ROOT/CLIP/C0001.MP4",
        "GX010042.MP4",
        "GL010043.LRV",
        "DJI_0001.MP4",
        "talks/clip/a.mp4",
        "talks/sub/a.mp4",
    }
    proxies = ["M4ROOT/SUB/C0001S03.MP4", "M4ROOT/MEDIAPRO.XML", "GL010042.LRV", "DJI_0001.LRF"]
    assert set(found(tmp_path, [*proxies, *kept])) == kept


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"include": ["*.MOV"]}, {"b.mov", "old/2019/c.mov"}),
        ({"exclude": ["old/"]}, {"a.mp4", "b.mov"}),
        ({"include": ["old/2019"], "exclude": ["*.mp4"]}, {"old/2019/c.mov"}),
    ],
)
def test_patterns_match_names_and_folders(tmp_path, options, expected):
    assert (
        set(found(tmp_path, ["a.mp4", "b.mov", "old/2019/c.mov", "old/2019/d.mp4"], **options))
        == expected
    )


def test_links_are_followed_once_and_never_upwards_or_out_of_confinement(tmp_path):
    found(tmp_path, ["outside/o.mp4", "root/z/a.mp4"])
    root = tmp_path / "root"
    for name, target in {
        "alias": "z",
        "up": "..",
        "out": "../outside",
        "self.mp4": "self.mp4",
        "gone.mp4": "nothing",
    }.items():
        (root / name).symlink_to(target)
    assert set(found(root, [])) == {"z/a.mp4", "out/o.mp4"}
    assert set(found(root, [], confine=[str(root)])) == {"z/a.mp4"}


def test_subtitles_go_with_the_video_whose_name_fits_best(tmp_path):
    files = found(
        tmp_path,
        [
            "talk.mp4",
            "talk.2.mp4",
            "talk.srt",
            "Talk.en.VTT",
            "talk.mp4.ass",
            "talk.2.srt",
            "talks.srt",
        ],
    )
    files["alone"] = Scanner().named(str(tmp_path / "talk.mp4"))
    names = {name: set(map(os.path.basename, file.subtitles)) for name, file in files.items()}
    assert names["talk.mp4"] == names["alone"] == {"talk.srt", "Talk.en.VTT", "talk.mp4.ass"}
    assert names["talk.2.mp4"] == {"talk.2.srt"}


@pytest.mark.parametrize(
    ("master", "proxy", "is_skipped"),
    [
        ("Day/Original Media/A.mov", "Day/Transcoded Media/Proxy Media/A.mov", True),
        ("Day/Original Media/A.MTS", "Day/Transcoded Media/High Quality Media/A.mov", True),
        ("Final Cut Original Media/1/A.mov", "Final Cut Optimized Media/1/A.mov", True),
        ("shoot/A.mxf", "shoot/Proxies/A_Proxy.mov", True),
        ("shoot/A.mxf", "shoot/a_proxy.mp4", True),
        ("shoot/A.mov", "shoot/Proxy/A.mov", True),
        ("shoot/A.mov", "ProxyMedia/shoot/A.mov", True),
        ("shoot/A.braw", "shoot/Proxy/A.mp4", False),  # Only the proxy can be decoded.
        ("other/A.mov", "shoot/Proxies/A_Proxy.mov", False),
        ("shoot/B.mov", "shoot/Proxies/A_Proxy.mov", False),
        ("shoot/A.mov", "shoot/proxy wars/A.mov", False),
    ],
)
def test_an_editors_proxy_is_recognised_beside_its_master(tmp_path, master, proxy, is_skipped):
    root = tmp_path / "Proxies"  # What the root itself is called does not count.
    found(root, [master, proxy])
    (root / master).write_bytes(b"video")
    files = Scanner().scan([str(root)]).values()
    assert [file.path for file in files if file.is_proxy] == [str(root / proxy)] * is_skipped


@pytest.mark.parametrize(
    ("pattern", "step", "is_noticed"),
    [
        ("sh010.{:04}.exr", 1, True),
        ("{}.DPX", 1, True),
        ("A001_{:06}.dng", 1, True),
        ("frame{:04}.png", 1, True),
        ("IMG_{:04}.JPG", 1, False),
        ("DSC0{:04}.dng", 1, False),
        ("poster {}.png", 5, False),
    ],
)
def test_numbered_frames_are_noticed_and_photographs_are_not(tmp_path, pattern, step, is_noticed):
    for number in range(1, 25):
        (tmp_path / pattern.format(number * step)).touch()
    scanner = Scanner()
    scanner.scan([str(tmp_path)])
    assert ["24 numbered frames" in notice.reason for notice in scanner.notices] == [
        True
    ] * is_noticed


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ({"st_flags": 0x40000020}, True),
        ({"st_flags": 0x20}, False),  # merely compressed
        ({"st_file_attributes": 0x400020}, True),
        ({"st_file_attributes": 0x80420}, False),  # pinned, so it is on this disk
    ],
)
def test_placeholders_are_known_by_the_flags_of_macos_and_windows(status, expected):
    assert stamps.is_placeholder(types.SimpleNamespace(**status)) == expected
