import faiss
import numpy as np
import pytest

from vindex.store.vectors import clusters, vector_file
from vindex.store.vectors.events import Events
from vindex.vectors import packing

WIDTH = 63


def around(centres, count, spread, random):
    vectors = centres[random.integers(len(centres), size=count)]
    return (vectors + random.normal(0, spread, vectors.shape)).round().astype(np.int8)


def filled(vectors, finder):
    pages = [Events(np.arange(len(vectors)) + 7, vectors)]
    index = clusters.fit(pages, len(vectors), finder)
    clusters.fill(index, pages, finder)
    return index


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
