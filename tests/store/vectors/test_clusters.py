import io

import faiss
import numpy as np
import pytest

from vindex.store.vectors import clusters, file_layout, vector_file
from vindex.store.vectors.events import Events
from vindex.vectors import packing

pytestmark = pytest.mark.quick

WIDTH = 63


def around(centres, count, spread, random):
    vectors = centres[random.integers(len(centres), size=count)]
    return (vectors + random.normal(0, spread, vectors.shape)).round().astype(np.int8)


def filled(vectors, finder):
    pages = [Events(np.arange(len(vectors)) + 7, vectors)]
    sized, assigned = clusters.assign(clusters.fit(pages, len(vectors), finder), pages, finder)
    file = io.BytesIO()
    file_layout.ClusteredWriter(file, sized).add(pages, assigned)
    return faiss.deserialize_index(np.frombuffer(file.getvalue(), np.uint8))


def test_where_faiss_cannot_use_the_gpu_the_cpu_fills_it_and_products_are_exact(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")  # for the child, which tries it
    monkeypatch.setattr(faiss, "get_num_gpus", lambda: 1)
    vectors = np.random.default_rng(0).integers(-127, 128, (500, WIDTH), np.int8)
    index = filled(vectors, clusters.nearest_finder(WIDTH + 1, events=10**6))
    query = vectors[3].astype(np.float32)
    ids, products = vector_file.search(index, query, 500, share=1)
    assert (len(ids), ids[0]) == (500, 3 + 7)
    assert np.array_equal(products, packing.products(vectors[ids - 7], query))


@pytest.mark.parametrize(("rare", "recall"), [(20, 1), (200, 1), (2000, 0.75)])
def test_rare_events_are_found_among_many_that_are_alike(rare, recall):
    random = np.random.default_rng(0)
    usual = around(random.normal(0, 12, (40, WIDTH)), 20_000 - rare, 5, random)
    vectors = np.concatenate([around(np.zeros((1, WIDTH)), rare, 15, random), usual])
    index = filled(vectors, clusters.nearest_finder(WIDTH + 1, len(vectors)))
    queries = (vectors[:20] + random.normal(0, 20, (20, WIDTH))).round().astype(np.float32)
    found = [vector_file.search(index, query, 1, share=0.15)[0][0] - 7 for query in queries]
    assert (found == (queries @ vectors.T).argmax(axis=1)).mean() >= recall


def test_footage_of_a_new_kind_makes_the_clusters_stale_and_more_of_the_same_does_not():
    random, finder = np.random.default_rng(0), faiss.IndexFlatIP(WIDTH + 1)
    kinds = random.normal(0, 12, (2, 10, WIDTH))
    first, same, other = (
        [Events(np.arange(2000), around(kinds[kind], 2000, 5, random))] for kind in (0, 0, 1)
    )
    before, _ = clusters.assign(clusters.fit(first, 2000, finder), first, finder)
    assert not clusters.assign(before, same, finder)[0].are_stale
    assert clusters.assign(before, other, finder)[0].are_stale
