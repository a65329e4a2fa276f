"""The HTTP API against the Python call, and under load during a build."""

import collections
import contextlib
import itertools
import re
import shutil
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil

import vindex
from benchmarks import large
from benchmarks.measure import VINDEX, alternating, show

CLIENTS, LOAD_SECONDS = 16, 60
CROWD, CROWD_SECONDS = 200, 10


@contextlib.contextmanager
def serving(index, root):
    with subprocess.Popen(
        [*VINDEX, "serve", "--index", index, "--port", "0", "--root", root],
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            with httpx.Client(
                base_url=re.search(r"http://\S+", server.stderr.readline())[0],
                timeout=60,
                limits=httpx.Limits(max_connections=None),
                trust_env=False,
            ) as client:
                client.pid = server.pid
                yield client
        finally:
            server.terminate()


def _begin_preview(client):
    with client.stream("GET", "/api/previews/film?start=0&end=5") as response:
        next(response.raise_for_status().iter_bytes(100_000))


def main(bench):
    queries = [row["query"] for row in bench.lines("reels/queries.jsonl")[::13]]
    root = bench.kit / "data/reels/videos"
    for hours in (10, 1000):
        index = large.index(bench, hours)
        large.into_page_cache(index)  # or whoever asks first would read the disk for the other
        with serving(index, root) as client, vindex.Library(index) as library:
            contenders = {
                "python": library.search,
                "http": lambda query: client.get(
                    "/api/search", params={"query": query}
                ).raise_for_status(),
            }
            seconds = alternating(contenders, queries)
            show(
                f"one client against Python, {hours:,} h",
                f"{seconds['http'] / seconds['python']:.2f}x the time "
                f"({1000 * seconds['http']:.0f} ms)",
            )
            asset = library.add(bench.kit / "data/footage/big_buck_bunny.mp4", asset_id="film")
            paths = (
                "thumbnails/film?time=3",
                "media/film",
                "transcripts/film",
                "jobs",
                "status",
                "assets",
                "assets/v00007",
                "events/v00007",
                "relevance/v00007?query=a+dog",
            )
            seconds = alternating(
                {
                    path: lambda _, path=path: client.get(f"/api/{path}").raise_for_status()
                    for path in paths
                },
                range(9),
            )
            span = {"asset_id": "film", "start": 1, "end": 4}
            posts = {
                "search": {"json": {"like": span}},
                "search/picture": {"content": (bench.kit / "data/stills/cat.jpg").read_bytes()},
                "exports": {"json": {"moments": [span], "format": "xml"}},
            }
            others = {
                f"POST {path}": lambda _, path=path, body=body: client.post(
                    f"/api/{path}", **body
                ).raise_for_status()
                for path, body in posts.items()
            }
            others["previews, the first 100 kB"] = lambda _: _begin_preview(client)
            others["PATCH assets"] = lambda turn: client.patch(
                "/api/assets/film", json={"metadata": {"turn": turn}}
            ).raise_for_status()
            seconds |= alternating(others, range(5))
            library.remove(asset.asset_id)
            show(
                "  other endpoints, ms",
                ", ".join(
                    f"{path.partition('?')[0]} {1000 * value:.0f}"
                    for path, value in seconds.items()
                ),
            )

    under_load(bench, queries)


def under_load(bench, recurring):
    captions = [text for row in bench.lines("clips/captions.jsonl") for text in row["captions"]]
    new, repeated = itertools.cycle(dict.fromkeys(captions)), itertools.cycle(recurring)
    root = bench.kit / "data/reels/videos"
    with serving(shutil.copytree(large.index(bench, 100), bench.fresh("index")), root) as client:
        job = client.post("/api/jobs", json={"path": str(root)}).json()
        [asset] = client.get("/api/assets?limit=1").json()
        url, changes = f"/api/assets/{asset['asset_id']}", []
        for turn in range(20):
            time.sleep(0.25)
            changes.append(client.patch(url, json={"metadata": {"turn": turn}}))
        longest = max(change.raise_for_status().elapsed.total_seconds() for change in changes)
        show("the slowest of 20 changes during a build", f"{longest:.2f} s")
        for name, queries in {"repeated": repeated, "new": new}.items():
            summary = _summary(*_crowd(client, queries, CLIENTS, LOAD_SECONDS))
            show(f"{CLIENTS} clients during a build, {name} queries", summary)
        job = client.get(f"/api/jobs/{job['id']}").json()
        done = (job["progress"] or job["report"] or {}).get
        show("  the build", f"{job['state']}, {done('seconds_done') or done('seconds') or 0:.0f} s")
        before = _megabytes(client)
        answers, seconds = _crowd(client, new, CROWD, CROWD_SECONDS)
        show(f"{CROWD} clients, which is past its capacity", _summary(answers, seconds))
        refusals = [it.elapsed.total_seconds() for it in answers if it.status_code == 429]
        show(
            "  a refusal; the server's memory",
            f"median {1000 * statistics.median(refusals or [0]):.0f} ms; "
            f"{_megabytes(client) / before:.2f}x ({before:.0f} MB before)",
        )


def _crowd(client, queries, clients, seconds):
    """Each client asks again as soon as it is answered, or when a refusal tells it to."""
    began = time.monotonic()

    def keep_asking(_):
        answers = []
        while time.monotonic() < began + seconds:
            query = next(queries)
            answers.append(client.get("/api/search", params={"query": query}))
            time.sleep(float(answers[-1].headers.get("Retry-After", 0)))
        return answers

    with ThreadPoolExecutor(clients) as threads:
        answers = [answer for some in threads.map(keep_asking, range(clients)) for answer in some]
    return answers, time.monotonic() - began


def _summary(answers, seconds):
    statuses = dict(collections.Counter(answer.status_code for answer in answers))
    waits = [answer.elapsed.total_seconds() for answer in answers if answer.is_success]
    return (
        f"statuses {statuses}, median {statistics.median(waits):.2f} s, 99th percentile "
        f"{statistics.quantiles(waits, n=100)[-1]:.2f} s, "
        f"{len(waits) / seconds:.1f} searches a second"
    )


def _megabytes(client):
    return psutil.Process(client.pid).memory_info().rss / 1e6
