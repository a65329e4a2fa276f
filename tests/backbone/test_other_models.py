"""A tiny untrained open_clip model of another shape. It shows that nothing assumes CLIP's."""

import pytest

import vindex
from vindex.backbone import stills
from vindex.backbone.accelerated import AcceleratedTower
from vindex.backbone.runtime import Backbone
from vindex.compiled import ModelFolder


def test_another_backbone_indexes_and_is_never_mixed_with_the_first(
    tmp_path, studio, untrained_model
):
    name = f"local-dir:{untrained_model}"
    with vindex.Library(tmp_path / "index", models=untrained_model / "compiled") as library:
        asset = library.add(studio["long_gop.mp4"], model=name)
        assert library.search("a cat " * 20, min_score=0)
        [hit] = library.search(image=library.thumbnail(asset.asset_id, 5), k=1, min_score=0)
        assert hit.start < 5 < hit.end
        with pytest.raises(vindex.VindexError, match="was built with local-dir"):
            library.add(studio["vp9.webm"], model="ViT-B-32-quickgelu")
        assert library.add(studio["vp9.webm"]).state == "indexed"
        assert library.check() == []


@pytest.mark.cuda
def test_half_precision_on_a_gpu_gives_the_cpus_vectors(untrained_model):
    backbone = Backbone(f"local-dir:{untrained_model}", ModelFolder(untrained_model / "compiled"))
    views = stills.views(*backbone.size, crops=2)
    on_cpu, on_gpu = (
        AcceleratedTower(backbone, device).embed(views) for device in ("cpu", "cuda:0")
    )
    assert (on_cpu * on_gpu).sum(axis=1).min() > 0.999
