import faiss
import numpy as np

from vindex.models.vectors import unit
from vindex.store import clusters, packing
from vindex.store.events import Events


def test_where_faiss_cannot_use_the_gpu_the_cpu_fills_each_vectors_own_list(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")  # for the child, which tries it
    monkeypatch.setattr(faiss, "get_num_gpus", lambda: 1)
    vectors = unit(np.random.default_rng(0).normal(size=(500, 16)))
    pages = [Events(np.arange(500) + 7, packing.pack(vectors))]
    finder = clusters.nearest_finder(16, events=10**6)
    index = clusters.fit(pages, 500, finder)
    clusters.fill(index, pages, finder)
    _, found = index.search(packing.unpack(pages[0].vectors), 1)  # in one list alone
    assert np.array_equal(found[:, 0], pages[0].ids)
