import numpy as np
import open_clip
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from vindex.models.backbone import DEFAULT_MODEL, accelerated, stills
from vindex.models.backbone.merging import merged
from vindex.models.backbone.runtime import Backbone
from vindex.models.compiled import ModelFolder


@given(st.integers(0, 999), st.integers(2, 30), st.data())
def test_joined_tokens_keep_the_sum_of_their_patches(seed, count, data):
    kept = data.draw(st.integers(1, count - 1))
    chance = torch.Generator().manual_seed(seed)
    tokens = torch.randint(0, 3, (2, count, 3), generator=chance).float()  # Many are the same.
    sizes = torch.randint(1, 5, (2, count), generator=chance).float()
    means, totals = merged(tokens, sizes, count, kept)
    assert totals.shape == (2, kept) and totals.min() >= 1
    torch.testing.assert_close(totals[:, None] @ means, sizes[:, None] @ tokens)


def test_only_tokens_that_are_alike_are_joined():
    tokens = torch.tensor([[[0.0], [100], [1], [50], [101], [2]]])
    means, sizes = merged(tokens, torch.ones(1, 6), 6, 3)
    order = means[0, :, 0].argsort()
    assert means[0, order, 0].tolist() == pytest.approx([1, 50, 100.5])
    assert sizes[0, order].tolist() == [3, 1, 2]


@pytest.fixture(scope="module")
def siglip():
    return Backbone(DEFAULT_MODEL, ModelFolder.default())


def test_the_default_tower_is_on_integers_and_close_to_open_clips(siglip):
    views = stills.views(224, 224, crops=4)[3::4]
    tower = open_clip.create_model(DEFAULT_MODEL, "webli").visual.eval()
    with torch.no_grad():
        expected = tower(torch.from_numpy(views).permute(0, 3, 1, 2) / 127.5 - 1)
    vectors = siglip.embed_views(views)
    cosines = np.vecdot(vectors, torch.nn.functional.normalize(expected).numpy())
    assert cosines.mean() > 0.97 and cosines.min() > 0.95
    assert b"MatMulIntegerToFloat" in (siglip.folder / "image.onnx").read_bytes()
    assert np.vecdot(siglip.embed_pictures(views), vectors).min() > 0.9999  # whatever its batch


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_its_trace_in_half_precision_agrees(siglip, device, monkeypatch):
    monkeypatch.setattr(accelerated, "GPU_BATCH", 3)
    views = stills.views(224, 224, crops=1)[:3]
    traced = accelerated.AcceleratedTower(siglip, device).embed(views)
    assert np.vecdot(traced, siglip.embed_views(views)).min() > 0.96
