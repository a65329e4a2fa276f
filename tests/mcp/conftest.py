"""One index and one server for all the tests, and the SDK's client."""

import base64
import contextlib
import io
import json
import shutil

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from PIL import Image

import vindex
from tests.server.conftest import serving
from tests.support import quick

MAIN = "the main token of this server"
SECRET = "zanzibar"  # in the forbidden assets' ids, paths, metadata and speech, and nowhere else
LINES = ["Good morning.", 'He said "lift-off" – 発射', "The quarterly results."]  # noqa: RUF001


class Assistant:
    """The SDK's client, without `await`."""

    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def result(self, tool, /, **arguments):
        return self._portal.call(self._client.call_tool, tool, arguments)

    def __call__(self, tool, /, **arguments):
        """The answer's JSON, with its picture under "picture"."""
        result = self.result(tool, **arguments)
        text, *pictures = result.content
        assert not result.is_error, text.text
        files = (io.BytesIO(base64.b64decode(picture.data)) for picture in pictures)
        return json.loads(text.text) | {"picture": next(map(Image.open, files), None)}

    def refusal(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error
        return result.content[0].text


@pytest.fixture(scope="package")
def connect():
    @contextlib.contextmanager
    def connect(transport, **options):
        with portal.wrap_async_context_manager(Client(transport, **options)) as client:
            yield Assistant(portal, client)

    with start_blocking_portal() as portal:
        yield connect


@pytest.fixture(scope="package")
def top(tmp_path_factory, studio, shots):
    """The news team has a film, and a video whose file is gone. Another team has two videos."""
    top = tmp_path_factory.mktemp("mcp")
    news, hidden = top / "footage" / "news", top / "footage" / SECRET
    for folder in (news, hidden):
        folder.mkdir(parents=True)
    cues = [f"{n}\n00:00:0{3 * n},000 --> 00:00:0{3 * n},900\n{LINES[n - 1]}\n" for n in (1, 2, 3)]
    (news / "film.srt").write_text("\n".join(cues), encoding="utf-8")
    (hidden / "copy.srt").write_text(f"1\n00:00:00,000 --> 00:00:01,000\nresults in {SECRET}\n")
    items = [
        ("film", studio.folder / "film.mp4", news / "film.mp4", {"team": "news"}),
        ("gone", shots["galaxies"], news / "gone.mp4", {"team": "news", "log": "long " * 1000}),
        (f"{SECRET}/copy", studio.folder / "film.mp4", hidden / "copy.mp4", {"team": SECRET}),
        (f"{SECRET}/other", shots["cat"], hidden / "other.mp4", {"team": SECRET}),
    ]
    with vindex.Library(top / "index") as library:
        quick.with_small_model(library).add_many(
            {"asset_id": name, "path": shutil.copy(source, path), "metadata": metadata}
            for name, source, path, metadata in items
        )
        library.collections.add(library.collections.create(SECRET), [(f"{SECRET}/other", 0, 1)])
    (news / "gone.mp4").unlink()
    return top


@pytest.fixture(scope="package")
def server(top):
    with serving(top / "index", "--token", MAIN, "--export-dir", top / "exports") as client:
        client.headers["Authorization"] = f"Bearer {MAIN}"
        yield client


@pytest.fixture(scope="package")
def connect_by_token(server, connect):
    def connect_by_token(token, **options):
        headers = {"Authorization": f"Bearer {token}"}
        http = httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False)
        return connect(streamable_http_client(f"{server.base_url}mcp", http_client=http), **options)

    return connect_by_token


@pytest.fixture(scope="package")
def assistant(connect_by_token):
    """It has the main token."""
    with connect_by_token(MAIN) as assistant:
        yield assistant
