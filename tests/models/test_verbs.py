"""Which change, if any, an English query is read as."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vindex.models.verbs import change_in, names_brief_action

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("query", "before", "after"),
    [
        ("person opens fridge", "closed fridge", "open fridge"),
        ("The gate is being shut.", "open gate", "closed gate"),
        ("closing the laptop", "open laptop", "closed laptop"),
        ("someone takes a seat", "a person standing", "a person sitting"),
        ("he rose to his feet", "a man sitting", "a man standing"),
        ("a woman fell over", "a woman upright", "a woman lying down"),
        ("a girl walks into the room", "an empty scene", "a girl"),
        ("a van drove away", "a van", "an empty scene"),
        ("a man goes out", "a man", "an empty scene"),
        ("a ship leaves", "a ship", "an empty scene"),
        ("the lamps go out", "lamps switched on, bright light", "lamps switched off, dark"),
        ("she took her hat off", "a woman wearing hat", "a woman without hat"),
        ("a boy gets dressed", "a boy without clothes", "a boy wearing clothes"),
        ("picks the red cup up", "red cup lying on a surface", "a person holding red cup"),
        ("a glass fills with water", "empty glass", "full glass"),
        ("a plane takes off", "plane low down", "plane high up"),
        ("the car stopped", "the car moving", "the car at rest"),
    ],
)
def test_a_change_is_read_in_any_tense_and_must_be_seen(query, before, after):
    change = change_in(query)
    assert (change.before, change.after, change.is_required) == (before, after, True)


@pytest.mark.parametrize(
    "query",
    [
        "a man sits on a bench",
        "she puts the hat on the table",
        "the sun sets",
        "a man talks and gets up",
        "a woman lying down",
    ],
)
def test_words_that_may_name_a_state_or_a_slow_change_do_not_require_one(query):
    assert change_in(query).is_required is False


@pytest.mark.parametrize(
    "query",
    [
        *("a man sitting", "an open door", "open road", "autumn leaves", "a man rakes leaves"),
        *("a red rose", "close-up of a face", "a chess set", "stop sign", "kitchen sink"),
        *("empty room", "a woman with her eyes closed", "the man on the left", "Niagara falls"),
        *("a man walks in a park", "at the bus stop", "une porte s'ouvre", "猫", ""),
    ],
)
def test_a_noun_or_a_state_is_no_change(query):
    assert change_in(query) is None


@given(
    st.sampled_from(["a man", "the old woman", "someone"]),
    st.sampled_from(["opens", "shut", "is picking up", "puts on", "switched off", "empties"]),
    st.sampled_from(["the box", "a zither", "his blue anorak"]),
)
def test_the_opposite_of_a_query_swaps_its_states(subject, verb, thing):
    change = change_in(f"{subject} {verb} {thing}")
    reverse = change_in(change.opposite)
    assert (reverse.before, reverse.after) == (change.after, change.before)


@given(st.lists(st.sampled_from("a man {who} _ $ picks up off it opens and . in".split())))
def test_any_words_can_be_read(words):
    change = change_in(" ".join(words))
    assert change is None or change.before != change.after


def test_brief_actions_are_told_from_nouns_and_activities():
    brief = ["a dog jumps", "throwing a ball", "a bus goes by", "a skier slides along a rail"]
    others = ["ocean waves", "a slide with a diagram", "a man talks", "a game of catch"]
    assert list(filter(names_brief_action, brief + others)) == brief
