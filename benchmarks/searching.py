"""Search, cold and warm, and whatever else must not grow with the library."""

import contextlib
import importlib.util
import itertools
import shutil
import statistics
import sys
import time
from unittest import mock

import vindex
from benchmarks import large
from benchmarks.measure import VINDEX, alternating, run, show
from vindex.models.backbone import CLIP_MODEL
from vindex.store.vectors import nearest

CHANGES = (
    *("a man sits down", "person opens fridge", "somebody enters", "a woman stands up"),
    *("a hand picks up a bottle", "the light switches off", "a boy takes off his hat"),
)


def main(bench):
    queries = sample_queries(bench)
    _cold(bench, queries)  # first, since a file that is mapped cannot leave the page cache
    _memory(bench, queries)
    with contextlib.ExitStack() as stack:
        libraries = {
            hours: stack.enter_context(vindex.Library(large.index(bench, hours)))
            for hours in (10, 100, 1000)
        }
        show("index size", f"{libraries[1000].status().disk_bytes / 1e9:.1f} MB an hour")
        _warm(bench, libraries, queries)
        _agreement(libraries, queries)
        _writes(bench, libraries)


def sample_queries(bench):
    return [row["query"] for row in bench.lines("reels/queries.jsonl")[5::17]]


def first_ten(library, queries):
    return [library.search(query, min_score=0) for query in queries]


def agreement(found, truth):
    shares = (len({*hits} & {*other}) / 10 for hits, other in zip(found, truth, strict=True))
    return f"{statistics.mean(shares):.1%} the same"


def _plain_index(bench, hours):
    def make(folder):
        source = large.features(bench, hours, CLIP_MODEL)
        run(*bench.tool("plain_pipeline"), "import", source, "--index", folder)
        shutil.rmtree(source)

    return bench.made(f"plain-{hours}h", make)


def _memory(bench, queries):
    """Resident, so with the pages of the mapped FAISS file that searches have touched."""

    def peak(label, *command):
        show(f"peak memory, {label}", f"{run(*command, memory_every=0.02).megabytes:.0f} MB")

    def many(index):
        searches = f"import vindex; list(map(vindex.Library({str(index)!r}).search, {queries!r}))"
        return sys.executable, "-c", searches

    search = "search", queries[0], "--index"
    peak("the baseline, 1,000 h", *bench.tool("plain_pipeline"), *search, _plain_index(bench, 1000))
    for hours in (10, 1000):
        peak(f"one search of {hours:,} h", *VINDEX, *search, large.index(bench, hours))
        peak(f"{len(queries)} searches of {hours:,} h", *many(large.index(bench, hours)))
    if bench.against:
        there, index = ("env", "-C", bench.against), bench.fresh("other-index")
        source = large.features(bench, 10, CLIP_MODEL)
        run(*there, *VINDEX, "import", source, "--fps", 1, "--index", index)
        peak("the same of 10 h, by the other checkout", *there, *many(index))


def _cold(bench, queries):
    def search(command, index, prepare, query):
        prepare(index)
        return run(*command, "search", query, "--index", index).seconds

    for hours, place, prepare in (
        (10, "memory", large.into_page_cache),
        (1000, "memory", large.into_page_cache),
        (1000, "the disk", large.out_of_page_cache),
    ):
        sides = (
            (bench.tool("plain_pipeline"), _plain_index(bench, hours)),
            (VINDEX, large.index(bench, hours)),
        )
        times = [[search(*side, prepare, query) for side in sides] for query in queries[:3]]
        plain, ours = map(statistics.median, zip(*times, strict=True))
        show(
            f"cold search, {hours:,} h from {place}",
            f"{plain / ours:.1f}x ({plain:.1f} s, {ours:.2f} s)",
        )


def _warm(bench, libraries, queries):
    import torch

    specification = importlib.util.spec_from_file_location(
        "plain", bench.tool("plain_pipeline")[-1]
    )
    plain = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(plain)
    answers = plain.search(
        _plain_index(bench, 1000), ({"query": query} for query in itertools.cycle(queries)), 10
    )
    contenders = {hours: library.search for hours, library in libraries.items()}
    for library in libraries.values():
        large.into_page_cache(library.folder)  # as the baseline holds its index in memory
    with torch.inference_mode():
        # The pause lets the baseline's threads stop spinning before vindex is timed.
        contenders |= {"plain": lambda _: next(answers), "pause": lambda _: time.sleep(0.1)}
        alternating(contenders, ["warming up", "and once more"])
        seconds = alternating(contenders, queries)
    times = f"{1000 * seconds['plain']:.0f} ms, {1000 * seconds[1000]:.0f} ms"
    show("warm search, 1,000 h", f"{seconds['plain'] / seconds[1000]:.1f}x ({times})")
    again = alternating({"again": libraries[1000].search}, queries)["again"]
    show("  the same queries again", f"{1000 * again:.0f} ms")
    changes = alternating({"changes": libraries[1000].search}, CHANGES)["changes"]
    show("  queries that require a change", f"{1000 * changes:.0f} ms")
    show(
        "warm search, 1,000 h against 100 h and 10 h",
        f"{seconds[1000] / seconds[100]:.2f}x, {seconds[1000] / seconds[10]:.2f}x the time",
    )
    filters = {
        "3 assets": {"within": ["v00001", "v00002", "v00003"]},
        "1% by metadata": {"where": {"project": 7}},
        "10% by metadata": {"where": {"project": list(range(10))}},
        "half by metadata": {"where": {"half": 1}},
    }
    for name, chosen in filters.items():
        seconds = alternating(
            {
                hours: lambda query, library=libraries[hours], chosen=chosen: library.search(
                    query, **chosen
                )
                for hours in (10, 1000)
            },
            queries[:30],
        )
        show(
            f"filtered to {name}",
            f"{1000 * seconds[10]:.0f} ms on 10 h, {1000 * seconds[1000]:.0f} ms on 1,000 h",
        )


def _agreement(libraries, queries):
    for hours in (100, 1000):
        with mock.patch.object(nearest, "_SCANNED_PER_ROOT", 10**9):
            truth = first_ten(libraries[hours], queries)
        found = first_ten(libraries[hours], queries)
        show(f"first ten against every event, {hours:,} h", agreement(found, truth))


def _writes(bench, libraries):
    video = shutil.copy(bench.kit / "data/footage/big_buck_bunny.mp4", bench.work)
    steps = {
        "add": lambda library: library.add(video, asset_id="new"),
        "export": lambda library: library.export(
            library.search("a rabbit", within="new", min_score=0), bench.work / "cut.xml"
        ),
        "status": lambda library: library.status(),
        "remove": lambda library: library.remove("new"),
    }
    seconds = alternating(
        {
            (name, hours): lambda _, step=step, hours=hours: step(libraries[hours])
            for name, step in steps.items()
            for hours in (10, 1000)
        },
        range(5),
    )
    for name in steps:
        show(
            f"{name}, 1,000 h against 10 h",
            f"{seconds[name, 1000] / seconds[name, 10]:.2f}x the time "
            f"({1000 * seconds[name, 10]:.0f} ms on 10 h)",
        )
