"""Fixtures for every test. Importing torch takes seconds, so only tests that need it do."""

import contextlib
import os
import shutil
import sys
from unittest import mock

import filelock
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import vindex
from tests.support import sharing
from tests.support.features import Footage
from tests.support.forms import Studio
from vindex.media import STILLS
from vindex.media.demo import write_film
from vindex.models.backbone import CLIP_MODEL, stills
from vindex.models.backbone.runtime import Backbone
from vindex.models.compiled import ModelFolder

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: needs no model or browser; see scripts/test --quick")


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is no CUDA device")
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)  # Tests run side by side, where spare threads only spin.


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory):
    """A temporary folder that all of a run's processes share."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session", autouse=True)
def models_of_this_run(run_folder):
    """Links to the user's compiled models. What tests compile stays out of the user's cache."""
    (folder := run_folder / "models").mkdir(exist_ok=True)
    for model in ModelFolder.default().path.absolute().glob("[!.]*/"):
        with contextlib.suppress(OSError):  # Another process was first, or Windows forbids links.
            (folder / model.name).symlink_to(model)
    with mock.patch.dict(os.environ, VINDEX_MODELS=str(folder)), sharing.between_libraries():
        yield


@pytest.fixture(autouse=True)
def never_the_users_own_index(tmp_path, monkeypatch):
    monkeypatch.setenv("VINDEX_INDEX", str(tmp_path / "default-index"))


@pytest.fixture(autouse=True)
def no_models_in_quick_tests(request, monkeypatch):
    if request.node.get_closest_marker("quick"):
        assert not {"backbone", "browser", "site"} & set(request.fixturenames), "it is not quick"
        monkeypatch.setenv("VINDEX_MODELS", os.path.join(__file__, "quick-tests-load-no-model"))


@pytest.fixture(scope="session")
def backbone():
    return Backbone(CLIP_MODEL, ModelFolder.default())


@pytest.fixture(scope="session")
def untrained_model(run_folder):
    """It has one path in all of a run's processes, so that it is compiled only once."""
    with filelock.FileLock(run_folder / "untrained.lock"):
        if not (folder := run_folder / "untrained").exists():
            from tests.support import untrained

            folder.mkdir()
            untrained.write_model(folder)
    return folder


@pytest.fixture(scope="session")
def looks(backbone):
    views = stills.views(*backbone.size, crops=5)
    names = [path.stem for path in sorted(STILLS.glob("*.jpg"))]
    return dict(zip(names, np.split(backbone.embed_views(views), len(names)), strict=True))


@pytest.fixture
def footage(looks, tmp_path):
    return Footage(looks, tmp_path / "features")


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    return Studio(tmp_path_factory.mktemp("studio"))


@pytest.fixture(scope="session")
def shots(tmp_path_factory):
    """A two-second video of each photograph."""
    folder = tmp_path_factory.mktemp("shots")
    for still in STILLS.glob("*.jpg"):
        write_film(folder / f"{still.stem}.mp4", [(still.stem, 2)])
    return {path.stem: path for path in folder.iterdir()}


@pytest.fixture
def root(tmp_path, shots):
    """A library of a cat and a rocket."""
    folder = tmp_path / "footage"
    (folder / "space").mkdir(parents=True)
    shutil.copy(shots["cat"], folder)
    shutil.copy(shots["rocket"], folder / "space")
    return folder


@pytest.fixture
def library(tmp_path):
    with vindex.Library(tmp_path / "index", wait=30) as opened:
        yield opened
