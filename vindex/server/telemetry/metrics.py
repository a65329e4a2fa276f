"""What `/metrics` tells Prometheus."""

import contextlib
from collections.abc import Iterator
from typing import get_args

import prometheus_client
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from vindex.errors import VindexError
from vindex.library import Library
from vindex.records import STATES
from vindex.server.http.limits import Load
from vindex.server.jobs.job import JobState
from vindex.server.jobs.queue import Jobs


class Metrics(Collector):
    def __init__(self, library: Library, jobs: Jobs, load: Load) -> None:
        self._library, self._jobs, self._load = library, jobs, load
        self._registry = registry = prometheus_client.CollectorRegistry()
        self._requests = prometheus_client.Counter(
            "vindex_requests", "Requests answered", ["method", "route", "status"], registry=registry
        )
        self._seconds = prometheus_client.Histogram(
            "vindex_request_duration_seconds",
            "Time until an answer begins",
            ["method", "route"],
            registry=registry,
        )
        prometheus_client.ProcessCollector(registry=registry)
        registry.register(self)

    def count(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)

    def text(self) -> bytes:
        return prometheus_client.generate_latest(self._registry)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield GaugeMetricFamily("vindex_searches", "Running or waiting", self._load.searches)
        with contextlib.suppress(VindexError):  # A broken index must not hide the other metrics.
            jobs = dict.fromkeys(get_args(JobState), 0) | self._jobs.counts()
            yield _by_state("vindex_jobs", jobs)
            status = self._library.status()
            yield _by_state("vindex_assets", {name: status.assets.get(name, 0) for name in STATES})
            yield GaugeMetricFamily("vindex_footage_seconds", "Footage indexed", status.seconds)
            yield GaugeMetricFamily("vindex_index_bytes", "The index on disk", status.disk_bytes)


def _by_state(name: str, counts: dict[str, int]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(name, "How many are in each state", labels=["state"])
    for state, count in counts.items():
        family.add_metric([state], count)
    return family
