import json
import shutil

import numpy as np
import open_clip
import pytest
import safetensors.torch
import torch
from hypothesis import HealthCheck, settings

import vindex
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
torch.set_num_threads(1)  # Tests run side by side, where spare threads only spin.

SMALL_CLIP = {
    "embed_dim": 40,
    "custom_text": True,
    "vision_cfg": {
        "image_size": 96,
        "layers": 1,
        "width": 64,
        "patch_size": 16,
        "pool_type": "avg",
    },
    "text_cfg": {
        "context_length": 16,
        "width": 32,
        "heads": 2,
        "layers": 1,
        "no_causal_mask": True,
        "pool_type": "last",
    },
}


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("there is no CUDA device")


@pytest.fixture(autouse=True)
def never_the_users_own_index(tmp_path, monkeypatch):
    monkeypatch.setenv("VINDEX_INDEX", str(tmp_path / "default-index"))


@pytest.fixture(scope="session")
def backbone():
    return Backbone(CLIP_MODEL, ModelFolder.default())


@pytest.fixture(scope="session")
def untrained_model(tmp_path_factory):
    """An open_clip model's folder. It is of another shape than CLIP, and needs no download."""
    folder = tmp_path_factory.mktemp("model")
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": SMALL_CLIP}))
    torch.manual_seed(0)
    weights = open_clip.create_model(f"local-dir:{folder}", load_weights=False).state_dict()
    safetensors.torch.save_file(weights, folder / "open_clip_model.safetensors")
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
