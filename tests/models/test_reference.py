import dataclasses

import numpy as np
import pytest

from vindex.models.reference import Reference, Texts
from vindex.vectors.floats import unit

pytestmark = pytest.mark.quick
WIDTH = 160


@pytest.fixture
def reference():
    """Of shots that flicker along the first axis."""
    random = np.random.default_rng(0)
    shots = random.normal(size=(300, 1, WIDTH)) + random.normal(0, 0.05, (300, 6, WIDTH))
    shots[..., 0] += random.normal(size=(300, 6))
    texts = unit(random.normal(size=(300, WIDTH)))
    return Reference.of_footage(list(unit(shots)), texts, np.eye(WIDTH)[-1:], texts[:1])


def along_first_axes(reference):
    text = np.zeros((1, WIDTH), np.float32)
    text[0, :2] = 0.5**0.5
    [query] = reference.queries(Texts(text, np.ones(1, np.float32)))
    return query.direction[:2]


def test_a_query_counts_less_on_an_axis_that_flickers_within_shots(reference):
    flickering, steady = along_first_axes(Reference.from_bytes(reference.to_bytes()))
    assert 0 < flickering < steady / 3


def test_a_reference_without_flicker_leaves_queries_as_they_are(reference):
    stored = dataclasses.replace(reference, flicker_axes=None).to_bytes()
    first, second = along_first_axes(Reference.from_bytes(stored))
    assert first == pytest.approx(second, rel=0.02)
