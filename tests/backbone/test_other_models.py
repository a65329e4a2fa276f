"""A tiny untrained open_clip model of another shape. It shows that nothing assumes CLIP's."""

import json

import open_clip
import pytest
import safetensors.torch
import torch

import vindex

CONFIG = {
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


def test_another_backbone_indexes_and_is_never_mixed_with_the_first(tmp_path, studio):
    name = f"local-dir:{tmp_path}"
    (tmp_path / "open_clip_config.json").write_text(json.dumps({"model_cfg": CONFIG}))
    torch.manual_seed(0)
    weights = open_clip.create_model(name, load_weights=False).state_dict()
    safetensors.torch.save_file(weights, tmp_path / "open_clip_model.safetensors")
    with vindex.Library(tmp_path / "index", models=tmp_path / "models") as library:
        asset = library.add(studio["long_gop.mp4"], model=name)
        assert library.search("a cat " * 20, min_score=0)
        [hit] = library.search(image=library.thumbnail(asset.asset_id, 5), k=1, min_score=0)
        assert hit.start < 5 < hit.end
        with pytest.raises(vindex.VindexError, match="was built with local-dir"):
            library.add(studio["vp9.webm"], model="ViT-B-32-quickgelu")
        assert library.add(studio["vp9.webm"]).state == "indexed"
        assert library.check() == []
