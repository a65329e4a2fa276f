import pytest
from hypothesis import given
from hypothesis import strategies as st

from vindex.query.compose import parsing
from vindex.query.types import Framing, Step

pytestmark = pytest.mark.quick


def written(steps):
    def name(part):
        return f"<{part.name}>" if isinstance(part, Framing) else part

    return " > ".join(
        " - ".join([" + ".join(map(name, step.wanted)), *map(name, step.unwanted)])
        for step in steps
    )


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("a cat and then a dog, then a bird followed by a fish", "a cat > a dog > a bird > a fish"),
        (
            "eggs are whisked and then cooked in a pan",
            "eggs are whisked > eggs are cooked in a pan",
        ),
        ("a man sits down and then stands up", "a man sits down > a man stands up"),
        ("a dog runs and then birds in the sky", "a dog runs > birds in the sky"),
        ("a runner sprints and then lands", "a runner sprints > a runner lands"),
        ("a small dog barks, then jumps up", "a small dog barks > a small dog jumps up"),
        ("a beach with huts and then waves", "a beach with huts > waves"),
        ("a red bus and then waves", "a red bus > waves"),
        ("a beach and then waves", "a beach > waves"),
        ("a man sits down. Then he sleeps", "a man sits down > he sleeps"),
        ('cooking -logo -"title card"', "cooking - logo - title card"),
        ("a street without cars, buses or people", "a street - cars - buses - people"),
        ("a street with no cars", "a street - cars"),
        ("beach, no people, no boats", "beach - people - boats"),
        ("a room without any people in it", "a room - people"),
        ("a man who is not sitting on a chair", "a man - sitting on a chair"),
        ("animals but not dogs", "animals - dogs"),
        ("a man without a shirt on a beach", "a man on a beach - a shirt"),
        ("a person without a helmet riding a bike", "a person riding a bike - a helmet"),
        ("close-up of food being prepared", "food being prepared + <close-up>"),
        ("Food close-ups with no presenters", "Food + <close-up> - presenters"),
        ("a wide shot of a city at night", "a city + <wide> + <night>"),
        ("a street without cars at night", "a street + <night> - cars"),
        ("a street, not at night", "a street - <night>"),
        ("faces -close-up", "faces - <close-up>"),
        ("a party, no close-ups of faces", "a party - close-ups of faces"),
        ("all establishing shots", "<establishing shot>"),
        ("aerial", "<aerial>"),
        ("a cat without a hat and then a close-up of a dog", "a cat - a hat > a dog + <close-up>"),
        ('"now and then" on a poster without people', "now and then on a poster - people"),
    ],
)
def test_plain_english_is_read_into_conditions(text, reading):
    assert written(parsing.steps_of(text)) == reading


@pytest.mark.parametrize(
    "text",
    [
        *("no parking sign", "a red no parking sign", "a no smoking zone", "x-ray", "a - b"),
        *("-5 degrees", "-logo", "without", "then", "and then", "not", "a knot in a rope"),
        *("a bus no 12", "no one is here", "a piano", "a man in the night club", "a long road"),
        *("a TV aerial on a roof", "a sign saying do not enter", "没有人的街道", "?"),
    ],
)
def test_other_text_is_left_whole(text):
    assert parsing.steps_of(text) == [Step((text,))]


def test_quotes_keep_words_together():
    for text in ("a day without rain", "a city at night", "now and then a -b"):
        assert parsing.steps_of(f'"{text}"') == parsing.steps_of(f"“{text}”") == [Step((text,))]


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("Like this one, but at night", "<night>"),
        ("like this but with a dog", "a dog"),
        ("no people", " - people"),
        ("like this and then a dog", " > a dog"),
        ("more like this", ""),
    ],
)
def test_beside_an_example_a_text_may_only_narrow_it(text, reading):
    assert written(parsing.steps_of(text, has_example=True)) == reading


WORDS = 'a cat no not without and then , - -x " close-up of at night or with is wide shot'.split()


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=9).map(" ".join))
def test_every_step_of_any_text_has_something_to_look_for(text):
    for step in [*parsing.steps_of(text), Step(parsing.wanted(text), (parsing.unwanted(text),))]:
        assert step.wanted
        for part in step.wanted + step.unwanted:
            assert isinstance(part, Framing) or (part.strip() and "\0" not in part)
