"""Makes the pictures that the first format did not keep, reading as little footage as it can."""

import contextlib
import itertools
import math
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from vindex.errors import DamagedError, NotFoundError, UnreachableError, UnreadableError
from vindex.indexer.writer import Writer
from vindex.media import tasks
from vindex.media.shots import album
from vindex.records import Progress
from vindex.store.assets import assets
from vindex.store.assets.assets import StoredAsset
from vindex.store.assets.filters import Filter
from vindex.store.content import contents, thumbnails
from vindex.store.vectors import embeddings, frames
from vindex.system.cores import usable_cores
from vindex.system.workers import WorkerPool

_LONGEST_SPAN_SECONDS = 16
_SPANS_IN_AN_ALBUM = 16


def complete_pictures(writer: Writer, paths: Collection[str]) -> None:
    """Of the videos at these paths."""
    with writer.snapshot() as snapshot:
        holders = assets.holding(snapshot, thumbnails.lacking(snapshot), Filter())
    due = {content: one for content, own in holders.items() for one in own if one.file in paths}
    cores = usable_cores()
    with ThreadPoolExecutor(cores) as threads, contextlib.closing(WorkerPool(cores)) as readers:
        started = (
            (content, threads.submit(_albums, writer, readers, content, entry))
            for content, entry in due.items()
        )
        ahead = list(itertools.islice(started, cores))
        for done in range(len(due)):
            content, albums = ahead.pop(0)
            ahead += itertools.islice(started, 1)
            progress = Progress("scanning", done, len(due), done / len(due), 0, due[content].file)
            writer.observer.report(progress)
            if made := albums.result():
                with writer.transaction() as transaction:
                    thumbnails.replace(transaction, content, made)


def _albums(
    writer: Writer, readers: WorkerPool, content: int, entry: StoredAsset
) -> dict[float, bytes]:
    """Nothing if it is worth trying again. A stretch that does not decode gets an empty one."""
    with writer.snapshot() as snapshot:
        if not (embedding := embeddings.find(snapshot, writer.space.stored, content)):
            return {}
        try:
            shots = frames.shot_edges(snapshot, embedding).tolist()
        except DamagedError:  # `check` reports it.
            return {}
        landmarks = contents.read_landmarks(snapshot, content)
    edges = shots[:1]
    for start, end in itertools.pairwise(shots):
        count = math.ceil((end - start) / _LONGEST_SPAN_SECONDS)
        edges += np.linspace(start, end, count + 1)[1:].tolist()
    albums = {}
    for first in range(0, len(edges) - 1, _SPANS_IN_AN_ALBUM):
        writer.observer.check_cancelled()
        own = edges[first : first + _SPANS_IN_AN_ALBUM + 1]
        try:
            made = readers.call(tasks.thumbnails.of_spans, entry.file_as_indexed(), landmarks, own)
        except (NotFoundError, UnreachableError):
            return {}
        except UnreadableError:
            made = album.pack({})
        albums[own[0]] = made
    return albums
