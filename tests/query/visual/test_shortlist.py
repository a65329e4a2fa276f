"""One ranking, however it is asked for and wherever its events are kept."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vindex.query.visual import shortlist
from vindex.store.vectors import compaction, nearest
from vindex.store.vectors.nearest import best_of


@pytest.mark.quick
@given(st.lists(st.integers(0, 9), max_size=60), st.integers(1, 5), st.integers(1, 5))
def test_every_event_comes_once_and_in_order_however_many_tie(products, count, batch):
    scored = np.arange(len(products)), np.array(products, np.float32)

    def search(count, _):
        kept = np.argsort(-scored[1])[:count]  # as FAISS does, it breaks ties as it likes
        return best_of([(scored[0][kept], scored[1][kept])], count)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shortlist, "_FIRST_COUNT", count)
        patch.setattr(shortlist, "_FIRST_BATCH", batch)
        ids = [event for events, _ in shortlist._best_first(search, 1) for event in events]
    assert ids == sorted(range(len(products)), key=lambda at: -products[at])


@pytest.mark.quick
@given(st.lists(st.tuples(st.integers(0, 99), st.integers(1, 16)), max_size=80), st.integers(1, 9))
def test_a_wider_scan_loses_no_event_and_never_raises_the_scores(events, count):
    """Each event has a product, and the breadth at which a scan first reaches its cluster."""
    products, reached_at = np.array(events, np.float32).reshape(-1, 2).T

    def search(count, breadth):
        ids = np.flatnonzero(reached_at <= breadth)
        return replace(best_of([(ids, products[ids])], count), is_whole=breadth >= 16)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shortlist, "_FIRST_COUNT", count)
        given = [
            pair for batch in shortlist._best_first(search, 1) for pair in zip(*batch, strict=True)
        ]
    assert sorted(event for event, _ in given) == list(range(len(events)))
    assert [product for _, product in given] == sorted((p for _, p in given), reverse=True)
    assert all(product <= products[event] for event, product in given)


@pytest.mark.parametrize("filters", [{}, {"min_duration": 1}], ids=["all", "filtered"])
@pytest.mark.parametrize("clustered_from", [10**9, 100], ids=["flat", "clustered"])
def test_pages_are_slices_of_one_ranking(library, footage, monkeypatch, clustered_from, filters):
    monkeypatch.setattr(compaction, "CLUSTERED_FROM_EVENTS", clustered_from)
    monkeypatch.setattr(nearest, "_SCANNED_PER_ROOT", 5)
    monkeypatch.setattr(shortlist, "_FIRST_COUNT", 8)
    names = sorted(footage.looks)
    for number in range(25):
        scenes = zip(
            footage.random.choice(names, 12),
            footage.random.integers(2, 30, 12).tolist(),
            strict=True,
        )
        footage.save(f"v{number}", *scenes)
    library.import_features(footage.folder, fps=1)
    for query in ("a cat", "a person holding a broom"):
        whole = library.search(query, k=60, min_score=0, **filters)
        pages = (
            library.search(query, 7, offset=n, min_score=0, **filters) for n in range(0, 60, 7)
        )
        assert [hit for page in pages for hit in page][:60] == whole
        assert [hit.score for hit in whole] == sorted((hit.score for hit in whole), reverse=True)
        assert len(whole) == 60
