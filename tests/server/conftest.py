import contextlib
import os
import re
import shutil
import subprocess

import httpx
import pytest

import vindex
from tests.support.programs import VINDEX

HOSTILE = "<img src=x onerror=document.title='owned'>"


@contextlib.contextmanager
def serving(index, *options, **environment):
    with subprocess.Popen(
        [*VINDEX, "serve", "--index", index, "--port", "0", *options],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
    ) as server:
        try:
            address = re.search(r"http://\S+", server.stderr.readline())[0]
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
                client.server = server
                yield client
        finally:
            server.terminate()
        client.log = server.stderr.read()
        assert "Traceback" not in client.log


@pytest.fixture(scope="session")
def serve():
    return serving


@pytest.fixture(scope="package")
def site(tmp_path_factory, studio, shots):
    """A server with a film that browsers play, one that they do not, and a broken file."""
    folder = tmp_path_factory.mktemp("site")
    root = folder / "footage"
    root.mkdir()
    (root / "film.srt").write_text("1\n00:00:08,000 --> 00:00:09,000\n&lt;b&gt;quarterly results\n")
    (root / "broken.mp4").touch()
    with vindex.Library(folder / "index") as library:
        library.add(
            shutil.copy(studio["vp9.webm"], root / "film.webm"),
            asset_id="films/1",
            metadata={"project": "spring"},
        )
        library.add(shutil.copy(studio["dnxhr.mxf"], root), asset_id="master")
        library.add(
            shutil.copy(shots["galaxies"], root / f"{HOSTILE}.mp4"),
            asset_id=HOSTILE,
            metadata={HOSTILE: HOSTILE},
        )
        library.build(root)
    with serving(folder / "index", "--root", root) as client:
        client.root, client.index, client.hostile = root, folder / "index", HOSTILE
        yield client
