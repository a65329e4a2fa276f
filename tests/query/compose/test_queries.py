"""Composed queries and topics, on videos made of CLIP's view of real photographs."""

import io
import json

import numpy as np
import pytest
from PIL import Image, ImageDraw

import vindex
from tests.support.features import Footage, spans
from vindex import QueryPart
from vindex.media import STILLS
from vindex.query.topics import sampling

FILMS = {
    "forward": [("bricks", 12), ("cat", 6), ("coffee", 6), ("bricks", 10)],
    "backward": [("galaxies", 10), ("coffee", 6), ("cat", 6)],
    "apart": [("cat", 8), ("bricks", 90), ("coffee", 8)],
    "launch": [("astronaut", 9), ("rocket", 7), ("galaxies", 6)],
}
ROCKET = STILLS / "rocket.jpg"


@pytest.fixture(scope="module")
def films(looks, tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    footage = Footage(looks, folder / "features")
    for name, scenes in FILMS.items():
        footage.save(name, *scenes)
    both = footage.scene("cat", 8, still=True) + footage.scene("rocket", 8, still=True)
    frames = [footage.scene("bricks", 6), both, footage.scene("bricks", 6)]
    np.save(footage.folder / "both.npy", np.concatenate(frames).astype(np.float16))
    with vindex.Library(folder / "index") as library:
        library.import_features(footage.folder, fps=1)
        yield library


def places(hits):
    return [(hit.asset_id, hit.start, hit.end) for hit in hits]


def test_a_sequence_is_one_moment_in_the_order_asked(films):
    hits = films.search("a cat and then a cup of coffee")
    assert places(hits) == [("forward", 12, 24)]
    assert hits[0].peak == 18
    assert hits.read_as == [
        QueryPart("find", "text", "a cat"),
        QueryPart("then", "text", "a cup of coffee"),
    ]
    assert places(films.search("a cup of coffee", then="a cat")) == [("backward", 10, 22)]
    assert films.search("a cat and then a cup of coffee", within="forward") == hits
    assert films.restricted(within="apart").search("a cat and then a cup of coffee") == []


def test_a_framing_alone_gives_whole_shots_and_divides_day_from_night(films):
    assert places(films.search("at night", within="backward", k=1, min_score=0)) == [
        ("backward", 0, 10)
    ]
    assert films.search("galaxies", within="backward")
    assert films.search("galaxies in daylight", within="backward") == []


def test_steps_may_be_pictures_and_moments(films):
    hits = films.search("an astronaut", then=[ROCKET, ("backward", 0, 10)])
    assert places(hits) == [("launch", 0, 22)]
    assert [part.kind for part in hits.read_as] == ["text", "image", "moment"]


def test_one_unchanging_shot_is_no_sequence(films):
    assert films.search("a cat and then a kitten") == []


def test_conditions_that_must_all_hold_find_the_shot_that_has_both(films):
    best, second = films.search("a cat", with_="a rocket", k=2, min_score=0)
    assert places([best]) == [("both", 6, 14)]
    assert second.score < 0.3
    assert films.search("a cup of coffee", with_="a rocket") == []


@pytest.mark.parametrize(
    "query",
    [
        {"text": "a rocket without a cat"},
        {"text": "a rocket -cat"},
        {"text": "a rocket", "without": ["a cat", "a giraffe"]},
    ],
)
def test_an_exclusion_takes_out_only_what_shows_it(films, query):
    rockets = films.search("a rocket")
    assert [hit.asset_id for hit in rockets] == ["launch", "both"]
    assert films.search(**query) == rockets[:1]


def test_an_unwanted_example_takes_out_only_what_is_near_it(films):
    query = {"like": ["forward@12-18", "forward@18-24"], "within": "backward"}
    assert places(films.search(**query, unlike="apart@1:38-1:46")) == [("backward", 16, 22)]
    assert [hit.asset_id for hit in films.search("a rocket", unlike=ROCKET)] == ["both"]


@pytest.mark.parametrize(
    "query",
    [
        {"text": "a cat", "with_": "a rocket"},
        {"text": "a cat -rocket"},
        {"text": "a cat, then a wall"},
        {"text": "a cat", "distinct": True},
    ],
)
def test_pages_join_up(films, query):
    pages = [films.search(**query, k=2, offset=at, min_score=0) for at in (0, 2, 4)]
    everything = films.search(**query, k=6, min_score=0)
    assert [hit for page in pages for hit in page] == everything
    assert len(everything) > 2
    assert [hit.score for hit in everything] == sorted((h.score for h in everything), reverse=True)


def test_distinct_keeps_the_best_of_the_shots_that_look_alike(films):
    hits = films.search("a cup of coffee")
    assert len(hits) == 3
    assert films.search("a cup of coffee", distinct=True) == hits[:1]


def test_several_examples_find_the_like_of_each_but_not_themselves(films):
    hits = films.search(like=[("forward", 12, 18), "forward@18-24"], within=["forward", "backward"])
    assert {hit.asset_id for hit in hits} == {"backward"}
    assert (min(hit.start for hit in hits), max(hit.end for hit in hits)) == (10, 22)


def test_a_still_is_found_within_a_screenshot(films):
    screen = Image.new("RGB", (1400, 900), "#202124")
    screen.paste(Image.open(STILLS / "coffee.jpg").resize((520, 340)), (760, 120))
    for top in range(40, 860, 60):
        ImageDraw.Draw(screen).text((40, top), "Notes on the second cut", "white", font_size=40)
    screen.save(file := io.BytesIO(), "JPEG")
    assert spans(films.search(image=file.getvalue(), within="forward")) == [(18, 24)]


def test_a_still_gives_the_take_with_its_very_frame_before_one_that_is_nearer_on_average(
    library, looks, tmp_path
):
    rocket, cat = looks["rocket"][0], looks["cat"][0]
    source = np.tile(0.88 * rocket + 0.12 * cat, (20, 1))
    source[12] = rocket
    (folder := tmp_path / "takes").mkdir()
    np.save(folder / "source.npy", source)
    np.save(folder / "similar.npy", np.tile(0.94 * rocket + 0.06 * cat, (20, 1)))
    library.import_features(folder, fps=1)
    hits = library.search(image=ROCKET)
    assert (hits[0].asset_id, hits[0].peak) == ("source", 12.5)
    assert "similar" in {hit.asset_id for hit in hits}


def test_relevance_takes_any_query(films):
    def best_second(*text, **conditions):
        return max(films.relevance("launch", *text, **conditions), key=lambda point: point[1])[0]

    assert 9 <= best_second(image=ROCKET) < 16
    assert best_second(like=("backward", 0, 10)) >= 16
    ruled_out = films.relevance("both", "a rocket without a cat")[6:14]
    assert max(value for _, value in ruled_out) <= 0 < films.relevance("both", "a rocket")[9][1]


def test_an_answer_is_ready_for_json(films):
    answer = json.loads(json.dumps(films.search("a cat -coffee", k=1).to_dict()))
    [hit] = answer["hits"]
    assert hit["start"] <= hit["peak"] <= hit["end"]
    assert answer["read_as"][1] == {"role": "without", "kind": "text", "text": "coffee"}
    assert films.search(like=hit)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"query": "a cat"}, "no option called query. There are: text,"),
        ({"without": "a cat"}, "need a text, an image or a moment"),
        ({"text": "a cat", "then": ""}, "is empty"),
        ({"text": "a cat", "with_": 7}, "A moment is"),
        ({"like": "forward"}, "ASSET@START-END"),
        ({"text": "a cat", "without": list("abc" * 11)}, "the limit is 32"),
        ({"text": "a cat " + " ".join(f"-x{n}" for n in range(40))}, "the limit is 32"),
    ],
)
def test_a_bad_query_names_its_cause(films, query, cause):
    with pytest.raises(vindex.VindexError, match=cause):
        films.search(**query)


def test_topics_name_each_thing_once_and_their_labels_find_their_examples(films):
    topics = films.topics()
    assert [topic.seconds for topic in topics] == sorted((t.seconds for t in topics), reverse=True)
    assert (topics[0].seconds, topics[0].assets) == (124, 3)  # all the bricks
    [coffee] = [topic for topic in topics if "coffee" in topic.label]
    assert (coffee.seconds, coffee.assets) == (20, 3)
    assert len({example.asset_id for example in coffee.examples}) == 3
    for topic in topics:
        [example] = places(topic.examples[:1])
        assert example in places(films.search(topic.label))
    assert films.topics(k=2, offset=1) == topics[1:3]


def test_a_restricted_users_topics_are_of_their_own_assets_alone(films):
    topics = films.restricted(within="launch").topics()
    assert topics == films.topics(within="launch")
    assert {example.asset_id for topic in topics for example in topic.examples} == {"launch"}
    assert 0 < sum(topic.seconds for topic in topics) <= 22
    assert films.topics(within=[]) == []


def test_a_large_librarys_topics_are_estimated_from_a_sample(films, monkeypatch):
    exact = films.topics()
    monkeypatch.setattr(sampling, "_MOST_FRAMES_READ_WHOLE", 0)
    monkeypatch.setattr(sampling, "_SAMPLED_FRAMES", 100)
    estimated = films.topics()
    assert estimated[0].label == exact[0].label
    assert estimated[0].seconds == pytest.approx(exact[0].seconds, rel=0.1)
