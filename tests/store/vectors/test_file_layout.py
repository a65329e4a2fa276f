import tracemalloc

import faiss
import numpy as np
import pytest
from faiss.contrib.ivf_tools import add_preassigned

from vindex.store.vectors import clusters, file_layout, vector_file
from vindex.store.vectors.events import Events

pytestmark = pytest.mark.quick

WIDTH, PAGE = 255, 200


def pages(numbers):
    for number in numbers:
        vectors = np.random.default_rng(number).integers(-127, 128, (PAGE, WIDTH), np.int8)
        yield Events(np.arange(PAGE) + (number << 32), vectors)


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes the first half of so many pages, and then extends that file with the rest."""
    monkeypatch.setattr(file_layout, "_BATCH_BYTES", 100_000)
    finder = faiss.IndexFlatIP(WIDTH + 1)
    empty = clusters.fit(pages([0]), PAGE, finder)

    def write(count):
        old, new = range(count // 2), range(count // 2, count)
        before, first_assigned = clusters.assign(empty, pages(old), finder)
        with (tmp_path / "old").open("wb") as file:
            file_layout.ClusteredWriter(file, before).add(pages(old), first_assigned)
        before = file_layout.clusters_of(vector_file.mapped(tmp_path / "old"))
        after, assigned = clusters.assign(before, pages(new), finder)
        with (tmp_path / "new").open("wb") as file:
            writer = file_layout.ClusteredWriter(file, after)
            writer.copy(tmp_path / "old", before.sizes, lambda: None)
            writer.add(pages(new), assigned)
        return tmp_path / "new", np.append(first_assigned, assigned)

    return write


def test_an_extended_file_has_the_bytes_that_faiss_itself_would_write(write):
    path, assigned = write(10)
    index = faiss.read_index(str(path))
    index.reset()
    for page, numbers in zip(pages(range(10)), np.split(assigned, 10), strict=True):
        vectors = np.pad(page.vectors, ((0, 0), (0, 1))).astype(np.float32)
        add_preassigned(index, vectors, numbers.astype(np.int64), page.ids)
    assert faiss.serialize_index(index).tobytes() == path.read_bytes()


def test_writing_holds_only_a_small_part_of_the_file_in_memory(write):
    tracemalloc.start()
    try:
        path, _ = write(300)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 8
