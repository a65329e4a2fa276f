"""What is written to SQLite comes back the same."""

import contextlib

import numpy as np
import pytest

from vindex.media.types import VideoInfo
from vindex.store.content import contents
from vindex.store.db.database import Database
from vindex.store.vectors import embeddings, events, frames, spaces
from vindex.vectors import packing
from vindex.vectors.frames import Frames

pytestmark = pytest.mark.quick

DEFINITION = spaces.Definition("any", "any", 768, "adaptive", 48, "", "", "default", 128)


@pytest.fixture
def transaction(tmp_path):
    with (
        contextlib.closing(Database(tmp_path, wait=0)) as database,
        database.writer() as access,
        access.transaction() as transaction,
    ):
        yield transaction


@pytest.fixture
def space(transaction):
    return spaces.add(transaction, DEFINITION, b"", b"")


def add_video(transaction, space, name):
    content = contents.add(transaction, name, VideoInfo(1))
    return embeddings.add(transaction, space, content, 0, 0)


@pytest.mark.parametrize(("largest", "most_bytes"), [(10, 520), (127, 772)])
def test_features_are_compressed_if_that_helps_and_lose_nothing(
    transaction, space, largest, most_bytes
):
    features = np.zeros(49, packing.layout(768))
    features["values"] = np.random.default_rng(0).integers(-largest, largest, (49, 768))
    video = add_video(transaction, space, "a")
    written = Frames(features, np.arange(50.0), np.zeros(49, bool))
    frames.write(transaction, space, video, written, np.zeros((2, 4), np.float16))
    assert frames.read(transaction, space, video, 0, 49).features.tobytes() == features.tobytes()
    [size] = transaction.driver.execute("SELECT sum(length(features)) FROM blocks").fetchone()
    assert size <= 49 * most_bytes


def test_event_vectors_come_in_the_order_asked_and_a_removed_videos_are_zeros(transaction, space):
    random, videos = np.random.default_rng(0), [add_video(transaction, space, n) for n in "abc"]
    for video in videos:
        vectors = random.integers(1, 127, (100, space.event_dimension), np.int8)
        events.write(transaction, video, np.append(0, random.integers(1, 5, 100).cumsum()), vectors)
    asked = events.read(transaction, space, videos)[random.integers(300, size=200)]
    embeddings.remove(transaction, embeddings.with_ids(transaction, [videos[1]])[0])
    is_kept = events.embedding_of(asked.ids) != videos[1]
    found = events.vectors_of(transaction, space, asked.ids)
    assert np.array_equal(found, asked.vectors * is_kept[:, None])
