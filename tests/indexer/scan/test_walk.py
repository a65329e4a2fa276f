import os

import pytest

from vindex.indexer.scan.walk import Scanner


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
    files["alone"] = Scanner().single(str(tmp_path / "talk.mp4"))
    names = {name: set(map(os.path.basename, file.subtitles)) for name, file in files.items()}
    assert names["talk.mp4"] == names["alone"] == {"talk.srt", "Talk.en.VTT", "talk.mp4.ass"}
    assert names["talk.2.mp4"] == {"talk.2.srt"}
