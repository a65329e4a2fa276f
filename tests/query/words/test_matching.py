"""Words in speech, in the picture's text and in names, from the store up to ranked hits."""

import os
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vindex
from tests.support import released
from vindex.errors import VindexError
from vindex.indexer.scan.walk import current_stamp
from vindex.media.text.ocr_lines import TextLine
from vindex.media.types import Cue
from vindex.query.filters import filter_of
from vindex.query.types import Hit
from vindex.query.words.matching import Words
from vindex.query.words.phrase import Phrase
from vindex.store.assets import assets
from vindex.store.db.database import Database
from vindex.store.schema import contents
from vindex.store.text import full_text, ocr, reindexing, speech

HOUR = 3600


class Index:
    """Two videos, `cat` and `rocket`, that are given words and taken to be an hour long."""

    def __init__(self, folder, paths):
        self.database, self.paths = Database(folder, wait=0), paths
        self.write(lambda t, _: t.sql.execute(contents.update(), {"duration": HOUR}))

    def write(self, change, video="cat"):
        with self.database.writer() as access, access.transaction() as transaction:
            change(transaction, assets.at_path(transaction, self.paths[video]).content)

    def say(self, *cues, track="track 1", video="cat"):
        cues = [Cue(*cue) for cue in cues]
        self.write(lambda t, content: speech.add(t, track, cues, content=content), video)

    def show(self, *lines, start=0, end=HOUR, video="cat"):
        self.write(lambda t, content: ocr.extend(t, content, lines, start, end), video)

    def find(self, said=None, shown=None, plain=None, seen=(), **filters):
        with self.database.snapshot() as snapshot:
            words = Words(snapshot, filter_of(filters))
            return list(words.merged(plain, seen, 0.5) if plain else words.asked(said, shown))

    def spans(self, *args, **options):
        return [(hit.start, hit.end) for hit in self.find(*args, **options)]

    def starts(self, *args, **options):
        return [hit.start for hit in self.find(*args, **options)]


@pytest.fixture(scope="module")
def built(shots, tmp_path_factory):
    with vindex.Library(tmp_path_factory.mktemp("words")) as library:
        library.build([shots["cat"], shots["rocket"]])
        return library.folder


@pytest.fixture
def index(built, shots, tmp_path):
    paths = {name: str(path) for name, path in shots.items()}
    opened = Index(shutil.copytree(built, tmp_path / "index"), paths)
    yield opened
    opened.database.close()


def line(start, end, text, row=0, confidence=0.95):
    return TextLine(start, end, text, confidence, (0.3, 0.3 + row / 10, 0.7, 0.38 + row / 10))


@pytest.mark.parametrize("page", [32, 2], ids=["rare words", "common words"])
def test_the_exact_phrase_comes_first_and_then_the_closest(index, monkeypatch, page):
    monkeypatch.setattr(full_text, "FIRST_PAGE", page)
    sentences = [
        "The river is very wide just there, where they once built a bridge.",
        "A river, one two three four five six, bridge.",
        "We counted the bridges over the river.",
        "The river has no ferry.",
        "Two river bridges.",
        "Meet me at the river bridge.",
    ]
    for at, sentence in enumerate(sentences):
        index.say((100 * at, 100 * at + 3, sentence), track=str(at))
    hits = index.find("river bridge")
    assert [hit.words for hit in hits] == [sentences[at] for at in (5, 4, 2, 1)]
    assert hits[0].score == 1 > hits[1].score > hits[2].score > hits[3].score > 0.5
    assert index.starts('"river bridge"') == index.starts("\u201criver bridge\u201d") == [500]
    assert index.starts('"bridges" river') == [400, 200]
    assert index.starts("counting a bridge") == [200]
    assert index.starts("river bridge", within=index.paths["rocket"]) == []
    assert index.starts("river bridge", within=index.paths["cat"]) == [500, 400, 200, 100]


def test_words_that_only_look_related_or_are_far_apart_do_not_match(index):
    index.say((0, 1, "A new general."), (20, 21, "river"), (27, 28, "bridge"), (40, 41, "東京"))
    for words in ("news", "generous", "bridge river", "京東", "general generals", "to be"):
        assert index.find(words) == [], words
    with pytest.raises(VindexError, match="1 to 48 words"):
        index.find("?!")


def test_a_hit_spans_its_sentence_wherever_passages_divide(index):
    words = [f"w{n}{'.' * (n % 7 == 6)}" for n in range(700)]
    index.say(*((n / 2, n / 2 + 0.4, w) for n, w in enumerate(words)), track="transcribed 0")
    for n in range(180, 400):
        [hit] = index.find(f"w{n}")
        first = n - n % 7
        assert (hit.start, hit.end) == pytest.approx((first / 2, first / 2 + 3.4))
        assert hit.words == " ".join(words[first : first + 7])


def test_the_index_finds_all_that_reading_every_sentence_would(index):
    vocabulary = "the of river rivers bridge bridges cross crossed crossing old x y z".split()
    sentence = st.lists(st.sampled_from(vocabulary), min_size=1, max_size=14)
    sentences = [
        [vocabulary[(n * n * k + k * k + n) % 13] for k in range(n % 14 + 1)] for n in range(90)
    ]
    for at, words in enumerate(sentences):
        index.say((20 * at, 20 * at + 1, " ".join(words)), track=str(at))

    @settings(max_examples=100)
    @given(sentence.map(lambda words: " ".join(words[:4])))
    def holds(query):
        ranks = {
            20 * at: min(match.rank for match in matches)
            for at, words in enumerate(sentences)
            if (matches := list(Phrase.parse(query).matches(words)))
        }
        starts = index.starts(query)
        assert sorted(starts) == sorted(ranks)
        assert [ranks[start] for start in starts] == sorted(ranks.values())

    holds()


def test_text_is_ranked_by_how_well_it_matches(index):
    index.show(
        line(0, 5, "Results of the last quarterly review"),
        line(10, 15, "Quarterly resuits"),
        line(20, 25, "Quarterly resolts"),
        line(30, 35, "Our quarterly results in brief"),
        line(40, 45, "QUARTERLY RESULTS"),
        line(50, 55, "Quarterly targets"),
        line(50, 55, "Exam results", row=5),
    )
    assert index.starts(shown="quarterly results") == [40, 30, 10, 20, 0]
    assert index.starts(shown='"quarterly results"') == [40, 30]
    assert index.starts(plain="quarterly results") == [40, 30, 10, 20, 0]
    assert index.find(shown="quarterly results of our rivals") == []


@pytest.mark.parametrize(
    ("read", "words", "matches"),
    [
        ("GREEN LIGHT", "green night", True),
        ("R00M 4", "room 4", True),
        ("NEWSWITH SHEPARD", "news with shepard", True),
        ("allrecipescom", "allrecipes.com", True),
        ("Lisbom", "lisbon", True),
        ("Q3 plan", "q3", True),
        ("我知道你认为自己", "知道", True),
        ("我知道你认为自己", "知识", False),
        ("SCENE 12 TAKE 3", "scene 12 take 4", False),
        ("SCENE 125", "scene 12", False),
        ("big car", "big cat", False),
        ("house", "horse", False),
        ("education", "cat", False),
    ],
)
def test_a_misread_letter_is_forgiven_but_not_another_word_or_number(index, read, words, matches):
    index.show(line(1, 2, read))
    assert [hit.words for hit in index.find(shown=words)] == [read] * matches


def test_a_line_is_one_hit_for_as_long_as_it_shows_and_may_run_on_into_the_next(index):
    title = "Stream ciphers are"
    index.show(line(100, 120, title), line(110, 120, "semantically secure", 1), end=120)
    again = line(120, 130, "Stream cipners are", confidence=0.8), line(131, 140, title)
    index.show(*again, line(120, 135, "semantically secure", 1), line(200, 205, title), start=120)
    assert index.spans(shown="stream ciphers") == [(100, 140), (200, 205)]
    assert index.spans(shown="ciphers are semantically secure") == [(110, 135)]
    index.say((105, 106, "Proof."), (150, 151, "Proof."))
    assert index.spans("proof", "stream ciphers") == [(105, 106)]


def test_words_in_a_ticker_are_one_hit(index):
    text = "Storm closes the northern ferry routes until Friday as winds rise again tonight"
    index.show(*(line(at, at + 1, text[6 * at :][:40], confidence=1) for at in range(9)))
    assert index.spans(shown="ferry routes") == [(0, 5)]
    assert index.spans(shown="until friday") == [(2, 7)]


def test_a_logo_does_not_flood_a_plain_search(index):
    corner = (0.8, 0.05, 0.95, 0.1)
    index.show(*(TextLine(at, at + 90, "KITCHEN TV", 1, corner) for at in range(0, HOUR, 100)))
    index.show(line(5, 9, "Kitchen TV presents"), video="rocket")
    assert index.starts(plain="kitchen") == [5]
    [slide, logo] = index.find(plain="kitchen tv")
    assert (slide.start, logo.start, logo.score) == (5, 0, 0.5)
    assert len(index.find(shown="kitchen tv")) == 37


def test_small_print_needs_more_than_one_word_in_a_plain_search(index):
    index.show(TextLine(1, 2, "cats and dogs", 1, (0.4, 0.5, 0.6, 0.52)))
    assert index.starts(plain="dogs") == []
    assert index.starts(plain="cats and dogs") == index.starts(shown="dogs") == [1]


def test_words_are_merged_by_score_and_a_name_adds_nothing_to_a_better_hit(index):
    index.say((1, 2, "I once had a cat."))
    [name, said] = index.find(plain="cat")
    assert (name.matched, name.end, said.matched, said.score) == ("name", HOUR, "speech", 0.5)
    whole = [Hit(name.holders, 0, HOUR, 0.55)]
    assert [hit.matched for hit in index.find(plain="cat", seen=whole)] == ["name", "speech"]
    seen = [Hit(name.holders, 0, 1, score) for score in (0.9, 0.55, 0.1)]
    assert index.find(plain="cat", seen=seen) == [*seen[:2], said, seen[2]]


def test_names_and_metadata_are_found_and_kept_current(library, shots, tmp_path):
    root = tmp_path / "zanzibar/footage"
    (root / "Lisbon_Alfama").mkdir(parents=True)
    wall = shutil.copy(shots["bricks"], root / "Lisbon_Alfama/wall-03.mp4")
    shutil.copy(shots["cat"], root / "oldTownYouTube2024.mp4")
    library.build(root)

    def named(text, **filters):
        with Database(library.folder, wait=0).snapshot() as snapshot:
            hits = Words(snapshot, filter_of(filters)).merged(text, [], 0.5)
            return [hit.words.replace("\\", "/") for hit in hits]

    for text in ("alfama", "lisbon walls", "wall 3", "wall03", "wall-03.mp4"):
        assert named(text) == ["footage/Lisbon_Alfama/wall-03.mp4"], text
    for text in ("old town", "town 2024"):
        assert named(text) == ["footage/oldTownYouTube2024.mp4"], text
    assert named("zanzibar") == named("mp4") == named("wall 4") == named("alfama town") == []

    library.update(wall, metadata={"team": "news", "shoot": {"tags": ["The Spring Launch"]}})
    assert named("spring launch") == named("spring launch", where={"team": "news"})
    assert named("spring launch") == ["The Spring Launch"]
    assert named("spring launch", where={"team": "sport"}) == named("shoot") == []
    (root / "Lisbon_Alfama").rename(root / "Porto")
    library.build(root)
    assert (named("alfama"), named("porto")) == ([], ["footage/Porto/wall-03.mp4"])
    library.remove(root / "Porto")
    assert named("porto") == named("spring launch") == []


def test_any_one_letter_of_a_longer_word_may_be_misread(index):
    title = "the green light of autumn evenings"
    places = [at for word in re.finditer(r"\w{4,}", title) for at in range(*word.span())]
    index.show(*(line(9 * at, 9 * at + 1, f"{title[:at]}x{title[at + 1 :]}") for at in places))
    assert index.starts(shown=title) == [9 * at for at in places]


def test_a_word_that_names_nothing_to_see_outranks_the_picture_and_text_stands_in_for_it(index):
    index.show(line(10, 20, "Cats of Alfama"))
    [text] = index.find(plain="alfama")
    seen = [Hit(text.holders, start, start + 9, 0.8) for start in (10, 40)]
    assert index.find(plain="alfama", seen=seen) == [text, seen[1]]
    assert index.find(plain="cats", seen=seen) == seen
    assert [hit.matched for hit in index.find(plain="cats", seen=seen[1:])] == ["picture", "text"]


def test_a_released_index_gains_names_and_word_forms_and_reads_its_subtitles_again(
    library, tmp_path
):
    released.unpack(tmp_path)
    assert library.search("MAM 17")[0].words == "MAM-17"
    assert library.search(said="result quarterly")[0].asset_id == "MAM-17"
    with closing(sqlite3.connect(library.folder / "index.sqlite")) as sql, sql:
        sql.execute("DELETE FROM passages")
        [file] = (tmp_path / "footage").rglob("*.srt")
        stamp = f"{file.name!a} {current_stamp(str(file))}"  # as that version wrote it
        sql.execute("UPDATE assets SET subtitle_stamp = ? WHERE asset_id = ?", [stamp, b"MAM-17"])
    assert library.build(tmp_path / "footage").seconds == 0
    assert library.search(said="quarterly results")


def test_merging_the_text_index_leaves_one_piece_and_the_same_hits(index, monkeypatch):
    def pieces():
        with index.database.snapshot() as snapshot:
            return len(snapshot.driver.execute(ocr._PAGES_OF_SEGMENTS).fetchall())

    box = (0.3, 0.4, 0.7, 0.5)
    for start in (0, 1000, 2000):
        lines = (
            TextLine(at, at + 1, f"harbour {at}", 1, box) for at in range(start, start + 900, 5)
        )
        index.show(*lines, start=start, end=start + 1000)
    before = index.spans(shown="harbour")
    assert pieces() > 1 and len(before) == 540
    monkeypatch.setattr(ocr, "_MERGED_PAGES", 1)
    with index.database.writer() as access:
        ocr.merge_if_due(access, check_cancelled=lambda: None)
    assert (pieces(), index.spans(shown="harbour")) == (1, before)


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("我們明天去看電影", "电影"),
        ("他在图书馆学习", "圖書館"),
        ("내일 부산에서 기차를 타요", "부산"),
        ("내일 부산에서 기차를 타요", "기차 부산"),
        ("ذهبنا إلى المدرسة صباحا", "مدرسة"),
        ("ذهبنا بالقطار إلى مدرسة", "المدرسه قطار"),
        ("سال ۱۴۰۳ در ایران", "1403 ايران"),
    ],
)
def test_other_scripts_match_in_speech_text_and_names(index, text, query):
    index.say((1, 2, text))
    index.show(line(10, 20, text))
    index.write(
        lambda t, _: assets.set_metadata(
            t, assets.at_path(t, index.paths["rocket"]).number, {"title": text}
        )
    )
    assert index.starts(query) == [1]
    assert index.starts(shown=query) == [10]
    assert {"speech", "name"} <= {hit.matched for hit in index.find(plain=query)}


def test_reindexing_gives_old_rows_the_new_terms(index, monkeypatch):
    with monkeypatch.context() as old:
        old.setattr(speech, "_terms", str.split)
        old.setattr(ocr, "terms", str.split)
        index.say((1, 2, "看電影"), (5, 6, "green lantern"))
        index.show(line(10, 20, "看電影"))
    assert index.starts("电影") == index.starts(shown="电影") == []
    index.write(lambda transaction, _: reindexing.reindex(transaction))
    assert (index.starts("电影"), index.starts("lantern")) == ([1], [5])
    assert index.starts(shown="电影") == [10]


@pytest.mark.parametrize("seconds", [2, 1.5, 0.5])
def test_neighbouring_cues_with_the_same_phrase_give_one_hit_each(index, seconds):
    cues = [(2 * n, 2 * n + seconds, "river bridge.") for n in range(60)]
    index.say(*cues)
    index.say(*((start + 0.1, end + 0.1, text) for start, end, text in cues), track="track 2")
    assert index.spans("river bridge") == [cue[:2] for cue in cues]


def test_hits_in_a_chant_without_full_stops_do_not_overlap(index):
    index.say(*((n, n + 0.9, ("go", "team")[n % 2]) for n in range(100)), track="transcribed 0")
    edges = [edge for span in sorted(index.spans("go team")) for edge in span]
    assert (edges, edges[0], edges[-1]) == (sorted(edges), 0, 99.9)


@pytest.mark.parametrize(("score", "matched"), [(0.9999, "picture"), (0.6, "text")])
def test_a_slide_that_fits_as_picture_and_as_text_is_one_hit(index, score, matched):
    index.show(line(10, 70, "Quarterly results"))
    [text] = index.find(plain="quarterly results")
    seen = [Hit(text.holders, 20, 30, score), Hit(text.holders, 100, 110, 0.55)]
    hits = index.find(plain="quarterly results", seen=seen)
    assert [hit.matched for hit in hits] == [matched, "picture"]


def test_a_files_name_or_path_gives_that_file_first_and_no_picture(index):
    index.say((1, 2, "rocket mp4"))
    [name] = index.find(plain="cat")
    seen, path = [Hit(name.holders, 0, 1, 0.99)], index.paths["rocket"]
    folder = os.path.basename(os.path.dirname(path))
    for query in ("rocket.mp4", " ROCKET.MP4", path, f'"{path}"', f"{folder}\\rocket"):
        first, *others = index.find(plain=query, seen=seen)
        assert (first.holders[0].file, first.score, first.end) == (path, 1, HOUR), query
        assert {hit.matched for hit in others} <= {"speech"}
    assert index.find(plain="rocket.mp4", within=index.paths["cat"])[0].matched == "speech"
    assert index.find(plain="interview.mp4", seen=seen) == []
    for query in ("rocket", "elsewhere/rocket", "a rocket, 24/7"):
        assert index.find(plain=query, seen=seen)[0] == seen[0]


def test_words_are_looked_up_once_for_a_search(index, monkeypatch):
    index.say((1, 2, "river bridge"))
    with index.database.snapshot() as snapshot:
        cat, rocket = (assets.at_path(snapshot, index.paths[n]).content for n in ("cat", "rocket"))
        rare, common = Words(snapshot, filter_of({})), Words(snapshot, filter_of({}))
        hits = rare.few("river", None, 10)
        assert list(common.asked("river", None, cat)) == hits != []
        monkeypatch.setattr(full_text.FullText, "pages", None)
        assert (
            list(common.asked("river", None, cat)) == list(rare.asked("river", None, cat)) == hits
        )
        assert list(rare.asked("river", None, rocket)) == []
