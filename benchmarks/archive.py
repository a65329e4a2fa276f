"""Ten thousand hours against one thousand. It takes 35 GB, and half an hour the first time."""

import contextlib
import shutil
from unittest import mock

import vindex
from benchmarks import large
from benchmarks.measure import VINDEX, alternating, run, show
from benchmarks.searching import agreement, first_ten, sample_queries
from vindex.store.vectors import nearest


def main(bench):
    folders = {1000: large.grown_index(bench, 1000), 10_000: large.grown_index(bench, 10_000)}
    video = shutil.copy(bench.kit / "data/footage/big_buck_bunny.mp4", bench.work)
    queries, some = sample_queries(bench), [f"v{number:05}" for number in range(0, 6000, 2)]
    with contextlib.ExitStack() as stack:
        libraries = {hours: stack.enter_context(vindex.Library(f)) for hours, f in folders.items()}
        show("index size", f"{libraries[10_000].status().disk_bytes / 1e9:.0f} GB")
        for library in libraries.values():
            # As on a server that has been up for a while: FAISS's file in memory, the rest not.
            run("cat", *library.folder.glob("*.faiss"))
            library.search("warming up")
            library.search("and once more")

        def compare(name, work, inputs):
            seconds = alternating(
                {
                    hours: lambda one, library=library: work(library, one)
                    for hours, library in libraries.items()
                },
                inputs,
            )
            times = ", ".join(f"{1000 * value:.0f} ms" for value in seconds.values())
            show(name, f"{seconds[10_000] / seconds[1000]:.2f}x the time ({times})")

        compare("warm search", lambda library, query: library.search(query), queries)
        compare("within 3,000 assets", lambda one, query: one.search(query, within=some), queries)
        compare(
            "cold search",
            lambda library, query: run(*VINDEX, "search", query, "--index", library.folder),
            queries[:5],
        )
        compare("status", lambda library, _: library.status(), range(5))
        compare(
            "add and remove",
            lambda library, _: library.remove(library.add(video).asset_id),
            range(5),
        )
        with mock.patch.object(nearest, "_SCANNED_PER_ROOT", 10**9):
            deep = first_ten(libraries[10_000], queries)
        found = first_ten(libraries[10_000], queries)
        show("first ten against every event, 10,000 h", agreement(found, deep))
