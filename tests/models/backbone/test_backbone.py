"""The compiled towers against open_clip itself."""

import numpy as np
import open_clip
import pytest
import torch

from vindex import VindexError
from vindex.models import hub
from vindex.models.backbone import CLIP_MODEL, DEFAULT_MODEL, DEFAULT_SPEECH_MODEL, devices, stills
from vindex.models.backbone.accelerated import AcceleratedTower

TEXTS = [
    "a cat",
    "  A Man's   dog, 42 times!? ",
    "caf\u00e9 \u201cquoted\u201d \u65c5\u884c \U0001f389",
]


@pytest.fixture(scope="module")
def original():
    return open_clip.create_model(CLIP_MODEL, "openai").eval().requires_grad_(False)


@pytest.fixture(scope="module")
def views():
    return stills.views(224, 224, crops=4)[3::4]  # none of those that the quantizer saw


@pytest.fixture(scope="module")
def expected(original, views):
    scaled = (views / 255 - open_clip.OPENAI_DATASET_MEAN) / open_clip.OPENAI_DATASET_STD
    return original.encode_image(
        torch.from_numpy(scaled).float().permute(0, 3, 1, 2), normalize=True
    ).numpy()


def test_sentences_get_open_clips_vectors(backbone, original):
    vectors = original.encode_text(open_clip.get_tokenizer(CLIP_MODEL)(TEXTS), normalize=True)
    assert np.allclose(backbone.embed_texts(TEXTS), vectors, atol=1e-4)


def test_the_end_of_a_text_longer_than_the_context_still_counts(backbone):
    opening = "there is something that somebody would very much like to see " * 9
    cat, rocket, plain = backbone.embed_texts([opening + "a cat", opening + "a rocket", "a cat"])
    assert cat @ plain > rocket @ plain + 0.01


def test_eight_bit_frames_stay_close_to_open_clips(backbone, views, expected):
    assert (backbone.embed_views(views) * expected).sum(axis=1).min() > 0.98


def test_a_frames_vector_does_not_depend_on_its_batch(backbone, views):
    assert np.array_equal(backbone.embed_views(views)[2], backbone.embed_views(views[2:3])[0])


def test_the_torch_tower_matches_and_halves_its_batch_when_memory_runs_out(
    backbone, views, expected
):
    def cramped(pixels):
        if len(pixels) > 2:
            raise RuntimeError("CUDA out of memory.")
        return roomy(pixels)

    tower = AcceleratedTower(backbone, "cpu")
    roomy, tower.tower = tower.tower, cramped
    assert (tower.embed(views) * expected).sum(axis=1).min() > 0.999


def test_the_default_models_are_pinned():
    repositories = [
        open_clip.get_pretrained_cfg(DEFAULT_MODEL, "webli")["hf_hub"].rstrip("/"),
        open_clip.get_model_config(DEFAULT_MODEL)["text_cfg"]["hf_tokenizer_name"],
        open_clip.get_pretrained_cfg(CLIP_MODEL, "openai")["hf_hub"].rstrip("/"),
        DEFAULT_SPEECH_MODEL,
    ]
    assert set(repositories) == set(hub.PINS)


@pytest.mark.parametrize("name", ["tpu", "cuda:99"])
def test_a_device_that_is_not_here_is_refused_with_the_choices(name):
    with pytest.raises(VindexError, match="cpu"):
        devices.resolve(name)
