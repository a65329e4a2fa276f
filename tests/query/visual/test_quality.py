"""What people type, on footage made here: single words, other languages, and brief shots."""

import itertools

import pytest

import vindex
from tests.support import programs
from tests.support.forms import QUERIES, X264
from vindex.media import STILLS
from vindex.media.demo import write_film

SHOTS = [("bricks", 3.2), ("cat", 1.4), ("rocket", 2.6), ("coffee", 0.6), ("galaxies", 1.8)]
SHOTS += [("astronaut", 2.2), ("bricks", 1.2)]
EDGES = [round(at, 2) for at in itertools.accumulate((length for _, length in SHOTS), initial=0)]
SPANS = dict(zip((name for name, _ in SHOTS), itertools.pairwise(EDGES), strict=True))


@pytest.fixture(scope="module")
def edit(studio, tmp_path_factory):
    folder = tmp_path_factory.mktemp("edit")
    write_film(folder / "edit.mp4", SHOTS)
    for name, source in {"one": "black", "two": "0x0a0a0a,noise=alls=10:allf=t"}.items():
        studio.ffmpeg(f"-f lavfi -i color={source} -t 3 {X264}", folder / f"{name}.mp4")
    with vindex.Library(folder / "index") as library:
        library.build(folder)
        yield library


def spans(hits):
    return [(hit.start, hit.end) for hit in hits]


def test_shots_are_listed_from_cut_to_cut(edit):
    path = edit.folder.with_name("edit.mp4")
    printed = programs.rows(programs.vindex("shots", path, "--index", edit.folder, "--json"))
    assert printed == [{"start": start, "end": end} for start, end in itertools.pairwise(EDGES)]


@pytest.mark.parametrize("name", ["cat", "rocket", "coffee", "galaxies", "astronaut"])
def test_a_word_or_a_sentence_finds_its_brief_shot_and_no_more(edit, name):
    assert spans(edit.search(name)[:1]) == spans(edit.search(QUERIES[name])[:1]) == [SPANS[name]]


@pytest.mark.parametrize(
    ("cat", "absent"),
    [
        ("un chat", "un cheval dans un pré"),
        ("un gato", "un caballo en un prado"),
        ("eine Katze", "ein Pferd auf einer Wiese"),
        ("кошка", "лошадь на лугу"),
        ("一只猫", "草地上的一匹马"),
        ("猫の顔", "草原にいる馬"),
        ("고양이", "초원에 있는 말"),
    ],
)
def test_other_languages_find_and_are_refused_as_english_is(edit, cat, absent):
    assert (spans(edit.search(cat)[:1]), edit.search(absent)) == ([SPANS["cat"]], [])


@pytest.mark.parametrize("query", ["horse", "pizza", "a man rides a bicycle down a hill"])
def test_what_is_absent_is_refused(edit, query):
    assert edit.search(query) == []


def test_blank_footage_matches_no_dark_scene_but_can_be_asked_for(edit):
    blank = [edit.folder.with_name(name) for name in ("one.mp4", "two.mp4")]
    for query in ("a street at night", "a dark forest", "a man in a dark room"):
        assert edit.search(query, within=blank) == []
    assert edit.search("a black screen")[0].path in map(str, blank)


def test_a_small_two_second_sight_in_calm_footage_is_embedded_and_comes_first(
    studio, library, tmp_path
):
    inputs = f"-loop 1 -r 2 -i {STILLS / 'bricks.jpg'} -loop 1 -r 2 -i {STILLS / 'cat.jpg'}"
    graph = "[0]scale=400:260,crop=320:180:t/2:t/3[wall];[1]scale=140:105[cat];"
    graph += "[wall][cat]overlay=170:60:enable='between(t,101,102.9)',noise=alls=6:allf=t"
    path = studio.ffmpeg(f'{inputs} -filter_complex "{graph}" -t 150 {X264}', tmp_path / "a.mp4")
    library.add(path)
    hit, rest = library.search("a cat", min_score=0, k=2)
    assert hit.score > 5 * rest.score
    assert (hit.start, hit.end) == pytest.approx((101, 103), abs=0.5)
    assert len({row.tobytes() for row in library.features(path)}) < 150 / 2
