"""A server whose roots are a prefix of a bucket and a web address."""

from tests.server.conftest import serving
from tests.support.programs import wait_for


def ended(client, **order):
    answer = client.post("/api/jobs", json=order)
    assert answer.is_success, answer.text
    link = f"/api/jobs/{answer.json()['id']}"
    return wait_for(lambda: (job := client.get(link).json())["finished"] and job)


def test_a_server_indexes_and_plays_only_what_lies_under_its_roots(library, bucket, shots):
    video = shots["cat"].read_bytes()
    url = bucket.put("in/a cat.mp4", video)
    bucket.put("in/rocket.mp4", shots["rocket"])
    outside = bucket.put("inside/coffee.mp4", shots["coffee"])
    web_root = f"{bucket.proxy.url}/{bucket.name}/in"
    options = "--root", f"{bucket.url}/in/", "--root", web_root, "--log", "json"
    with serving(library.folder, *options) as client:
        assert [root["present"] for root in client.get("/api/roots").json()] == [True, True]
        [asset] = ended(client, path=url, asset_id="cat")["asset_ids"]
        assert ended(client, path=f"{bucket.url}/in")["report"]["indexed"] == 1
        signed = ended(client, items=[{"path": bucket.signed("in/rocket.mp4"), "asset_id": "r"}])
        assert signed["order"]["items"][0]["path"] == f"{web_root}/rocket.mp4"
        for name in (asset, "r"):
            assert client.get(f"/api/thumbnails/{name}").headers["content-type"] == "image/jpeg"
        assert len(client.get("/api/assets", params={"folder": bucket.url}).json()) == 2

        whole = client.get("/api/media/cat")
        assert (whole.content, whole.headers["content-type"]) == (video, "video/mp4")
        for wanted, part in (("100-199", video[100:200]), ("-7", video[-7:]), ("9-", video[9:])):
            bucket.proxy.reset()
            answer = client.get("/api/media/cat", headers={"Range": f"bytes={wanted}"})
            assert (answer.status_code, answer.content) == (206, part)
            assert bucket.proxy.bytes_read() == len(part)
        past_the_end = {"Range": f"bytes={len(video)}-"}
        assert client.get("/api/media/cat", headers=past_the_end).status_code == 416

        bucket.proxy.reset()
        signed_outside = bucket.signed("inside/coffee.mp4")
        for path in (outside, f"{bucket.url}/in/../inside/coffee.mp4", signed_outside):
            answer = client.post("/api/jobs", json={"path": path})
            assert (answer.status_code, "X-Amz" in answer.text) == (403, False)
        assert bucket.proxy.passed == []
        moved = 302, {"Location": signed_outside}, b""
        bucket.proxy.fault = lambda request: moved if "/in/" in request.path else None
        assert "redirects out" in ended(client, path=f"{web_root}/a.mp4")["error"]
        assert client.get("/api/media/r").status_code == 404
        assert not any("coffee" in request.path for request in bucket.proxy.passed)
        jobs = client.get("/api/jobs").text
    stored = b"".join(file.read_bytes() for file in library.folder.rglob("*") if file.is_file())
    assert b"X-Amz" not in stored + (jobs + client.log).encode()
