"""What the GPU indexer adds. Without a GPU, the same code runs on the CPU or must fall back."""

import numpy as np
import pytest

import vindex
from vindex.backbone import devices
from vindex.backbone.stills import FOLDER
from vindex.media.on_device import shrink
from vindex.media.picture import Painter
from vindex.media.source import Source


@pytest.fixture
def full_hd(studio, tmp_path):
    making = f"-loop 1 -i {FOLDER / 'coffee.jpg'} -t 0.2 -vf scale=1920:1080:out_color_matrix=bt709"
    return str(
        studio.ffmpeg(
            f"{making} -pix_fmt yuv420p -colorspace bt709 -preset ultrafast", tmp_path / "hd.mp4"
        )
    )


def first_frame(path, gpu=None):
    with Source(path, gpu) as source:
        return next(source.container.decode(source.stream))


def difference(one, other):
    return np.abs(
        Painter().views(one, 224, 224).astype(int) - Painter().views(other, 224, 224)
    ).mean()


@pytest.mark.parametrize("layout", ["nv12", "p010le"])
def test_shrinking_keeps_the_picture_and_its_colours(full_hd, layout):
    frame = first_frame(full_hd)
    small = shrink(frame.reformat(format=layout))
    assert (small.width, small.height) == (960, 540)
    assert difference(small, frame) < 2.5


@pytest.mark.cuda
def test_nvdec_gives_the_cpus_picture(full_hd):
    frame = first_frame(full_hd, gpu=0)
    assert frame.format.name == "cuda"
    assert difference(frame, first_frame(full_hd)) < 2.5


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


def test_when_nvdec_fails_the_cpu_decodes_and_the_user_is_told_once(library, root, monkeypatch):
    on_cpu = devices.lanes
    monkeypatch.setattr(devices, "resolve", lambda _: ["cuda:99"])
    monkeypatch.setattr(devices, "lanes", lambda backbone, _, cores: on_cpu(backbone, [], cores))
    report = library.build(root)
    assert (report.indexed, report.failed, ["NVDEC" in one.reason for one in report.warnings]) == (
        2,
        [],
        [True],
    )
    assert library.search("a cat")
