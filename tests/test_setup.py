"""Which builds scripts/setup asks for. pip is a stand-in that records its arguments."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
import xxhash

pytestmark = [
    pytest.mark.quick,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux has two kinds of install"),
]
CHECKOUT = Path(__file__).parents[1]


@pytest.fixture
def setup(tmp_path):
    """Runs the script in a copy of the checkout, and returns what it asked pip to install."""
    shutil.copytree(CHECKOUT / "scripts", tmp_path / "scripts")
    shutil.copy(CHECKOUT / "pyproject.toml", tmp_path)
    venv.create(tmp_path / ".venv", symlinks=True)
    [packages] = tmp_path.glob(".venv/lib/*/site-packages")
    (packages / "pip.py").write_text("import sys; print(*sys.argv[3:], file=open('asked', 'a'))")

    def run(*extras, installed=(), index="nothing", **environment):
        for name in installed:
            (packages / f"{name}-1.dist-info").mkdir()
            (packages / f"{name}-1.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        environment["VINDEX_TORCH_INDEX"] = index if ":" in index else (tmp_path / index).as_uri()
        command = [tmp_path / "scripts/setup", *extras]
        subprocess.run(command, env={"PATH": os.environ["PATH"], **environment}, check=True)
        return (tmp_path / "asked").read_text().splitlines()

    return run


CPU_STEPS = ["--requirement .venv/requirements.txt", "--no-deps --editable ."]


def test_a_cpu_install_takes_torch_from_pytorchs_index_and_no_faiss_gpu(setup, tmp_path):
    torch, *rest = setup("dev", index="data:,reachable", VINDEX_INSTALL="cpu")
    assert torch.startswith("--extra-index-url data:,reachable torch>=")
    assert rest == CPU_STEPS
    requirements = (tmp_path / ".venv/requirements.txt").read_text()
    assert "faiss-gpu" not in requirements and "vindex" not in requirements
    assert "faster-whisper" in requirements and "pytest" in requirements


def test_it_still_installs_where_that_index_is_out_of_reach(setup):
    assert setup(VINDEX_INSTALL="cpu") == CPU_STEPS


def test_a_gpu_install_is_a_plain_pip_install_and_is_done_once(setup):
    assert setup("text", VINDEX_INSTALL="gpu") == setup("text") == ["--editable .[text]"]


def test_the_nvidia_driver_decides(setup, tmp_path):
    shutil.copy(xxhash._xxhash.__file__, tmp_path / "libcuda.so.1")  # any library that loads
    assert setup(LD_LIBRARY_PATH=str(tmp_path)) == ["--editable ."]


@pytest.mark.parametrize(("faiss", "wanted"), [("faiss_gpu", "cpu"), ("faiss_cpu", "gpu")])
def test_an_install_keeps_the_faiss_that_it_has(setup, faiss, wanted):
    expected = CPU_STEPS if faiss == "faiss_cpu" else ["--editable ."]
    assert setup(installed=[faiss, "torch"], VINDEX_INSTALL=wanted) == expected
