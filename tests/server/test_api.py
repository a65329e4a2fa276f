import base64
import csv
import io
import json
import shutil
import zipfile

import av
import pytest
from PIL import Image

from tests.support import archive, programs, quick, shelves
from tests.support.programs import wait_for
from vindex import VindexError
from vindex.server.config import Config


def spans(response):
    return [
        (hit["asset_id"], hit["start"], hit["end"])
        for hit in response.raise_for_status().json()["hits"]
    ]


def job_reaches(client, job, test):
    return wait_for(lambda: test(now := client.get(f"/api/jobs/{job['id']}").json()) and now)


def test_a_search_answers_as_the_command_line_does(site):
    [printed] = programs.rows(programs.vindex("search", "a cat", "--index", site.index, "--json"))
    answer = site.get("/api/search", params={"query": "a cat"}).json()
    for hit in answer["hits"]:
        picture = site.get(f"/{hit.pop('thumbnail_url')}")
        assert picture.headers["content-type"] == "image/jpeg"
    assert answer == printed
    assert len(printed["hits"]) == 2


def test_search_by_picture_moment_speech_and_filter(site):
    rocket, picture = ("master", 3.32, 6.68), site.get("/api/thumbnails/films/1?time=5").content
    assert Image.open(io.BytesIO(picture)).size == (320, 180)
    query = {"within": '["master"]', "exact": 1}
    assert spans(site.post("/api/search/picture", params=query, content=picture)) == [rocket]
    body = {"image": base64.b64encode(picture).decode(), "within": ["master"], "exact": True}
    assert spans(site.post("/api/search", json=body)) == [rocket]
    body = {"like": {"asset_id": "films/1", "start": 4, "end": 6}, "exact": True}
    assert spans(site.post("/api/search", json=body)) == [rocket]
    assert spans(site.get("/api/search?said=quarterly")) == [("films/1", 8, 9)]
    query = {"query": "a cat", "where": '{"project": "spring"}', "exact": 1}
    assert spans(site.get("/api/search", params=query)) == [("films/1", 0, 3.32)]


def test_an_empty_permission_list_allows_nothing_and_cannot_be_sent_so_that_it_vanishes(site):
    assert spans(site.post("/api/search", json={"query": "a cat", "within": []})) == []
    assert spans(site.get("/api/search?query=a cat&within=[]")) == []
    for text in ("master", "null"):
        refusal = site.get("/api/search", params={"query": "a cat", "within": [text]})
        assert "must be JSON" in refusal.json()["error"]


def test_events_relevance_and_the_openapi_document(site):
    assert site.get("/api/events/master").json()[-1]["end"] == 12
    curve = site.get("/api/relevance/master?query=a rocket").json()
    assert 3.3 < max(curve, key=lambda point: point[1])[0] < 6.7
    assert "/api/jobs/{job_id}" in site.get("/openapi.json").json()["paths"]


def test_media_is_served_in_ranges_and_previews_are_h264(site):
    part = site.get("/api/media/master", headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, (site.root / "dnxhr.mxf").read_bytes()[10:20])
    with av.open(io.BytesIO(site.get("/api/previews/master?start=2&end=4").content)) as preview:
        assert preview.streams.video[0].codec_context.name == "h264"
        assert [frame.time for frame in preview.decode(video=0)] == [n / 25 for n in range(50)]


def test_exports_take_search_results_as_they_are(site):
    hits = site.get('/api/search?query=a rocket on a launch pad&within=["master"]').json()["hits"]
    assert (
        "10:00:03:08 10:00:06:17"
        in site.post("/api/exports", json={"moments": hits, "format": "edl"}).text
    )
    clips = site.post("/api/exports", json={"moments": hits, "format": "clips"})
    assert zipfile.ZipFile(io.BytesIO(clips.content)).namelist() == ["01 dnxhr 3-7s.mp4"]


@pytest.mark.parametrize(
    ("method", "path", "options", "status"),
    [
        ("GET", "/api/search", {}, 400),
        ("GET", "/api/search?query=a&k=many", {}, 422),
        ("GET", "/api/search?query=a&k=99999", {}, 400),
        ("GET", "/api/search?query=a&where={", {}, 400),
        ("GET", "/api/search?query=a&whithin=x", {}, 422),
        (
            "POST",
            "/api/search",
            {"content": b"{", "headers": {"Content-Type": "application/json"}},
            422,
        ),
        ("POST", "/api/search/picture", {"content": b"no picture"}, 400),
        ("POST", "/api/search", {"content": bytes(9 << 20)}, 413),
        ("POST", "/api/search", {"content": (bytes(1 << 20) for _ in range(9))}, 413),
        ("GET", "/api/assets/nobody", {}, 404),
        ("GET", "/api/media/..%2F..%2Fetc%2Fpasswd", {}, 404),
        ("GET", "/api/thumbnails/master?time=nan", {}, 400),
        ("GET", "/api/previews/master?start=0&end=9999", {}, 400),
        ("GET", "/api/nothing", {}, 404),
        ("PUT", "/api/search", {}, 405),
        ("GET", "/api/health", {"headers": {"Host": "attacker.example"}}, 403),
        ("GET", "/api/assets", {"headers": {"Origin": "http://attacker.example"}}, 403),
        ("DELETE", "/api/assets/master", {"headers": {"Origin": "null"}}, 403),
        ("GET", "/api/media/master", {"headers": {"Sec-Fetch-Site": "cross-site"}}, 403),
    ],
)
def test_errors_are_json_with_the_right_status(site, method, path, options, status):
    response = site.request(method, path, **options)
    assert (response.status_code, list(response.json())) == (status, ["error"])


def test_a_file_is_not_served_by_its_path(site):
    assert site.get(f"/api/media/{site.root / 'dnxhr.mxf'}").status_code == 404


def test_jobs_index_only_under_the_roots_and_assets_can_be_changed(serve, root, shots, tmp_path):
    (root / "out").symlink_to(shots["coffee"].parent)
    (root / "cafe\u0301").symlink_to(shots["coffee"].parent)
    with serve(tmp_path / "index", "--root", root) as client:
        assert client.get("/api/search?query=a cat").json()["hits"] == []
        for path in (
            shots["coffee"],
            root / "out",
            root / "caf\u00e9/coffee.mp4",
            root / "space/../..",
            "footage",
            f"{root}-2",
            f"{root}/\0",
        ):
            assert client.post("/api/jobs", json={"path": str(path)}).status_code == 403
        client.post("/api/jobs", json={"path": str(root / "cat.mp4"), "asset_id": "MAM-17"})
        job = client.post("/api/jobs", json={"path": str(root)}).json()
        assert (
            job_reaches(client, job, lambda now: now["state"] == "done")["report"]["indexed"] == 1
        )
        assert client.patch("/api/assets/MAM-17", json={"metadata": {"a": 1}}).json()[
            "metadata"
        ] == {"a": 1}
        assert client.delete("/api/assets/MAM-17").status_code == 204
        assert [asset["path"] for asset in client.get("/api/assets").json()] == [
            str(root / "space/rocket.mp4")
        ]


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_a_job_survives_a_restart_and_a_cancelled_one_stays_cancelled(
    serve, library, studio, shots, tmp_path, stop
):
    root = archive.make(tmp_path / "archive", studio, shots)
    quick.with_small_model(library)
    with serve(tmp_path / "index", "--root", root) as client:
        cancelled = client.post("/api/jobs", json={"path": str(root)}).json()
        job_reaches(client, cancelled, lambda now: now["progress"])
        assert client.delete(f"/api/jobs/{cancelled['id']}").json()["state"] == "cancelled"
        shutil.copy(studio["vp9.webm"], root)
        job = client.post("/api/jobs", json={"path": str(root)}).json()
        job_reaches(client, job, lambda now: now["progress"])
        getattr(client.server, stop)()
    with serve(tmp_path / "index", "--root", root) as client:
        assert job_reaches(client, job, lambda now: now["state"] == "done")["report"]["indexed"]
        assert [listed["state"] for listed in client.get("/api/jobs").json()] == [
            "done",
            "cancelled",
        ]
        assert client.get("/api/status").json()["index"]["assets"] == {"indexed": 4, "failed": 1}


def test_a_token_guards_everything_but_health_and_the_page(serve, site):
    with serve(site.index, "--token", "a long enough secret") as client:
        assert [
            client.get(path).status_code
            for path in ("/", "/api/health", "/api/assets", "/api/media/master")
        ] == [200, 200, 401, 401]
        assert (
            client.post("/api/session", headers={"Authorization": "Bearer guess"}).status_code
            == 401
        )
        client.post("/api/session", headers={"Authorization": "Bearer a long enough secret"})
        assert client.get("/api/media/master").status_code == 200
        assert client.post("/api/jobs", json={"path": str(site.root)}).status_code == 403


def test_another_address_is_refused_without_a_token():
    with pytest.raises(VindexError, match="needs a token"):
        Config(host="0.0.0.0")


def test_browsing_by_name_and_date_with_facets_and_roots(site, serve, tmp_path):
    [found] = site.get("/api/assets", params={"name": "DNXHR", "order": "newest"}).json()
    assert found["asset_id"] == "master"
    facets = site.get("/api/facets", params={"where": '{"project": "spring"}'}).json()
    assert (facets["assets"], facets["with_speech"], facets["folders"]) == (1, 1, [])
    assert facets["metadata"] == [{"name": "project", "values": [{"value": "spring", "assets": 1}]}]
    assert site.get("/api/assets?order=size").status_code == 422
    (card := tmp_path / "card").mkdir()
    with serve(tmp_path / "no index", "--root", card) as client:
        assert not any(client.get("/api/facets").raise_for_status().json().values())
        assert client.get("/api/roots").json() == [{"path": str(card), "present": True}]
        card.rmdir()
        assert client.get("/api/roots").json() == [{"path": str(card), "present": False}]


def test_a_collection_is_filled_ordered_trimmed_and_exported_without_its_dead_selects(site):
    def sent(method, path="", **body):
        answer = site.request(method, f"/api/collections{path}", json=body or None)
        return answer.raise_for_status().json()

    made = sent("POST", name="Rough cut")
    at = f"/{made['id']}"
    assert site.post("/api/collections", json={"name": " rough  CUT"}).status_code == 409
    [hit] = site.get('/api/search?query=a rocket&within=["master"]').json()["hits"]
    lost = {"asset_id": "lost", "path": "/old/lost.mov", "start": 1, "end": 2}
    too_long = {"asset_id": "master", "start": 1, "end": 99}
    refusal = site.post(f"/api/collections{at}/selects", json={"selects": [hit, too_long]})
    assert refusal.status_code == 400
    stale = too_long | {"path": hit["path"]}
    by_hand = {"asset_id": "films/1", "start": 1, "end": 3}
    selects = sent("POST", f"{at}/selects", selects=[hit, lost, stale, by_hand])["selects"]
    assert [select["problem"] for select in selects] == [None, "removed", "replaced", None]
    assert selects[0]["start_timecode"] == hit["start_timecode"]
    now = sent("PATCH", f"{at}/selects/{selects[3]['id']}", end=2, note="=opens", position=0)
    assert [select["exact"] for select in now["selects"]] == [False, True, True, True]
    summary = {name: value for name, value in now.items() if name != "selects"}
    assert summary in sent("GET")
    assert now["revision"] > made["revision"]

    export = site.post("/api/exports", json={"collection": made["id"], "format": "csv"})
    rows = csv.DictReader(io.StringIO(export.text.lstrip("\ufeff")))
    assert [(row["asset_id"], row["start"], row["end"], row["note"]) for row in rows] == [
        ("films/1", "1.0", "2.0", "'=opens"),
        ("master", "3.32", "6.68", ""),
    ]
    assert json.loads(export.headers["Vindex-Warnings"]) == [
        "/old/lost.mov: select 3 was left out, since its asset was removed",
        f"{hit['path']}: select 4 was left out, since its file was replaced by other footage",
    ]
    assert site.post("/api/exports", json={"format": "csv"}).status_code == 422

    copy = sent("POST", f"{at}/selects", selects=[selects[2] | {"end": 2}])["selects"][-1]
    assert copy["problem"] == "replaced"
    assert sent("DELETE", f"{at}/selects/{copy['id']}")["count"] == 4
    assert sent("PATCH", at, name="ROUGH CUT", note="for Monday")["name"] == "ROUGH CUT"
    assert site.delete(f"/api/collections{at}").status_code == 204
    assert site.get(f"/api/collections{at}").status_code == 404


def test_the_mount_point_of_an_unplugged_drive_is_not_a_present_root(serve, tmp_path):
    (card := tmp_path / "card").mkdir()
    shelves.fill(tmp_path / "index", [{"asset_id": "a", "path": str(card / "a.mov")}])
    with serve(tmp_path / "index", "--root", card) as client:
        assert not client.get("/api/roots").json()[0]["present"]
        (card / "a.mov").touch()
        assert client.get("/api/roots").json()[0]["present"]
