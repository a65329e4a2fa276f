"""Models compiled to ONNX, so that indexing on a CPU and searching never import torch.

Each is exported from its one torch definition, once per machine, by a child process. That keeps
torch's memory and global state out of the host program.
"""

import contextlib
import ctypes
import hashlib
import os
import re
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vindex.errors import UnavailableError, VindexError
from vindex.system import atomic, folders
from vindex.system.workers import python_command

_FORMAT = 6  # Raise it when the exported graphs change.


@dataclass(frozen=True)
class ModelFolder:
    """Where compiled models are kept. `notify` hears of slow steps; with it, downloads show."""

    path: Path
    notify: Callable[[str], None] | None = None

    @classmethod
    def default(cls, notify: Callable[[str], None] | None = None) -> "ModelFolder":
        return cls(Path(folders.default_models()), notify)

    def downloaded(self, compiler: str, name: str, source: bytes = b"") -> Path:
        notice = (
            f"Preparing {name} for this machine, once. "
            "If it is not here yet, it is downloaded from huggingface.co."
        )
        return self.compiled(compiler, name, notice, source)

    def compiled(self, compiler: str, name: str, notice: str, source: bytes = b"") -> Path:
        """The folder that the module `compiler` fills from `name` and `source`."""
        digest = hashlib.sha256(f"{_FORMAT} {name} ".encode(errors="replace") + source).hexdigest()
        folder = self.path / f"{re.sub(r'[^A-Za-z0-9-]+', '_', name)[-60:]}-{digest[:12]}"
        if not folder.exists():
            import filelock

            try:
                self.path.mkdir(parents=True, exist_ok=True)
                with filelock.FileLock(f"{folder}.lock"):
                    if not folder.exists():
                        self._compile(compiler, name, notice, source, folder)
            except OSError as error:
                raise UnavailableError(
                    f"Cannot keep models in {self.path}: {error.strerror}. "
                    "Set VINDEX_MODELS to a folder that can be written."
                ) from None
        return folder

    def _compile(self, compiler: str, name: str, notice: str, source: bytes, folder: Path) -> None:
        if self.notify:
            self.notify(notice)
        command, environment = python_command(compiler)
        quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "PYTHONWARNINGS": "ignore"}
        with atomic.replacing(folder) as draft:
            draft.mkdir()
            done = subprocess.run(
                [*command, name, draft],
                input=source,
                env=quiet | environment | {"HF_HUB_VERBOSITY": "critical"},
                stdout=subprocess.PIPE,
                stderr=None if self.notify else subprocess.DEVNULL,
                check=False,
            )
            if done.returncode:
                reason = done.stdout.decode(errors="replace").strip().rpartition("\n")[2]
                raise UnavailableError(
                    reason or f"Preparing {name} stopped with status {done.returncode}."
                )
            for file in draft.iterdir():  # Some writers make private files; a folder may be shared.
                file.chmod(draft.stat().st_mode & 0o666)


def run_compiler(compile_into: Callable[[str, Path], None]) -> None:
    """The child's side: its last line of output is the reason for a failure."""
    name, folder = sys.argv[1:]
    try:
        compile_into(name, Path(folder))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        reason = (
            str(error) if isinstance(error, VindexError) else f"Cannot prepare {name}: {error!r}"
        )
        print(flush=True)
        sys.stdout.buffer.write(" ".join(reason.split()).encode(errors="replace"))
        sys.exit(1)


def export(
    module: Any,
    inputs: dict[str, Any],
    axes: dict[str, dict[int, str]],
    path: Path,
    outputs: list[str] | None = None,
) -> None:
    """Fold the constants now, and keep the weights in a side file that can be memory-mapped."""
    import torch

    runtime = onnxruntime()
    options = runtime.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = path.name
    options.add_session_config_entry("session.disable_prepacking", "1")
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", f"{path.stem}.weights"
    )
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        raw = os.path.abspath(Path(scratch, path.name))
        torch.onnx.export(
            module,
            tuple(inputs.values()),
            raw,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=18,
            dynamo=False,  # Tracing takes a quarter of the time.
        )
        # On Windows it cannot write to a path with letters that the system's code page lacks.
        with contextlib.chdir(path.parent):
            runtime.InferenceSession(raw, options, providers=["CPUExecutionProvider"])


def onnxruntime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, on import
    import onnxruntime

    return onnxruntime


def session(model: Path | bytes, threads: int, prepack: bool = True) -> Any:
    """Without `prepack`, weights stay memory-mapped: quick to open, a little slower to run."""
    runtime = onnxruntime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Spinning between calls would take the cores from the decoders and from the host.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.disable_prepacking", "0" if prepack else "1")
    _sessions.add(opened := runtime.InferenceSession(model, options, ["CPUExecutionProvider"]))
    return opened


def _keep_sessions_for_ever() -> None:
    """In a fork of the host, freeing one would wait for threads that the fork does not have."""
    for one in _sessions:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(one))


_sessions = weakref.WeakSet[Any]()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_keep_sessions_for_ever)
