import dataclasses

import pytest
import torch

from vindex.eatr.config import ModelConfig
from vindex.eatr.model import EaTR, Sentence, Video
from vindex.training import recipe

SMALL = ModelConfig(6, 5, width=16, heads=2, feedforward=16, depth=2, slots=3)
SWITCHES = [
    *({"fusion": kind} for kind in ("attention", "add", "concat", "none")),
    *({"event_reasoning": kind} for kind in ("cross_attention", "none")),
    {"scalar_gate": False},
    {"iterations": 1},
    {"depth": 1},
]


def answer(config, padding=0):
    torch.manual_seed(0)
    frames = torch.randn(1, 12, 6)[:, : 7 + padding]
    words = torch.randn(1, 9, 5)[:, : 4 + padding]
    frame, word = torch.arange(7 + padding)[None], torch.arange(4 + padding)[None]
    return EaTR(config).eval()(
        Video(frames, (frame + 0.5) / 7, frame < 7), Sentence(words, word < 4)
    )


def test_the_qvhighlights_model_has_about_nine_million_parameters():
    model = EaTR(recipe.read("qvhighlights").model)
    assert sum(parameter.numel() for parameter in model.parameters()) == pytest.approx(
        9.0e6, rel=0.03
    )


@pytest.mark.parametrize("switch", [{}, *SWITCHES], ids=str)
def test_padding_changes_nothing(switch):
    config = dataclasses.replace(SMALL, **switch)
    plain, padded = answer(config), answer(config, padding=5)
    assert torch.allclose(plain.spans, padded.spans, atol=1e-5)
    assert torch.allclose(plain.saliency, padded.saliency[:, :7], atol=1e-5)


@pytest.mark.parametrize("switch", SWITCHES, ids=str)
def test_each_ablation_changes_the_answer(switch):
    assert not torch.allclose(
        answer(SMALL).confidence[-1], answer(dataclasses.replace(SMALL, **switch)).confidence[-1]
    )
