"""Ten thousand hours of SigLIP2 against one thousand: the writer's memory, and search.

A whole index of 10,000 hours takes about 45 GB and hours to make. This one is the 1,000-hour index
with every video ten times over, and takes 16 GB, or 27 GB while its FAISS file is rewritten.

Real: the 60,000 assets, and the FAISS file of 12 million events. A build writes it, with the usual
number of clusters, from a sample of the usual size. Another build then extends it by 250 hours.

Shared: a video's ten copies read the same frames and events from SQLite, through views. So SQLite's
file is a tenth of its true size and fits in memory, as does the FAISS file. A machine with less
memory than that would wait for its disk. The first ten hits of a search are copies of one another,
and may take less grounding than ten different ones. So a second ratio changes only the scan's time.

Left out, so the first build's time is not shown: it runs 3 rounds of k-means in place of 8, and
looks for an event's nearest cluster once for all its copies. Neither makes it use less memory.
There are no thumbnails and no words.
"""

import collections
import contextlib
import shutil
import sqlite3
import statistics
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np

import vindex
from benchmarks import large
from benchmarks.measure import VINDEX, alternating, run, show
from benchmarks.searching import sample_queries
from vindex.store.vectors import nearest, vector_file

_COPIES = 10
_CHANGES = ["a man sits down", "a woman stands up", "a door opens", "someone enters the room"]


def main(bench, hours=1000):
    source = large.index(bench, hours)
    archive = bench.made(f"archive-{hours}h", lambda folder: _make(bench, source, folder))
    print((archive / "writer.txt").read_text(), end="")
    queries = sample_queries(bench)
    some = [f"v{number:05}" for number in range(0, hours * large.VIDEOS_PER_HOUR, 2)]
    with vindex.Library(source) as small, vindex.Library(archive) as big:
        for library in (small, big):
            large.into_page_cache(library.folder)
            library.search("warming up")
            library.search("and once more")

        def compare(name, work, inputs):
            seconds = alternating(
                {
                    library: lambda given, library=library: work(library, given)
                    for library in (small, big)
                },
                inputs,
            )
            times = ", ".join(f"{1000 * value:.0f} ms" for value in seconds.values())
            show(name, f"{seconds[big] / seconds[small]:.2f}x the time ({times})")
            return seconds

        with _timing_scans() as scans:
            warm = compare("warm search", vindex.Library.search, queries)[small]
        few, many = (statistics.median(scans[size]) for size in sorted(scans))
        show("  one scan of the FAISS file", f"{1000 * few:.0f} ms, {1000 * many:.0f} ms")
        show("  if all but the scan took as long", f"{(warm + many - few) / warm:.2f}x the time")
        compare("the same queries again", vindex.Library.search, queries[-10:])
        compare("a required change", vindex.Library.search, _CHANGES)
        compare(
            f"within {len(some):,} assets",
            lambda library, query: library.search(query, within=some),
            queries[:10],
        )
        compare(
            "cold search",
            lambda library, query: run(*VINDEX, "search", query, "--index", library.folder),
            queries[:3],
        )
        compare("status", lambda library, _: library.status(), range(3))

        def best_scores(library):
            return [library.search(query, k=1, min_score=0)[0].score for query in queries]

        with mock.patch.object(nearest, "_SCANNED_PER_ROOT", 10**9):
            truth = best_scores(small)  # It has the same events.
        kept = np.equal(best_scores(big), truth)
        show("first hit as in a scan of every event", f"{kept.sum()} of {len(kept)}")


@contextlib.contextmanager
def _timing_scans():
    """The seconds that each search of a FAISS file takes, by the file's number of events."""
    scans, search = collections.defaultdict(list), vector_file.search

    def timed_search(index, *arguments):
        began = time.perf_counter()
        found = search(index, *arguments)
        scans[index.ntotal].append(time.perf_counter() - began)
        return found

    with mock.patch.object(vector_file, "search", timed_search):
        yield scans


def _make(bench, source, folder):
    """What the two builds cost is kept in writer.txt, for later runs to show."""
    shutil.copy(source / "index.sqlite", folder)
    nothing = bench.made("nothing", lambda _: None)
    with contextlib.closing(sqlite3.connect(folder / "index.sqlite")) as database:
        videos, events = database.execute("SELECT count(*), sum(events) FROM embeddings").fetchone()
        _share_vectors(database, videos)
        total = videos * _COPIES
        before_extending = total - total // 40
        _add_copies(database, videos, videos, before_extending)
        script = "import sys; from benchmarks import archive; archive.first_build(*sys.argv[1:])"
        first = run(sys.executable, "-c", script, folder, nothing, events, memory_every=0.1)
        _add_copies(database, videos, before_extending, total)
    [old] = folder.glob("*.faiss")
    second = run(*VINDEX, "build", nothing, "--index", folder, memory_every=0.1)
    [new] = set(folder.glob("*.faiss")) - {old}
    with (folder / "writer.txt").open("w") as file, contextlib.redirect_stdout(file):
        show("FAISS file", f"{new.stat().st_size / 1e9:.1f} GB")
        show("writer's peak memory, new clusters", f"{first.megabytes:.0f} MB")
        cost = f"{second.megabytes:.0f} MB, in {second.seconds:.0f} s"
        show("writer's peak memory, extending", cost)


def _share_vectors(database, videos):
    """Embedding n reads the rows of embedding n modulo `videos`."""
    with database:
        database.execute("UPDATE spaces SET vector_file = NULL")
        for table in ("blocks", "event_pages"):
            columns = ", ".join(f"shared.{name}" for name in _columns(database, table)[1:])
            database.execute(f"ALTER TABLE {table} RENAME TO shared_{table}")
            database.execute(
                f"CREATE VIEW {table} AS SELECT copy.id AS embedding, {columns} "
                f"FROM embeddings AS copy CROSS JOIN shared_{table} AS shared "
                f"ON shared.embedding = (copy.id - 1) % {videos} + 1"
            )


def _add_copies(database, videos, after, last):
    """Makes the videos numbered over `after` and up to `last`. Numbers start at 1."""
    own_values = {
        "contents": {"id": "new", "digest": "digest || ' ' || new"},
        "embeddings": {"id": "new", "content": "new"},
        "assets": {
            "number": "new",
            "content": "new",
            "asset_id": "CAST(printf('v%05d', new - 1) AS BLOB)",
        },
    }
    with database:
        for table, own in own_values.items():
            values = ", ".join(own.get(name, name) for name in _columns(database, table))
            database.execute(
                f"WITH RECURSIVE numbers(new) AS (SELECT {after + 1} UNION ALL "
                f"SELECT new + 1 FROM numbers WHERE new < {last}) "
                f"INSERT INTO {table} SELECT {values} FROM numbers "
                f"JOIN {table} ON {table}.rowid = (new - 1) % {videos} + 1"
            )


def _columns(database, table):
    return [name for _, name, *_ in database.execute(f"PRAGMA table_info({table})")]


def first_build(folder, nothing, distinct_events):
    """Runs in a process of its own, whose memory is measured."""
    from vindex.store.vectors import clusters

    assign = clusters.assign

    def assign_once(empty, pages, finder):
        return assign(empty, pages, _RepeatingFinder(finder, int(distinct_events)))

    with (
        mock.patch.multiple(clusters, _ITERATIONS=3, assign=assign_once),
        vindex.Library(Path(folder)) as library,
    ):
        library.build(nothing)


class _RepeatingFinder:
    """For events that repeat after `period`: it gives again the answers that it gave before."""

    def __init__(self, finder, period):
        self.reset, self.add = finder.reset, finder.add
        self._finder, self._answers, self._seen = finder, np.full(period, -1), 0

    def assign(self, vectors, count):
        places = (self._seen + np.arange(len(vectors))) % len(self._answers)
        self._seen += len(vectors)
        if (is_new := self._answers[places] < 0).any():
            self._answers[places[is_new]] = self._finder.assign(vectors[is_new], count).ravel()
        return self._answers[places]
