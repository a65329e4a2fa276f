"""A build from a loopback S3 store with 50 ms of added delay, against one from the disk.

The store shares this machine's cores with the build, which counts against the bucket.
"""

import os
import statistics
from unittest import mock

import vindex
from benchmarks.measure import VINDEX, run, show
from tests.support.buckets import running_store

DELAY_SECONDS = 0.05


def main(bench):
    footage = bench.kit / "data/real/videos"
    files = sorted(file for file in footage.iterdir() if file.is_file())
    size = sum(file.stat().st_size for file in files)
    with running_store() as store, mock.patch.dict(os.environ, store.environment):
        bucket, proxy = store.new_bucket(), store.proxy
        for file in files:
            bucket.put(file.name, file)
        proxy.delay = DELAY_SECONDS
        seconds = {footage: [], bucket.url: []}
        for _ in range(bench.rounds):
            for root, times in seconds.items():
                proxy.passed.clear()
                times.append(run(*VINDEX, "build", root, "--index", bench.fresh("index")).seconds)
        local, remote = map(statistics.median, seconds.values())
        show(
            f"a build of {len(files)} objects",
            f"{remote / local:.2f}x the local one ({remote:.1f} s against {local:.1f} s)",
        )
        show(
            "bytes read",
            f"{proxy.bytes_read() / size:.3f}x their {size / 1e6:.0f} MB, "
            f"in {len(proxy.passed)} requests",
        )
        with vindex.Library(bench.work / "index") as library:
            largest = max(files, key=lambda file: file.stat().st_size)
            asset = library.asset(f"{bucket.url}/{largest.name}")
            name, middle = asset.asset_id, asset.duration / 2
            of_largest = f"(the object has {largest.stat().st_size / 1e6:.1f} MB)"
            for label, work in {
                "nothing changed": lambda: library.build(bucket.url),
                f"a thumbnail {of_largest}": lambda: library.thumbnail(name, middle),
                "a preview of 2 s": lambda: list(library.preview(name, middle, middle + 2)),
            }.items():
                proxy.passed.clear()
                work()
                show(label, f"{proxy.bytes_read() / 1e6:.2f} MB in {len(proxy.passed)} requests")
