"""A tiny open_clip model with random weights. It is not shaped like CLIP, and needs no download."""

import json

import open_clip
import safetensors.torch
import torch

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


def write_model(folder):
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": SMALL_CLIP}))
    torch.manual_seed(0)
    weights = open_clip.create_model(f"local-dir:{folder}", load_weights=False).state_dict()
    safetensors.torch.save_file(weights, folder / "open_clip_model.safetensors")
    return folder
