import shutil
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vindex
from tests.support.forms import REMUX
from vindex.errors import UnreachableError
from vindex.indexer.text import subtitle_files
from vindex.query import search
from vindex.query.visual.tuning import Tuning
from vindex.store.text import speech

SRT = """1
00:00:01,000 --> 00:00:03,000
Now for the <i>quarterly</i>

2
00:00:03,500 --> 00:00:06,000
results, from the Caf\u00e9 Zo\u00eb.

3
00:00:07,000 --> 00:00:09,000
\u4eca\u65e5\u306f\u6771\u4eac\u306b\u884c\u304d\u307e\u3059 \u6211\u4eec\u53bb\u5317\u4eac

4
00:00:10,000 --> 00:00:11,000
It's "NEAR" OR far* from the results
"""


def found(library, words, text=None, **options):
    return [(hit.start, hit.end) for hit in library.search(text, said=words, **options)]


@pytest.fixture(scope="module")
def built(studio, tmp_path_factory):
    """A folder with a film, and its index. The film is embedded once for all these tests."""
    folder = tmp_path_factory.mktemp("talk")
    shutil.copy(studio["long_gop.mp4"], folder / "film.mp4")
    with vindex.Library(tmp_path_factory.mktemp("index")) as library:
        library.build(folder)
        return folder, library.folder


@pytest.fixture
def talk(library, built):
    folder, index = built
    shutil.copytree(index, library.folder)
    for file in set(folder.iterdir()) - {folder / "film.mp4"}:
        file.unlink()
    (folder / "film.en.srt").write_text(SRT, encoding="utf-8")
    library.build(folder)
    return folder


def test_phrases_are_found_across_cues_in_any_case_accent_or_script(library, talk):
    for words, expected in {
        "quarterly results": [(1, 6)],
        "CAFE zoe": [(1, 6)],
        "\u6771\u4eac": [(7, 9)],
        "\u5317\u4eac": [(7, 9)],
        "\u4eac\u6771": [],
        'its "near" OR far*': [(10, 11)],
        "quarterly OR far": [],
        "quarter*": [],
        "results": [(1, 6), (10, 11)],
    }.items():
        assert found(library, words) == found(library, words, folder=talk) == expected, words
    assert library.search(said="zoe")[0].said.endswith("results, from the Caf\u00e9 Zo\u00eb.")
    assert found(library, "results", within=[]) == []


@pytest.mark.parametrize(
    ("exact_up_to", "rare"), [(20_000, 4), (0, 4), (0, 0)], ids=["narrow", "rare", "common"]
)
def test_a_picture_and_words_are_found_where_both_hold(
    library, talk, monkeypatch, exact_up_to, rare
):
    monkeypatch.setattr(search, "TUNING", Tuning(exact_up_to, rare_words_per_root=rare))
    assert found(library, "results", "an astronaut", within=[]) == []
    assert found(library, "unsaid", "an astronaut", max_duration=60) == []
    assert found(library, "results", "a rocket on a launch pad") == [(1, 6)]
    assert found(library, "results", "an astronaut") == [(10, 11)]
    assert found(library, "zoe", "an astronaut") == []


def test_a_plain_search_shows_speech_after_what_is_seen(library, talk):
    (talk / "film.srt").write_text("1\n00:00:10,000 --> 00:00:11,000\nI once had a cat.\n")
    seen = library.search("a cat")
    library.build(talk)
    [first, second] = library.search("a cat")
    assert ([first], second.said) == (seen, "I once had a cat.")
    assert library.search("quarterly results")[0].said


@pytest.mark.parametrize("suffix", ["vtt", "ass", "mkv", "mp4"])
def test_other_formats_and_embedded_tracks_give_the_same_words(library, talk, studio, suffix):
    subtitles = talk / "film.en.srt"
    codec = {"mkv": "ass", "mp4": "mov_text"}.get(suffix)
    making = f"-i {subtitles} {REMUX} -c:s {codec}" if codec else f"-i {subtitles}"
    studio.ffmpeg(making, talk / f"{'embedded' if codec else 'film'}.{suffix}")
    subtitles.unlink()
    library.build(talk)
    [hit] = library.search(said="quarterly results")
    assert (hit.start, hit.end) == pytest.approx((1, 6), abs=0.05)
    assert library.transcript(hit.asset_id)[0].text == "Now for the quarterly"


def test_webvtt_notes_names_and_tags_are_not_speech(library, talk):
    (talk / "film.en.srt").unlink()
    (talk / "film.vtt").write_text(
        "WEBVTT\n\nSTYLE\n::cue { color: red }\n\n00:01.000 --> 00:03.000\n<v Ann>the quarterly\n\n"
        "NOTE a comment\n\nsecond\n00:03.500 --> 00:06.000 align:start\n"
        "<00:04.000><c>results</c> &amp; more\n"
    )
    library.build(talk)
    assert library.search(said="quarterly results")[0].said == "the quarterly results & more"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_edited_file_in_any_usual_encoding_updates_the_index_without_decoding(
    library, talk, encoding
):
    text = SRT[: SRT.index("3\n00:00:07")].replace("quarterly", "yearly").replace("\n", "\r\n")
    (talk / "film.en.srt").write_bytes(text.encode(encoding))
    assert library.build(talk).seconds == 0
    assert (found(library, "yearly results"), found(library, "quarterly")) == ([(1, 6)], [])
    assert library.search(said="cafe zoe")[0].said.endswith("results, from the Caf\u00e9 Zo\u00eb.")


@pytest.mark.parametrize("data", [b"\x00\x01\xff" * 99, b"Dear all,\nthese are not subtitles.\n"])
def test_unreadable_subtitles_are_reported_and_the_video_stays(library, talk, data):
    (talk / "film.en.srt").write_bytes(data)
    assert [problem.path for problem in library.build(talk).warnings] == [str(talk / "film.en.srt")]
    [asset] = library.assets("indexed")
    assert "film.en.srt" in asset.reason
    assert library.search("a cat")


def test_one_copys_subtitles_are_not_shown_for_another(library, talk):
    copy = library.add(shutil.copy(talk / "film.mp4", talk / "copy.mp4"))
    assert found(library, "zoe", within=copy.asset_id) == []
    assert library.search(said="zoe")[0].path == str(talk / "film.mp4")
    library.remove(talk / "film.mp4")
    assert found(library, "zoe") == []


def test_any_phrase_is_found_once_wherever_passages_divide(library, talk):
    cues = (
        f"{n}\n00:00:{n // 100:02},{n % 100:02}0 --> 00:00:{n // 100:02},{n % 100:02}9\nw{2 * n} "
        f"w{2 * n + 1}\n"
        for n in range(600)
    )
    (talk / "film.en.srt").write_text("\n".join(cues))
    library.build(talk)

    @settings(max_examples=150)
    @given(st.integers(0, 1150), st.integers(1, speech.MAX_PHRASE_TERMS))
    def holds(first, count):
        [hit] = found(library, " ".join(f"w{n}" for n in range(first, first + count)))
        assert hit == pytest.approx((first // 2 / 100, (first + count - 1) // 2 / 100 + 0.009))

    holds()


ROLLING = """WEBVTT
Kind: captions

00:00:01.000 --> 00:00:02.990 align:start position:0%
\x20
now<00:00:01.500><c> for</c><00:00:02.000><c> the</c>

00:00:02.990 --> 00:00:03.000 align:start position:0%
now for the
\x20

00:00:03.000 --> 00:00:04.990 align:start position:0%
now for the
quarterly<00:00:04.000><c> results</c>

00:00:04.990 --> 00:00:05.000 align:start position:0%
quarterly results
\x20

00:00:05.000 --> 00:00:07.000 align:start position:0%
quarterly results
again

00:00:07.000 --> 00:00:08.000
again
"""


def test_rolling_captions_give_each_line_once_when_it_is_said(library, talk):
    (talk / "film.en.srt").unlink()
    (talk / "film.en.vtt").write_text(ROLLING)
    library.build(talk)
    assert found(library, "quarterly results") == [(3, 4.99)]
    assert found(library, "for the quarterly") == [(1, 4.99)]
    assert found(library, "again") == [(5, 7), (7, 8)]


CUE = "1\n00:00:00,000 --> 00:00:01,000\n{}\n"


def test_a_build_names_the_files_that_it_leaves_unused(library, root):
    for name in ("cat_en.srt", "dog.srt", "space/rocket.srt"):
        (root / name).write_text(CUE.format("green lantern"))
    shutil.copy(root / "dog.srt", root / "draft.srt")
    report = library.build(root, exclude=["draft.srt", "rocket.mp4"])
    assert [problem.path for problem in report.warnings] == [str(root / "dog.srt")]
    assert [hit.path for hit in library.search(said="green lantern")] == [str(root / "cat.mp4")]


def test_a_file_that_is_out_of_reach_keeps_its_words_and_is_read_by_the_next_build(library, root):
    file = root / "cat.srt"
    file.write_text(CUE.format("green lantern"))
    library.build(root)
    file.write_text(CUE.format("purple ladder"))
    dropped = UnreachableError("host is down")
    with mock.patch.object(subtitle_files.WorkerPool, "stream", side_effect=dropped):
        assert "host is down" in library.build(root).warnings[0].reason
    assert library.search(said="green lantern")
    library.build(root)
    assert [line.text for line in library.transcript(root / "cat.mp4")] == ["purple ladder"]


def test_subtitles_are_not_stored_for_a_video_that_was_overwritten_meanwhile(library, root):
    library.build(root)
    (root / "cat.srt").write_text(CUE.format("green lantern"))
    stream = subtitle_files.WorkerPool.stream

    def overwriting(*arguments):
        shutil.copy(root / "space/rocket.mp4", root / "cat.mp4")
        return stream(*arguments)

    with mock.patch.object(subtitle_files.WorkerPool, "stream", overwriting):
        library.build(root)
    assert not library.search(said="green lantern")
    library.build(root)
    assert library.search(said="green lantern")
