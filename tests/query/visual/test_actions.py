"""Queries that name a change, on single takes in which a thing slides into a still scene or out."""

from pathlib import Path

import pytest

import vindex
from tests.support.forms import X264
from vindex.media.demo import write_visit


@pytest.fixture(scope="module")
def takes(studio, tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    write_visit(folder / "cat-comes.mp4", "cat", stay=(4, 99), seconds=16)
    studio.ffmpeg(f"-i {folder / 'cat-comes.mp4'} -vf reverse {X264}", folder / "cat-goes.mp4")
    write_visit(folder / "cat-stays.mp4", "cat", stay=(-9, 99), seconds=6)
    write_visit(folder / "coffee.mp4", "coffee", stay=(11, 23), seconds=34)
    with vindex.Library(folder / "index") as library:
        library.build(folder)
        yield library


@pytest.mark.parametrize(
    ("query", "video", "second"),
    [
        ("a cat appears", "cat-comes", 4),
        ("a cat came into view", "cat-comes", 4),
        ("a cat leaves", "cat-goes", 12),
        ("the cat is vanishing", "cat-goes", 12),
        ("cat leaves", "cat-goes", 12),
        ("a cup of coffee arrives", "coffee", 11),
        ("a cup of coffee disappears", "coffee", 23),
    ],
)
def test_a_change_is_found_once_when_it_happens_and_not_in_reverse(takes, query, video, second):
    [hit] = takes.search(query)
    assert Path(hit.path).stem == video
    assert second - 3 <= hit.start < second < hit.end <= second + 3
    assert hit.peak == pytest.approx(second, abs=2)


@pytest.mark.parametrize("query", ["a cat appears", "a cat leaves"])
def test_a_thing_that_is_there_throughout_is_only_a_guess_for_a_change(takes, query):
    still = takes.folder.with_name("cat-stays.mp4")
    hits = takes.search(query, within=[still])
    assert (hits, len(hits.guesses)) == ([], 1)


def test_a_query_with_no_change_finds_the_whole_stay(takes):
    stays = {Path(hit.path).stem: (hit.start, hit.end) for hit in takes.search("a cat")}
    assert stays == {
        "cat-comes": pytest.approx((4, 16), abs=1),
        "cat-goes": pytest.approx((0, 12), abs=1),
        "cat-stays": (0, 6),
    }


def test_the_arrival_of_something_else_is_no_match(takes):
    assert takes.search("a horse appears") == takes.search("a man sits down") == []


def test_pages_of_a_change_are_slices_of_one_ranking(takes):
    whole = takes.search("a cat appears", k=12, min_score=0)
    pages = (takes.search("a cat appears", 2, offset=at, min_score=0) for at in range(0, 12, 2))
    assert [hit for page in pages for hit in page] == whole
    assert [hit.score for hit in whole] == sorted((hit.score for hit in whole), reverse=True)
