"""What a search returns, on long videos made of real CLIP vectors."""

import numpy as np
import pytest

from tests.support.features import spans
from tests.support.forms import QUERIES
from vindex.media import STILLS


@pytest.fixture
def indexed(library, footage):
    def index(*scenes, name="film"):
        footage.save(name, *scenes)
        library.import_features(footage.folder, fps=1)
        return library

    return index


@pytest.mark.parametrize("gap", [5, 200])
def test_a_thing_that_happens_three_times_is_three_hits(indexed, gap):
    library = indexed(*[("bricks", gap), ("cat", 6)] * 3, ("rocket", 9))
    assert sorted(spans(library.search("a cat"))) == [
        (n * (gap + 6) - 6, n * (gap + 6)) for n in (1, 2, 3)
    ]


@pytest.mark.parametrize("seconds", [20, 31, 50, 300, 4000])
@pytest.mark.parametrize("before", [13, 40])
def test_a_long_scene_is_one_hit_whatever_windows_it_crosses(indexed, seconds, before):
    library = indexed(("bricks", before), ("rocket", seconds), ("coffee", 70))
    assert spans(library.search(QUERIES["rocket"])) == [(before, before + seconds)]


def test_visits_stay_apart_although_the_empty_setting_is_a_match_too(library, footage):
    setting = footage.scene("cat", 150, still=True) + 2 * footage.looks["bricks"][0]
    visits = [(start, start + 12) for start in range(10, 140, 19)]
    for start, end in visits:
        setting[start:end] += 0.6 * footage.scene("cat", 12) - 1.7 * footage.looks["bricks"][0]
    np.save(footage.folder / "feed.npy", setting)
    library.import_features(footage.folder, fps=1)
    assert min(e for _, e in library.relevance("feed", "a cat")) > 2
    found = spans(library.search("a cat", k=3))
    assert (len(found), set(found) - set(visits)) == (3, set())


@pytest.mark.parametrize("still", [True, False])
def test_a_two_second_sight_in_an_hour_is_found(indexed, still):
    library = indexed(("bricks", 2015, still), ("astronaut", 2), ("bricks", 1583, still))
    assert spans(library.search("an astronaut")) == [(2015, 2017)]


def test_a_still_feed_of_hours_is_one_hit_and_hides_no_other(indexed):
    indexed(("coffee", 10), ("galaxies", 4), ("cat", 10), name="other")
    library = indexed(("galaxies", 5 * 3600, True))
    assert sorted(spans(library.search(QUERIES["galaxies"]))) == [(0, 5 * 3600), (10, 14)]
    assert library.search("an astronaut") == []


def test_what_is_not_there_is_no_match_with_guesses(indexed):
    library = indexed(("cat", 4))
    hits = library.search("a football match in a stadium")
    assert hits == []
    assert spans(hits.guesses) == [(0, 4)]
    assert library.search("a football match in a stadium", min_score=0) == hits.guesses
    assert spans(library.search("a cat")) == [(0, 4)]


def test_a_score_does_not_depend_on_what_else_is_indexed(indexed, footage):
    library = indexed(("bricks", 30), ("cat", 8), ("rocket", 30))
    [alone] = library.search("a cat")
    for number in range(40):
        footage.save(f"other {number}", ("galaxies", 20), ("cat", 3 + number), ("coffee", 60))
    library.import_features(footage.folder, fps=1)
    assert alone in library.search("a cat", k=100)
    assert library.search("a cat", within="film") == [alone]


def test_pages_join_up(indexed):
    library = indexed(*[scene for n in range(12) for scene in (("bricks", 30 + n), ("cat", 3 + n))])
    everything = library.search("a cat", k=50)
    assert len(everything) == 12
    assert [
        hit for offset in (0, 5, 10) for hit in library.search("a cat", k=5, offset=offset)
    ] == everything


def test_a_picture_or_a_moment_finds_its_like(indexed):
    library = indexed(("coffee", 9), ("rocket", 7), ("cat", 12), ("rocket", 5), ("galaxies", 6))
    assert sorted(spans(library.search(image=STILLS / "rocket.jpg"))) == [(9, 16), (28, 33)]
    assert spans(library.search(like=("film", 9, 16))) == [(28, 33)]
    assert library.search(image=STILLS / "astronaut.jpg") == []


@pytest.mark.parametrize(
    "name",
    ["long_gop.mp4", "hdr_hlg.mov", "rotated_90.mov", "screen_recording.mp4", "letterboxed.mp4"],
)
def test_every_scene_of_a_real_file_is_found_on_its_frames(library, studio, name):
    library.add(studio[name])
    found = [
        spans(library.search(QUERIES[scene], exact=True))
        for scene in ("cat", "rocket", "coffee", "astronaut")
    ]
    assert found == [[(0, 3.32)], [(3.32, 6.68)], [(6.68, 9.44)], [(9.44, 12)]]
