"""A restricted token's filter holds on every route, also on one that is added later."""

import re
import shutil
import time

import pytest

import vindex
from tests.support import quick
from tests.support.programs import wait_for
from vindex.server.auth.tokens import SESSION_SECONDS, Grant, Tokens

MAIN = "the main token of this server"
SECRET = "zanzibar"  # in the forbidden assets' ids, paths, metadata and speech, and nowhere else
# Values for whatever a route requires. A new route that requires something else fails the walk.
URL_VALUES = {"query": "a cat", "start": 0, "end": 1}
UNCHANGED = ("assets", "jobs", "collections")


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def bodies(asset_id, root):
    span = {"asset_id": asset_id, "start": 0, "end": 1}
    return {
        "SearchInBody": [
            {"like": span, "min_score": 0},
            {"query": "a cat", "unlike": span, "min_score": 0},
            {"query": "a cat", "within": [asset_id], "metadata": True},
        ],
        "BodyConditions": [{"query": "a cat"}, {"like": span}],
        "Sheet": [{"moments": [span]}],
        "ExportRequest": [
            *({"moments": [span], "format": kind} for kind in ("csv", "xml")),
            {"selects": [span], "format": "csv"},
            {"collection": 1, "format": "csv"},
        ],
        "NewCollection": [{"name": "mine"}],
        "CollectionChanges": [{"note": "mine"}],
        "NewSelects": [{"selects": [span]}],
        "SelectChanges": [{"note": "mine"}],
        "Changes": [{"metadata": {"team": "news"}}],
        "JobRequest": [{"path": str(root)}],
        "TokenRequest": [{}],
    }


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, serve, shots):
    """One allowed video, a forbidden copy of it with subtitles of its own, and another video."""
    top = tmp_path_factory.mktemp("guarded")
    (hidden := top / "footage" / SECRET).mkdir(parents=True)
    (hidden / "copy.srt").write_text(f"1\n00:00:00,000 --> 00:00:01,000\na cat in {SECRET}\n")
    items = [
        ("open", shutil.copy(shots["cat"], hidden.parent), "news"),
        (f"{SECRET}/copy", shutil.copy(shots["cat"], hidden / "copy.mp4"), SECRET),
        (f"{SECRET}/other", shutil.copy(shots["rocket"], hidden), SECRET),
    ]
    with vindex.Library(top / "index") as library:
        quick.with_small_model(library).add_many(
            {"asset_id": name, "path": path, "metadata": {"team": team}}
            for name, path, team in items
        )
        library.collections.add(library.collections.create(SECRET), [(f"{SECRET}/other", 0, 1)])
    with serve(top / "index", "--root", hidden.parent, "--token", MAIN) as client:
        client.root = hidden.parent
        client.job = client.post("/api/jobs", json={"path": str(hidden)}, headers=bearer(MAIN))
        client.job = client.job.json()["id"]
        wait_for(lambda: client.get("/api/jobs", headers=bearer(MAIN)).json()[0]["state"] == "done")
        yield client


def token(client, **order):
    return client.post("/api/tokens", json=order, headers=bearer(MAIN)).json()["token"]


def every_request(client, asset_id, job_id):
    """(method, template, keywords) for each operation in the OpenAPI document."""
    for template, methods in client.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            given = operation.get("parameters", ())
            url = template.format(asset_id=asset_id, job_id=job_id, collection_id=1, select_id=1)
            wanted = [entry["name"] for entry in given if entry["in"] == "query"]
            required = [
                entry["name"] for entry in given if entry["in"] == "query" and entry["required"]
            ]
            options = {"url": url, "params": {name: URL_VALUES[name] for name in required}}
            content = operation.get("requestBody", {}).get("content", {})
            options["params"] |= {"min_score": 0} if "min_score" in wanted else {}
            if "application/json" in content:
                schema = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
                for body in bodies(asset_id, client.root)[schema]:
                    yield method, template, options | {"json": body}
            elif content:
                picture = client.get("/api/thumbnails/open", headers=bearer(MAIN)).content
                yield method, template, options | {"content": picture}
            elif "said" in wanted:
                for subject in (
                    {"query": "a cat"},
                    {"query": SECRET},
                    {"said": "a cat"},
                    {"shown": "a cat"},
                ):
                    yield method, template, options | {"params": options["params"] | subject}
            else:
                yield method, template, options


def answers(client, headers, asset_id, job_id):
    for method, template, options in every_request(client, asset_id, job_id):
        answer = client.request(method, headers=headers, **options)
        client.cookies.clear()
        text = answer.content.decode("latin-1")
        if options["params"].get("query") == SECRET:  # An answer repeats its query, twice.
            text = re.sub(f'"(query|text)": "{SECRET}"', "", text, count=2)
        yield (method, template), answer.status_code, text, str(answer.headers)


@pytest.mark.parametrize("kind", ["where", "within"])
def test_no_route_shows_a_forbidden_asset_or_changes_anything(guarded, kind):
    allowed = {"where": {"team": "news"}, "within": ["open"]}[kind]
    headers = bearer(token(guarded, **{kind: allowed}))
    before = [guarded.get(f"/api/{it}", headers=bearer(MAIN)).text for it in UNCHANGED]
    for route, status, text, sent in answers(guarded, headers, "open", guarded.job):
        assert SECRET not in text + sent, route
        may_refuse = route[0] != "get" or route[1] in ("/metrics", "/api/jobs/{job_id}")
        may_refuse |= route[1].startswith("/api/collections")
        assert status < 300 or (may_refuse and status in (403, 404)), (route, text)
    for name in (f"{SECRET}/copy", f"{SECRET}/other"):
        forbidden = answers(guarded, headers, name, guarded.job)
        absent = answers(guarded, headers, "no/one", "noone")
        for (route, status, text, _), (_, *expected, _) in zip(forbidden, absent, strict=True):
            plain = text.replace(name, "no/one").replace(guarded.job, "noone")
            assert [status, plain] == expected, route
    assert before == [guarded.get(f"/api/{it}", headers=bearer(MAIN)).text for it in UNCHANGED]


def test_every_route_needs_a_token_and_refuses_a_parameter_that_it_does_not_know(guarded):
    for method, template, options in every_request(guarded, "open", guarded.job):
        is_probe = template in ("/api/health", "/api/ready")
        assert guarded.request(method, **options).status_code == (200 if is_probe else 401)
        options["params"] = options["params"] | {"Within": "[]"}
        refusal = guarded.request(method, headers=bearer(MAIN), **options)
        assert refusal.status_code == 422, template
        assert "no URL parameter called Within" in refusal.json()["error"]


def test_totals_and_hits_are_those_of_the_allowed_assets(guarded):
    headers = bearer(token(guarded, folder=[str(guarded.root / SECRET)], within=["open"]))
    assert guarded.get("/api/assets", headers=headers).json() == []
    headers = bearer(token(guarded, where={"team": "news"}))
    status = guarded.get("/api/status", headers=headers).json()
    assert (status["index"]["assets"], status["index"]["seconds"]) == ({"indexed": 1}, 2)
    assert (status["index"]["disk_bytes"], status["roots"]) == (0, [])
    assert str(guarded.root.parent) not in str(status)
    hits = guarded.get("/api/search?query=a cat", headers=headers).json()["hits"]
    assert {(hit["asset_id"], *hit["other_paths"]) for hit in hits} == {("open",)}
    wider = {"query": "a rocket", "where": {"team": SECRET}, "min_score": 0}
    assert guarded.post("/api/search", json=wider, headers=headers).json()["hits"] == []


def test_a_change_of_metadata_takes_effect_on_a_token_already_given_out(guarded):
    headers = bearer(token(guarded, where={"team": "news"}))
    for team, status in (("legal", 404), ("news", 200)):
        guarded.patch("/api/assets/open", json={"metadata": {"team": team}}, headers=bearer(MAIN))
        assert guarded.get("/api/media/open", headers=headers).status_code == status


def test_a_token_ends_with_its_time_or_the_main_token_and_cannot_be_altered(guarded):
    good = token(guarded, within=["open"])
    wide = token(guarded).rpartition(".")[0] + "." + good.rpartition(".")[2]
    former = Tokens("the main token before this one").make({}, 2**40)
    for bad in (token(guarded, expires_in=1e-6), wide, former, "", "."):
        assert guarded.get("/api/assets", params={"token": bad}).status_code == 401
    assert guarded.post("/api/tokens", json={}, headers=bearer(good)).status_code == 403
    for order in ({"wehre": {}}, {"where": {"a": {"over": 1}}}, {"expires_in": 0}):
        assert guarded.post("/api/tokens", json=order, headers=bearer(MAIN)).is_client_error


def test_a_browser_carries_it_in_a_cookie_or_in_a_pictures_url(guarded):
    good, embedded = token(guarded, within=["open"]), {"Sec-Fetch-Site": "cross-site"}
    for given, status in ((good, 200), (MAIN, 401)):
        answer = guarded.get("/api/thumbnails/open", params={"token": given}, headers=embedded)
        assert answer.status_code == status
    guarded.post("/api/session", headers=bearer(good))
    assert [asset["asset_id"] for asset in guarded.get("/api/assets").json()] == ["open"]
    assert guarded.post("/api/tokens", json={}).status_code == 403
    guarded.cookies.clear()


def test_a_cookie_ends_and_cannot_renew_itself_or_stand_for_a_token(guarded):
    tokens = Tokens(MAIN)
    name = tokens.cookie_name(guarded.base_url.netloc.decode())

    def cookie(age):
        return {"Cookie": f"{name}={tokens.cookie(Grant(), time.time() - age)[0]}"}

    def lifetime(headers):
        sent = guarded.post("/api/session", headers=headers).headers["Set-Cookie"]
        guarded.cookies.clear()
        assert MAIN not in sent
        return int(re.search(r"Max-Age=(\d+)", sent)[1])

    assert lifetime(bearer(MAIN)) == SESSION_SECONDS
    assert lifetime(bearer(token(guarded, expires_in=5000))) <= 5000
    assert lifetime(cookie(SESSION_SECONDS - 5000)) <= 5000
    assert guarded.get("/api/assets", headers=cookie(SESSION_SECONDS + 1)).status_code == 401
    value = cookie(0)["Cookie"].partition("=")[2]
    assert guarded.get("/api/assets", params={"token": value}).status_code == 401
