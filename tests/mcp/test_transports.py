"""Standard input, and /mcp under the server's tokens."""

import json
import os
import sys

import pytest
from mcp import MCPError, StdioServerParameters

import vindex
from tests.mcp.conftest import SECRET
from tests.server.conftest import serving
from tests.support import programs
from vindex.errors import BusyError
from vindex.mcp.caller import Caller
from vindex.mcp.protocol import create_server

LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def calls(asset_id):
    """Every tool, with each argument that can name an asset."""
    span = {"asset_id": asset_id, "start": 0, "end": 1}
    return [
        ("search", {"query": "a cat"}),
        ("search", {"query": "a cat", "within": [asset_id]}),
        ("search", {"said": "results"}),
        ("search", {"like": [span]}),
        ("look", span),
        ("look", {"asset_id": asset_id, "start": 0}),
        ("topics", {}),
        ("topics", {"within": [asset_id]}),
        ("list_assets", {}),
        ("list_assets", {"within": [asset_id]}),
        ("list_assets", {"name": asset_id}),
        ("read_transcript", {"asset_id": asset_id}),
        ("read_collections", {}),
        ("keep_moments", {"collection": "mine", "moments": [span]}),
        ("export", {"name": "mine", "format": "xml", "moments": [span]}),
    ]


@pytest.fixture(scope="module")
def news_token(server):
    return server.post("/api/tokens", json={"where": {"team": "news"}}).json()["token"]


def test_vindex_mcp_serves_on_standard_input_and_exports_only_if_asked(top, connect):
    program, *arguments = [*programs.VINDEX, "mcp", "--index", str(top / "index")]
    command = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
    with connect(command, mode="legacy") as assistant:
        answer = assistant("search", query="a rocket on a launch pad")
        assert 3.3 < answer["hits"][0]["peak"] < 6.7
        assert answer["picture"].format == "JPEG"
        assert "export" not in assistant.tools()
        assert "no tool called export" in assistant.refusal("export", name="a", format="csv")


def test_a_missing_index_is_explained_even_if_its_name_is_not_text(tmp_path, connect):
    with (
        vindex.Library(tmp_path / os.fsdecode(b"caf\xe9")) as library,
        connect(create_server(Caller(library)), mode="legacy") as assistant,
    ):
        assert "caf\\udce9" in assistant.refusal("list_assets")


def test_hits_come_without_their_sheet_while_no_decoder_is_free(top, connect):
    class Waiting(Caller):
        def decoding(self):
            raise BusyError("Try again shortly.")

    with vindex.Library(top / "index") as library, connect(create_server(Waiting(library))) as user:
        hits, excuse = user.result("search", said="quarterly results").content
        assert json.loads(hits.text)["hits"][0]["asset_id"] == "film"
        assert excuse.text == "There is no contact sheet. Try again shortly."
        assert user.refusal("look", asset_id="film", start=1) == "Try again shortly."


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_unexpected_error_is_logged_and_not_shown(top, connect, caplog, mode):
    class Failing(Caller):
        def asset(self, asset_id):
            raise OSError(SECRET)

    with (
        vindex.Library(top / "index") as library,
        connect(create_server(Failing(library)), mode=mode) as user,
        pytest.raises(MCPError) as caught,
    ):
        user.result("read_transcript", asset_id="film")
    assert SECRET not in str(caught.value)
    assert SECRET in caplog.text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_restricted_token_sees_only_its_assets_and_writes_nothing(
    top, server, assistant, connect_by_token, news_token, mode
):
    assert {tool for tool, _ in calls("film")} == assistant.tools().keys()
    before = server.get("/api/collections").text, sorted(top.glob("exports/**/*"))
    with connect_by_token(news_token, mode=mode) as user:
        offered = user.tools()
        assert offered.keys() == {"search", "look", "topics", "list_assets", "read_transcript"}
        for tool, arguments in calls("film"):
            result = user.result(tool, **arguments)
            assert result.is_error == (tool not in offered), result
            assert SECRET not in result.content[0].text
        assert user("list_assets")["summary"]["assets"] == 2
        assert user("search", said="results", where={"team": SECRET})["hits"] == []
    assert before == (server.get("/api/collections").text, sorted(top.glob("exports/**/*")))


def test_a_forbidden_asset_cannot_be_told_from_one_that_does_not_exist(
    top, connect_by_token, news_token
):
    def answers(name):
        results = (user.result(tool, **given) for tool, given in calls(name) if name in str(given))
        return [result.model_dump_json().replace(name, "NAME") for result in results]

    with connect_by_token(news_token) as user:
        absent = answers("no/one")
        for name in (f"{SECRET}/copy", "other.mp4", str(top / "footage" / SECRET / "other.mp4")):
            assert answers(name) == absent


def test_it_needs_a_token_and_refuses_other_sites_like_the_api(server, news_token):
    def post(url="/mcp", **headers):
        return server.post(url, json=LIST_TOOLS, headers={"Accept": "application/json"} | headers)

    assert len(post().json()["result"]["tools"]) == 8
    assert len(post(f"/mcp?token={news_token}").json()["result"]["tools"]) == 5
    assert post(Authorization="Bearer wrong").status_code == 401
    assert post(Origin="https://elsewhere.example").status_code == 403
    assert post(Host="elsewhere.example").status_code == 403
    assert server.get("/mcp").status_code == 405
    assert server.post("/mcp", content=iter([b" " * 2**20] * 5)).status_code == 413


def test_without_the_extra_the_server_runs_and_says_what_to_install(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['mcp'] = None")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    advice = 'pip install "vindex-video[mcp]"'
    assert advice in programs.vindex("mcp", status=1, env=os.environ | {"PYTHONPATH": path}).stderr
    with serving(tmp_path / "index", PYTHONPATH=path) as client:
        assert client.get("/api/assets").json() == []
        refusal = client.post("/mcp", content=json.dumps(LIST_TOOLS))
        assert refusal.status_code == 503
        assert advice in refusal.json()["error"]
