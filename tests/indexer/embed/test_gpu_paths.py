"""What the GPU indexer adds. Without a GPU, the same code runs on the CPU or must fall back."""

import numpy as np
import pytest
import torch

import vindex
from tests.support.forms import FORMS
from tests.support.sampled import sampled
from vindex.media import STILLS
from vindex.media.container.source import Source
from vindex.media.decode.convert import PictureConverter
from vindex.media.decode.nvdec import shrink
from vindex.models.backbone import devices, stills
from vindex.models.backbone.accelerated import AcceleratedTower
from vindex.models.backbone.runtime import Backbone
from vindex.models.compiled import ModelFolder


@pytest.fixture
def ultra_hd(studio, tmp_path):
    making = f"-loop 1 -i {STILLS / 'coffee.jpg'} -t 0.2 -vf scale=3840:2160:out_color_matrix=bt709"
    encoding = "-pix_fmt yuv420p -colorspace bt709 -preset ultrafast"
    return str(studio.ffmpeg(f"{making} {encoding}", tmp_path / "uhd.mp4"))


def first_frame(path, gpu=None):
    with Source(path, gpu) as source:
        return next(source.container.decode(source.stream))


def difference(first, other):
    views = (PictureConverter().views(frame, 224, 224).astype(int) for frame in (first, other))
    return np.abs(np.subtract(*views)).mean()


@pytest.mark.parametrize("layout", ["nv12", "p010le"])
def test_shrinking_keeps_the_picture_and_its_colours(ultra_hd, layout):
    frame = first_frame(ultra_hd)
    small = shrink(frame.reformat(format=layout))
    assert (small.width, small.height) == (960, 540)
    assert difference(small, frame) < 2.5


@pytest.mark.cuda
def test_nvdec_gives_the_cpus_picture(ultra_hd):
    frame = first_frame(ultra_hd, gpu=0)
    assert frame.format.name == "cuda"
    assert difference(frame, first_frame(ultra_hd)) < 2.5


@pytest.mark.cuda
@pytest.mark.parametrize("name", FORMS)
def test_nvdec_samples_every_form_as_the_cpu_does(studio, name):
    on_cpu, on_gpu = (sampled(studio[name], gpu=gpu) for gpu in (None, 0))
    assert (on_gpu.damaged, on_gpu.cuts) == ([], on_cpu.cuts)
    assert np.abs(np.subtract(on_cpu.pictures, on_gpu.pictures)).mean(axis=(1, 2, 3, 4)).max() < 4


@pytest.mark.cuda
def test_an_index_built_on_a_gpu_has_the_cpus_times_and_vectors(studio, untrained_model, tmp_path):
    curves = []
    for device in ("cpu", "cuda"):
        with vindex.Library(tmp_path / device, models=untrained_model / "compiled") as library:
            report = library.build(
                studio["long_gop.mp4"], model=f"local-dir:{untrained_model}", device=device
            )
            assert (report.indexed, report.warnings) == (1, [])
            curves.append(np.array(library.relevance(studio["long_gop.mp4"], "a cat")))
    assert np.array_equal(curves[0][:, 0], curves[1][:, 0])
    assert np.corrcoef(curves[0][:, 1], curves[1][:, 1])[0, 1] > 0.95


@pytest.mark.cuda
def test_a_gpu_that_is_short_of_memory_takes_smaller_batches(untrained_model):
    backbone = Backbone(f"local-dir:{untrained_model}", ModelFolder(untrained_model / "compiled"))
    tower = AcceleratedTower(backbone, "cuda:0")
    views = stills.views(*backbone.size, crops=2)
    expected = tower.embed(views)
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + (4 << 20)
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        vectors = tower.embed(views)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > 0
    assert (vectors * expected).sum(axis=1).min() > 0.999


def test_when_nvdec_fails_the_cpu_decodes_and_the_user_is_told_once(library, root, monkeypatch):
    monkeypatch.setattr(devices, "nvdec_sessions", lambda *_: [99, 99])
    report = library.build(root)
    assert (report.indexed, report.failed) == (2, [])
    assert ["NVDEC" in warning.reason for warning in report.warnings] == [True]
    assert library.search("a cat")


def test_a_device_that_is_not_here_stops_the_build_and_fails_no_file(library, root):
    with pytest.raises(vindex.VindexError, match="no cuda:99 device"):
        library.build(root, device="cuda:99")
    assert library.build(root).indexed == 2
