"""What an operator and a host rely on: probes, logs, metrics, webhooks and stopping."""

import base64
import contextlib
import hmac
import http.server
import io
import json
import shutil
import socket
import threading
import types

import anyio
import numpy as np
import pytest
import standardwebhooks
from prometheus_client.parser import text_string_to_metric_families
from starlette.exceptions import HTTPException
from starlette.testclient import TestClient

from tests.support import quick
from tests.support.programs import wait_for
from vindex.server.app import create_app
from vindex.server.config import Config
from vindex.server.http import limits
from vindex.server.service import Service

SECRET = "whsec_" + base64.b64encode(bytes(range(200, 232))).decode()
MAIN = "the main token of this server"


@pytest.fixture
def library(library):
    return quick.with_small_model(library)


@contextlib.contextmanager
def receiver():
    """Answers with the statuses in `answers`, then with the last of them."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status := server.answers[min(len(server.calls), 1)])
            self.end_headers()
            server.calls.append((status, self.headers, body))

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.answers = [], [500, 500]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def ended(client, job):
    def now():
        return client.get(f"/api/jobs/{job.raise_for_status().json()['id']}").json()

    wait_for(lambda: now()["finished"])
    return now()


def test_a_host_adds_in_bulk_merges_moves_and_reads_vectors(serve, library, root, tmp_path):
    (tmp_path / "index/jobs").mkdir(parents=True)
    (tmp_path / "index/jobs/empty.json").touch()
    items = [
        {"path": str(root / "cat.mp4"), "asset_id": "A", "metadata": {"a": {"b": 1, "c": 2}}},
        {"path": str(root / "gone.mp4"), "asset_id": "B"},
        {"path": str(root / "space/rocket.mp4"), "asset_id": "space/", "master": "/vault/x"},
    ]
    with serve(tmp_path / "index", "--root", root) as client:
        outside = {"items": [*items, {"path": str(tmp_path / "x.mp4")}]}
        assert client.post("/api/jobs", json=outside).status_code == 403
        job = ended(client, client.post("/api/jobs", json={"items": items}))
        assert job["created"] <= job["started"] <= job["finished"]
        assert job["asset_ids"] == ["A", "space/"]
        assert "no file" in job["report"]["items"][1]["error"]

        def patch(body, kind="merge-patch+json", name="A"):
            headers = {"Content-Type": f"application/{kind}"}
            return client.patch(f"/api/assets/{name}", content=json.dumps(body), headers=headers)

        merged = patch({"metadata": {"a": {"b": None}, "stars": 4}}).json()["metadata"]
        assert merged == {"a": {"c": 2}, "stars": 4}
        assert patch({"master": None}, name="space/").json()["proxy_path"] is None
        for filters, expected in (
            ({"where": '{"stars": {"gte": 4}}'}, ["A"]),
            ({"within": '["space/", "nothing/"]'}, ["space/"]),
            ({"within": "[]"}, []),
            ({"folder": str(root / "space")}, ["space/"]),
            ({"min_duration": 3}, []),
        ):
            listed = client.get("/api/assets", params=filters).json()
            assert [asset["asset_id"] for asset in listed] == expected
        assert patch({"metadata": {"x": None}}, "json").json()["metadata"] == {"x": None}

        moved = (root / "cat.mp4").rename(root / "kitten.mp4")
        assert patch({"path": shutil.copy(moved, tmp_path)}).status_code == 403
        assert patch({"path": str(moved)}).json()["path"] == str(moved)
        vectors = np.load(io.BytesIO(client.get("/api/features/A").content))
        assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1])

        folder_as_id = {"path": str(shutil.copy(moved, root / "copy.mp4")), "asset_id": str(root)}
        ended(client, client.post("/api/jobs", json=folder_as_id))
        assert client.delete(f"/api/assets/{root}").status_code == 204
        assert len(client.get("/api/assets").json()) == 2
    assert "empty.json" in client.log


def test_a_filter_in_the_wrong_place_is_refused(site):
    for answer in (
        site.post("/api/search?within=[]", json={"query": "a cat"}),
        site.post("/api/search", json={"query": "a cat", "Within": []}),
        site.get('/api/search?query=a cat&within=[]&within=["master"]'),
        site.request("GET", "/api/assets", json={"within": []}),
    ):
        assert answer.status_code == 422, answer.request.url
    error = site.post("/api/search", json={"q": ""}).json()["error"]
    assert "There are: with, without, then, query, like" in error


def test_readiness_logs_and_metrics_follow_a_copy_that_is_replaced(serve, library, root, tmp_path):
    copy, headers = tmp_path / "copy", {"Authorization": f"Bearer {MAIN}"}
    library.build(root / "space")
    with serve(copy, "--token", MAIN, "--log", "json") as client:

        def ready(**options):
            answer = client.get("/api/ready", **options)
            return answer.status_code, answer.json().get("error")

        def search():
            return client.get("/api/search?query=a cat", headers=headers | {"X-Request-ID": "r-7"})

        assert ready() == (503, "There is no index.")
        assert str(copy) in ready(headers=headers)[1]
        library.backup(copy)
        assert (ready(), search().json()["hits"]) == ((200, None), [])
        library.build(root)
        library.backup(copy)
        assert search().json()["hits"][0]["path"] == str(root / "cat.mp4")
        token = client.post("/api/tokens", json={}, headers=headers).json()["token"]
        client.get("/api/assets", params={"token": token}).raise_for_status()

        families = text_string_to_metric_families(client.get("/metrics", headers=headers).text)
        samples = {
            (sample.name, *sample.labels.values()): sample.value
            for family in families
            for sample in family.samples
        }
        assert samples["vindex_requests_total", "GET", "/api/search", "200"] == 2
        assert samples["vindex_request_duration_seconds_count", "GET", "/api/search"] == 2
        assert (samples["vindex_assets", "indexed"], samples["vindex_footage_seconds",]) == (2, 4)

        (copy / "index.sqlite").write_bytes(b"damage" * 1000)
        assert (ready()[0], search().status_code) == (503, 503)
    lines = [json.loads(line) for line in client.log.splitlines()]
    assert [line["status"] for line in lines if line.get("request_id") == "r-7"] == [200, 200, 503]
    assert (lines[-1]["level"], "damaged" in lines[-1]["error"]) == ("error", True)
    assert MAIN not in client.log
    assert token not in client.log


def test_a_webhook_is_signed_tried_again_and_survives_a_restart(serve, library, root, tmp_path):
    with receiver() as host:
        options = "--root", root, "--webhook", f"http://127.0.0.1:{host.server_port}/done"
        with serve(tmp_path / "index", *options, VINDEX_WEBHOOK_SECRET=SECRET) as client:
            elsewhere = {"path": str(root), "webhook": "http://127.0.0.1:1/"}
            assert client.post("/api/jobs", json=elsewhere).status_code == 422
            job = ended(client, client.post("/api/jobs", json={"path": str(root)}))
            wait_for(lambda: len(host.calls) > 1)
        host.answers = [204, 204]
        with serve(tmp_path / "index", *options, VINDEX_WEBHOOK_SECRET="key"):
            wait_for(lambda: not list((tmp_path / "index/jobs/notices").iterdir()))
    _, headers, body = host.calls[0]
    assert standardwebhooks.Webhook(SECRET).verify(body, dict(headers)) == job
    status, headers, body = host.calls[-1]  # Any other secret is used as it is.
    assert (status, json.loads(body), len(job["asset_ids"])) == (204, job, 2)
    signed = f"{job['id']}.{headers['Webhook-Timestamp']}.".encode() + body
    signature = base64.b64encode(hmac.digest(b"key", signed, "sha256")).decode()
    assert (headers["Webhook-Id"], headers["Webhook-Signature"]) == (job["id"], f"v1,{signature}")


def test_a_job_that_resumes_also_names_the_assets_that_it_made_before(serve, library, root):
    library.build(root / "space")  # as if the job below had, before the server was killed
    (library.folder / "jobs").mkdir()
    job = {"id": "1", "order": {"path": str(root)}, "started": "2020-01-01T00:00:00+00:00"}
    (library.folder / "jobs/1.json").write_text(json.dumps(job))
    with serve(library.folder, "--root", root) as client:
        job = ended(client, client.get("/api/jobs/1"))
    assert (job["report"]["indexed"], len(job["asset_ids"])) == (1, 2)


def test_sigterm_finishes_a_request_in_flight(serve, site):
    body = json.dumps({"query": "a cat"}).encode()
    with serve(site.index) as client:
        address = client.base_url.host, client.base_url.port

        def is_refusing():
            with contextlib.closing(socket.socket()) as probe:
                return probe.connect_ex(address) != 0

        def slowly():
            yield body[:5]
            client.get("/api/health")  # By its answer, the server has begun the first request.
            client.server.terminate()
            wait_for(is_refusing)
            yield body[5:]

        headers = {"Content-Type": "application/json"}
        assert client.post("/api/search", content=slowly(), headers=headers).json()["hits"]
        assert client.server.wait(20) == 0


def test_searches_past_the_queue_are_refused_at_once(monkeypatch):
    monkeypatch.setattr(limits, "usable_cores", lambda: 1)
    gate, done, release = limits.Load(), [], threading.Event()

    async def crowd():
        async with anyio.create_task_group() as group:
            for number in range(33):
                group.start_soon(gate.search, lambda n=number: release.wait() and done.append(n))
            await anyio.wait_all_tasks_blocked()
            with pytest.raises(HTTPException, match="429"):
                await gate.search(list)
            release.set()

    anyio.run(crowd)
    assert (done, gate.searches) == (list(range(33)), 0)


@pytest.mark.parametrize(
    ("is_indexing", "gap", "waits"), [(True, 0, [0.1] * 4), (True, 0.11, []), (False, 0, [])]
)
def test_only_ceaseless_searches_wait_to_leave_a_job_time(monkeypatch, is_indexing, gap, waits):
    passed, slept = [], []
    clock = types.SimpleNamespace(monotonic=lambda: sum(passed + slept), sleep=slept.append)
    monkeypatch.setattr(limits, "time", clock)
    monkeypatch.setattr(limits, "usable_cores", lambda: 1)
    gate = limits.Load(lambda: is_indexing)
    for _ in range(5):
        anyio.run(gate.search, lambda: passed.append(0.3))
        passed.append(gap)
    assert slept == pytest.approx(waits)


def test_large_bodies_past_the_budget_are_refused_and_free_it_again(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BODY_BYTES", 100_000)
    with contextlib.closing(Service(Config(str(tmp_path / "none")))) as service:
        client = TestClient(create_app(service), "http://localhost")
        for ids, status in ((20_000, 429), (10_000, 200)):
            answer = client.post("/api/search", json={"query": "a", "within": ["abc"] * ids})
            assert answer.status_code == status
        monkeypatch.setattr(limits, "MOST_REQUESTS", 0)
        assert client.get("/api/assets").headers["Retry-After"] == "1"
        assert client.get("/api/health").status_code == 200
        assert (service.load.requests, service.load.body_bytes) == (0, 0)


def test_a_server_starts_while_a_root_is_unplugged_and_indexes_it_later(serve, library, root):
    drive = root.with_name("drive")
    with serve(library.folder, "--root", drive) as client:
        assert client.get("/api/roots").json() == [{"path": str(drive), "present": False}]
        root.rename(drive)
        job = ended(client, client.post("/api/jobs", json={"path": str(drive / "cat.mp4")}))
        assert (job["state"], len(job["asset_ids"])) == ("done", 1)
    assert "root is absent" in client.log
