"""Composed queries, topics and string-outs, from the command line."""

import json
import os

import av
import pytest
from PIL import Image

import vindex
from tests.support.programs import vindex_here
from tests.support.quick import with_small_model
from vindex.media import STILLS
from vindex.media.demo import write_film


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("asking")
    for name in ("day1", "day2"):
        os.makedirs(folder / name)
    write_film(folder / "day1" / "pets.mp4", [("cat", 3), ("coffee", 3)])
    write_film(folder / "day1" / "take.mp4", [("rocket", 3)])
    write_film(folder / "day2" / "take.mp4", [("coffee", 3), ("galaxies", 3)])
    with vindex.Library(folder / "index") as library:
        with_small_model(library).build(folder)
    return folder / "index"


@pytest.fixture
def run(index):
    def run(*arguments, status=0):
        return vindex_here(*arguments, "--index", index, status=status)

    return run


def names(hits):
    return [os.path.basename(hit["path"]) for hit in hits]


def test_the_answer_says_how_the_query_was_read(run, tmp_path):
    done = run(
        "search", "a cat", "--then", "coffee", "--without=snow", "--sheet", tmp_path / "a.jpg"
    )
    assert 'find "a cat", without "snow", then "coffee", without "snow".' in done.stderr
    assert "0:00.0 - 0:06.0" in done.stdout
    assert Image.open(tmp_path / "a.jpg").format == "JPEG"


def test_a_queries_line_takes_every_condition(run, tmp_path):
    lines = [
        {"query": "a cat", "then": ["coffee"]},
        {"like": "pets.mp4@0:03.0-0:06.0"},
        {"with": "coffee", "distinct": True},
        {"image": str(STILLS / "rocket.jpg")},
    ]
    (tmp_path / "lines").write_text("\n".join(map(json.dumps, lines)))
    done = run("search", "--queries", tmp_path / "lines", "--json")
    found = [names(json.loads(line)["hits"]) for line in done.stdout.splitlines()]
    assert found[:2] == [["pets.mp4"], ["take.mp4"]]
    assert (len(found[2]), found[3]) == (1, ["take.mp4"])


def test_a_null_key_is_absent_and_three_texts_are_not_a_moment(run, tmp_path):
    line = {"query": "a cat", "distinct": None, "then": None, "without": ["snow", "2023", "2024"]}
    (tmp_path / "lines").write_text(json.dumps(line))
    done = run("search", "--queries", tmp_path / "lines", "--then", "coffee", "--json")
    read = [part["text"] for part in json.loads(done.stdout)["read_as"]]
    assert read[:5] == ["a cat", "snow", "2023", "2024", "coffee"]


def test_a_file_name_names_an_asset_only_if_it_is_unique(run, index):
    assert "pets.mp4" in run("search", "coffee", "--within", "pets.mp4").stdout
    assert "2 files are called" in run("search", "coffee", "--within", "take.mp4", status=1).stderr
    with vindex.Library(index) as library:
        [hit] = library.search("coffee", within=["pets.mp4"])
        assert library.assets(within="pets.mp4") == [library.asset(hit.asset_id)]
        assert library.restricted(within="pets.mp4").assets() == []  # A name grants no access.
        assert library.restricted(folder=index.parent / "day2").asset("take.mp4")


def test_said_on_an_index_without_speech_says_how_to_get_some(run):
    assert "--speech" in run("search", "--said", "hello").stderr


def test_a_topics_example_is_printed_as_like_takes_it(run, tmp_path):
    topics = [json.loads(line) for line in run("topics", "--json").stdout.splitlines()]
    assert list(topics[0]) == ["label", "seconds", "assets", "examples"]
    assert (topics[0]["seconds"], topics[0]["assets"]) == (6, 2)
    example = run("topics", "-k1", "--sheet", tmp_path / "a.jpg").stdout.splitlines()[1].strip()
    assert len(run("search", "--like", example).stdout.splitlines()) == 1
    assert (tmp_path / "a.jpg").exists()


def test_a_string_out_has_the_running_time_asked_for(run, tmp_path):
    lengths = "--clip-seconds", 1, "--total-seconds", 1.6
    run("export", "coffee", *lengths, "-o", tmp_path / "reel.mp4")
    with av.open(str(tmp_path / "reel.mp4")) as reel:
        assert reel.duration / av.time_base == pytest.approx(1.6, abs=0.05)
