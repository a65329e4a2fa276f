"""The rule for scores of words, on generated queries."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vindex.query.words import scores
from vindex.query.words.scores import plain_score

pytestmark = pytest.mark.quick
WORDS = 'the of dog river bridge alfama kitchen 東京 부산 مدرسة 12 "old" x.mp4'.split()
QUERIES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=8).map(" ".join)


def test_the_documented_scores():
    def row(rank, is_written):
        return [round(plain_score(words, rank, is_written), 2) for words in (1, 2, 3)]

    assert [row(rank, False) for rank in (0, 1)] == [[0.5, 0.75, 0.88], [0.5, 0.65, 0.75]]
    assert [row(rank, True) for rank in range(4)] == [
        [0.75, 0.98, 1],
        [0.5, 0.88, 0.97],
        [0.5, 0.75, 0.88],
        [0.5, 0.65, 0.75],
    ]


@settings(max_examples=300)
@given(st.integers(1, 8), st.integers(0, 10), st.booleans())
def test_more_words_a_closer_match_and_writing_each_score_higher(words, rank, is_written):
    score = plain_score(words, rank, is_written)
    assert 0.5 <= score < plain_score(words + 1, rank, is_written) <= 1
    assert plain_score(words + 1, rank + 1, is_written) < plain_score(words + 1, rank, is_written)
    assert plain_score(words, rank, False) <= plain_score(words, rank + 1, True)


@settings(max_examples=300)
@given(QUERIES)
def test_every_source_gives_its_scores_best_first_and_over_the_default_cut_off(query):
    for scored in (*scores.plain(query), scores.said(query), scores.shown(query)):
        assert list(scored.scores) == sorted(scored.scores, reverse=True)
        assert 0.5 <= scored.scores[-1] <= scored.scores[0] <= 1


@given(QUERIES)
def test_a_stop_word_adds_nothing(query):
    def best(text):
        return [
            scored.scores[0] for scored in scores.plain(text) if scored.source.matched == "speech"
        ]

    assert best(f"dog {query}") == best(f"the dog {query}")
