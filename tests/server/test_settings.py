"""Tokens, headers and start-up, on a server that has no model to load."""

import contextlib
import re
import time

import pytest
from click.testing import CliRunner
from starlette.requests import Request
from starlette.testclient import TestClient

import vindex
from vindex.cli import main
from vindex.server.app import create_app
from vindex.server.auth.tokens import Tokens
from vindex.server.config import Config, webhook_key
from vindex.server.http.responses import client_has
from vindex.server.service import Service

pytestmark = pytest.mark.quick
MAIN, SITE = "the main token of this server", "https://mam.example"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    config = Config(str(tmp_path_factory.mktemp("private") / "index"), token=MAIN, origins=(SITE,))
    with contextlib.closing(Service(config)) as service:
        yield TestClient(create_app(service), "http://localhost", headers=bearer(MAIN))


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.mark.parametrize(
    "wanted",
    [
        *({name: None} for name in ("within", "folder", "where", "recorded_from", "max_duration")),
        {"within": None, "where": {"team": "news"}},
        {"where": {}},
        *({"folder": [path]} for path in (".", "", "..", "news", "~", "/teams/news/..")),
        {"within": ["/teams/../"]},
    ],
    ids=str,
)
def test_a_token_that_would_be_wider_than_meant_is_refused(client, wanted):
    refusal = client.post("/api/tokens", json=wanted)
    assert refusal.status_code == 422
    assert next(iter(wanted)) in refusal.text or "absolute path" in refusal.text


@pytest.mark.parametrize("filters", [{"within": None}, {"where": {}}], ids=str)
def test_a_restricted_library_is_refused_in_the_same_way(library, filters):
    with pytest.raises(vindex.VindexError, match="has no value"):
        library.restricted(**filters)


def test_a_token_for_everything_for_nothing_or_for_an_odd_id_is_made(client):
    for wanted in ({}, {"within": []}, {"folder": []}, {"within": ["a/../b"]}, {"user": None}):
        assert client.post("/api/tokens", json=wanted).status_code == 200


def test_an_old_token_with_a_relative_folder_is_no_longer_accepted(client):
    token = Tokens(MAIN).make({"folder": ["."]}, time.time() + 600)
    assert client.get("/api/assets", headers=bearer(token)).status_code == 401


def test_no_error_shows_a_restricted_user_where_the_index_is(client):
    user = bearer(client.post("/api/tokens", json={"within": ["a"]}).json()["token"])
    folder = client.app.state.service.library.folder
    folder.mkdir()
    for content in (b"", b"damage" * 1000):
        (folder / "index.sqlite").write_bytes(content)
        for url in ("/api/search?query=a cat", "/api/status", "/api/ready", "/api/assets/a"):
            assert "private" not in client.get(url, headers=user).text, url
    assert "private" in client.get("/api/search?query=a cat").text


@pytest.mark.parametrize("key", ["wehre", "{text}", "\\ud800"])
def test_an_unknown_key_is_refused_with_the_valid_ones(client, key):
    headers = {"Content-Type": "application/json"}
    refusal = client.post("/api/tokens", content=f'{{"{key}": 1}}', headers=headers)
    assert refusal.status_code == 422
    assert re.match("There is no key called .*within", refusal.json()["error"])


def test_an_allowed_site_can_read_the_name_of_a_download(client):
    exposed = client.get("/api/health", headers={"Origin": SITE}).headers
    assert "Content-Disposition" in exposed["Access-Control-Expose-Headers"]


@pytest.mark.parametrize(
    ("values", "is_held"),
    [
        *(([value], True) for value in ('"a"', 'W/"a"', '"b", W/"a"', '"b","a" ', "*")),
        (['"b"', '"a"'], True),
        *(([value], False) for value in ('"ab"', "a", "")),
        ([], False),
    ],
)
def test_if_none_match_may_be_weak_or_a_list(values, is_held):
    headers = [(b"if-none-match", value.encode()) for value in values]
    assert client_has(Request({"type": "http", "headers": headers}), '"a"') == is_held


def test_a_webhook_secret_is_decoded_only_if_it_has_the_standard_prefix():
    secrets = ("whsec_YWJjZA==", "whsec_YWJjZA", "YWJjZA==")
    assert [webhook_key(secret) for secret in secrets] == [b"abcd", b"abcd", b"YWJjZA=="]
    for secret in ("whsec_", "whsec_not base64!", "whsec_\u00e9"):
        with pytest.raises(vindex.VindexError, match="must be base64"):
            Config(roots=("/footage",), webhook="http://127.0.0.1/", webhook_secret=secret)


def test_a_root_in_a_store_that_is_not_read_is_refused_without_showing_its_password():
    result = CliRunner().invoke(main, ["serve", "--root", "ftp://me:hunter2@127.0.0.1/footage"])
    assert result.exit_code and "ftp://" in result.output and "hunter2" not in result.output
