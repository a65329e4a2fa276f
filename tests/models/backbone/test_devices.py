"""Choosing a device. Without a GPU here, the driver and the failing tower are stand-ins."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from vindex import VindexError
from vindex.models.backbone import accelerated, devices


@pytest.fixture
def card(monkeypatch):
    def count(pointer):
        pointer._obj.value = 1
        return 0

    driver = SimpleNamespace(cuInit=lambda _: 0, cuDeviceGetCount=count)
    monkeypatch.setattr(devices, "_driver", lambda: driver)
    monkeypatch.setattr(devices, "_told", set())
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


@pytest.fixture
def black(backbone):
    return np.zeros((1, *backbone.size[::-1], 3), np.uint8)


def test_a_mac_uses_its_cpu_unless_told_otherwise(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(devices, "_driver", lambda: None)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert (devices.resolve(None), devices.resolve("mps")) == ([], ["mps"])


def test_a_tower_holds_nothing_in_float64_which_mps_lacks(backbone):
    tower = accelerated.AcceleratedTower(backbone, "cpu").tower
    graph = tower.inlined_graph
    constants = [
        node.t("value")
        for node in graph.findAllNodes("prim::Constant")
        if node.output().type().kind() == "TensorType"
    ]
    kinds = {tensor.dtype for tensor in (*constants, *tower.parameters(), *tower.buffers())}
    assert torch.float16 in kinds
    assert torch.float64 not in kinds


@pytest.mark.parametrize(("cuda", "advice"), [(None, "install torch=="), ("13.0", "driver")])
def test_a_card_that_torch_cannot_use_is_named_once(backbone, card, monkeypatch, cuda, advice):
    monkeypatch.setattr(torch.version, "cuda", cuda)
    warnings = []
    for _ in range(2):
        lanes, chosen = devices.start(backbone, None, 3, warnings.append)
    assert (len(lanes), chosen, [advice in warning for warning in warnings]) == (3, [], [True])
    with pytest.raises(VindexError, match=advice):
        devices.start(backbone, "cuda", 3, warnings.append)


@pytest.mark.parametrize("good_batches", [0, 1])
def test_the_cpu_takes_over_only_from_a_device_that_vindex_chose(
    backbone, card, black, monkeypatch, good_batches
):
    def failing(backbone, device):
        results = [None] * good_batches

        def embed(views):
            if not results:
                raise VindexError("no kernel image is available")
            return results.pop()

        return SimpleNamespace(embed=embed)

    monkeypatch.setattr(devices, "resolve", lambda _: ["cuda:0"])
    monkeypatch.setattr(accelerated, "AcceleratedTower", failing)
    warnings = []
    lanes, _ = devices.start(backbone, None, 2, warnings.append)
    for lane in lanes:
        assert np.array_equal(lane.embed(black), backbone.embed_views(black))
    assert len(warnings) == 1
    [lane, _], _ = devices.start(backbone, "cuda", 2, warnings.append)
    with pytest.raises(VindexError, match="kernel"):
        [lane.embed(black) for _ in range(2)]
