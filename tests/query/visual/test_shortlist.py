"""One ranking, however it is asked for and wherever its events are kept."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vindex.query.visual import shortlist
from vindex.store.vectors import compaction, nearest
from vindex.store.vectors.nearest import best_of


@given(st.lists(st.integers(0, 9), max_size=60), st.integers(1, 5), st.integers(1, 5))
def test_every_event_comes_once_and_in_order_however_many_tie(products, count, batch):
    scored = np.arange(len(products)), np.array(products, np.float32)

    def search(count, _):
        kept = np.argsort(-scored[1])[:count]  # as FAISS does, it breaks ties as it likes
        return best_of([(scored[0][kept], scored[1][kept])], count)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shortlist, "_FIRST_COUNT", count)
        patch.setattr(shortlist, "_FIRST_BATCH", batch)
        ids = [one for found in shortlist._best_first(search, 1) for one in found.ids]
    assert ids == sorted(range(len(products)), key=lambda at: -products[at])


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
        assert len(whole) > 4 * 7  # So narrow a scan misses some.
