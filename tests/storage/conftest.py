import json
import os
import tempfile

import pytest

from tests.indexer.reconcile.conftest import library  # noqa: F401
from tests.support import buckets, quick
from vindex.storage import types, web


@pytest.fixture(scope="session")
def store():
    pytest.importorskip("moto")
    with buckets.running_store() as running:
        yield running


@pytest.fixture(scope="package")
def sftp_server(tmp_path_factory):
    pytest.importorskip("sshfs")
    import fsspec

    from tests.storage.sftp_server import running_server

    with (
        running_server(tmp_path_factory.mktemp("sftp")) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setitem(fsspec.config.conf, "sftp", server.settings)
        patch.setenv("FSSPEC_SFTP", json.dumps(server.settings))  # for decoding processes
        yield server


@pytest.fixture(scope="package")
def environment(store):
    """For the whole package, since decoding processes outlive a test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in store.environment.items():
            patch.setenv(name, value)
        yield


@pytest.fixture
def bucket(store, environment):
    yield store.new_bucket()
    web.signed.clear()
    web.targets.clear()


@pytest.fixture
def no_pauses(monkeypatch):
    """A request that the store refuses is not repeated after a pause."""
    monkeypatch.setenv("AWS_TEST_NO_PAUSES", "1")  # Any change to these makes a new client.
    monkeypatch.setattr(types, "ATTEMPTS", 1)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where downloads go."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    return quick.Clips(tmp_path_factory.mktemp("clips"))


@pytest.fixture(scope="module")
def quick_builds(environment):
    with quick.one_extractor():
        yield
