"""A tiny untrained open_clip model of another shape. It shows that nothing assumes CLIP's."""

import json

import numpy as np
import open_clip
import pytest
import safetensors.torch
import torch
import transformers
from tokenizers import AddedToken, Tokenizer, models, pre_tokenizers

import vindex
from vindex.models.backbone import devices, stills
from vindex.models.backbone.accelerated import AcceleratedTower
from vindex.models.backbone.runtime import Backbone
from vindex.models.backbone.tokenizer import portable_tokenizer
from vindex.models.compiled import ModelFolder


def test_another_backbone_indexes_and_is_never_mixed_with_the_first(
    tmp_path, studio, untrained_model
):
    name = f"local-dir:{untrained_model}"
    with vindex.Library(tmp_path / "index") as library:
        asset = library.add(studio["long_gop.mp4"], model=name)
        assert library.search("a cat " * 20, min_score=0)
        [hit] = library.search(image=library.thumbnail(asset.asset_id, 5), k=1, min_score=0)
        assert hit.start < 5 < hit.end
        with pytest.raises(vindex.VindexError, match="was built with local-dir"):
            library.add(studio["vp9.webm"], model="ViT-B-32-quickgelu")
        assert library.add(studio["vp9.webm"]).state == "indexed"
        assert library.check() == []
        library.topics()
    assert any(ModelFolder.default().path.glob("labels-*"))  # made on first use


@pytest.mark.skipif(devices.best_guess() != "cpu", reason="there is a GPU")
def test_a_tower_is_traced_only_when_a_gpu_asks_for_it(untrained_model):
    backbone = Backbone(f"local-dir:{untrained_model}", ModelFolder.default())
    assert not list(backbone.folder.glob("*.torchscript"))
    views = stills.views(*backbone.size, crops=1)
    traced = AcceleratedTower(backbone, "cpu").embed(views)
    assert np.vecdot(traced, backbone.embed_views(views)).min() > 0.98


@pytest.mark.cuda
def test_half_precision_on_a_gpu_gives_the_cpus_vectors(untrained_model):
    backbone = Backbone(f"local-dir:{untrained_model}", ModelFolder.default())
    views = stills.views(*backbone.size, crops=2)
    on_cpu, on_gpu = (
        AcceleratedTower(backbone, device).embed(views) for device in ("cpu", "cuda:0")
    )
    assert (on_cpu * on_gpu).sum(axis=1).min() > 0.999


def test_a_hosted_tokenizer_cleans_text_but_not_its_special_tokens(tmp_path):
    words = {"</s>": 1, "a": 2, "cat": 3, "sits": 4, "?": 5}
    hosted = Tokenizer(models.WordLevel(words, unk_token="?"))
    hosted.pre_tokenizer = pre_tokenizers.Whitespace()
    hosted.add_tokens([AddedToken("</s>", normalized=True)])
    hosted.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "tokenizer_config.json").write_text('{"pad_token": "</s>"}')
    config = {"hf_tokenizer_name": "any", "tokenizer_kwargs": {"clean": "canonicalize"}}
    tokenizer, padding = portable_tokenizer(f"local-dir:{tmp_path}", config)
    assert (Tokenizer.from_str(tokenizer.to_str()).encode("A cat,  sits!").ids, padding) == (
        [2, 3, 4],
        1,
    )


@pytest.mark.parametrize("family", ["coca_ViT-B-32", "ViT-L-14-CLIPA"])
def test_a_family_with_its_own_ways_gives_open_clips_vectors(tmp_path, family):
    config, name = open_clip.get_model_config(family), f"local-dir:{tmp_path}"
    config["embed_dim"] = 64
    for part in {"text_cfg", "multimodal_cfg"} & config.keys():
        config[part] |= {"layers": 1, "width": 64, "heads": 2}
    config["vision_cfg"] |= {"layers": 1, "width": 64, "image_size": 64, "patch_size": 16}
    (tmp_path / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "cat", "&", "dog"]
    vocabulary = {word: number for number, word in enumerate(words)}
    transformers.BertTokenizer(vocabulary).save_pretrained(tmp_path)
    model = open_clip.create_model(name, load_weights=False).eval().requires_grad_(False)
    safetensors.torch.save_file(model.state_dict(), tmp_path / "open_clip_model.safetensors")

    backbone = Backbone(name, ModelFolder(tmp_path))
    texts = ["A cat", "a cat &amp; a dog"]
    expected = model.encode_text(open_clip.get_tokenizer(name)(texts), normalize=True)
    assert np.vecdot(backbone.embed_texts(texts), expected.numpy()).min() > 0.997
    views, known = stills.views(*backbone.size, crops=1), backbone.manifest
    pixels = torch.tensor((views / 255 - known.mean) / known.std).float().permute(0, 3, 1, 2)
    expected = model.encode_image(pixels, normalize=True).numpy()
    assert np.vecdot(backbone.embed_views(views), expected).min() > 0.98


def test_a_tokenizer_that_cannot_be_rebuilt_is_refused():
    with pytest.raises(vindex.VindexError, match="sets tokenizer_mode"):
        portable_tokenizer("any", {"hf_tokenizer_name": "any", "tokenizer_mode": "clips"})
