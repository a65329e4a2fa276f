"""Pinned models, against a stand-in for the hub whose main branch can move."""

import hashlib

import huggingface_hub
import pytest

from vindex import VindexError
from vindex.models import hub

pytestmark = pytest.mark.quick


@pytest.fixture
def revisions(tmp_path, monkeypatch):
    """The weights that the hub serves at each revision. None is the main branch."""
    served = {}

    def snapshot_download(repository, revision, **_):
        if revision not in served:
            raise OSError("404 Not Found")
        folder = tmp_path / "model/snapshots" / str(revision)
        folder.mkdir(parents=True)
        (folder / "weights").write_bytes(served[revision])
        return str(folder)

    pin = hub.Pin("abc", {"weights": hashlib.sha256(b"pinned").hexdigest(), "not asked for": ""})
    monkeypatch.setitem(hub.PINS, "a/model", pin)
    monkeypatch.setattr(hub, "stay_offline_if_unreachable", lambda: None)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot_download)
    return served


@pytest.mark.parametrize("served", [{"abc": b"pinned", None: b"newer"}, {None: b"pinned"}])
def test_the_pinned_files_come_by_revision_or_from_a_mirrors_main_branch(revisions, served):
    revisions.update(served)
    assert (hub.download("a/model", "weights") / "weights").read_bytes() == b"pinned"


@pytest.mark.parametrize("served", [{"abc": b"altered"}, {None: b"newer"}])
def test_other_files_are_refused(revisions, served):
    revisions.update(served)
    with pytest.raises(VindexError, match="not the file of a/model that vindex expects"):
        hub.download("a/model", "weight*")
