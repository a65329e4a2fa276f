"""The life cycle that every model shares: download, compile, load.

1. A child process downloads the model (`hub.download`) and compiles it into a folder of the
   `ModelFolder`, once for each machine. That keeps torch out of the host program, so searching and
   indexing on a CPU never import it. Weights that ship in a package skip the steps they can.
2. Each network is opened on its first use and then kept (`loaded_once`), so a command pays only
   for the models that it runs.
"""

import contextlib
import ctypes
import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from vindex.errors import UnavailableError, VindexError
from vindex.system import atomic, folders
from vindex.system.workers import python_command

_FORMAT = 6  # Raise it when the exported graphs change.
Arguments = ParamSpec("Arguments")
Model = TypeVar("Model")


@dataclass(frozen=True)
class ModelFolder:
    """Where compiled models are kept. With `notify`, slow steps and downloads are shown."""

    path: Path
    notify: Callable[[str], None] | None = None

    @classmethod
    def default(cls, notify: Callable[[str], None] | None = None) -> "ModelFolder":
        return cls(Path(folders.default_models()), notify)

    def downloaded(self, compiler: str, name: str, source: bytes = b"") -> Path:
        """`compiled`, for a model that comes from the hub."""
        notice = (
            f"Preparing {name} for this machine, once. "
            "If it is not here yet, it is downloaded from huggingface.co."
        )
        return self.compiled(compiler, name, notice, source)

    def compiled(self, compiler: str, name: str, notice: str, source: bytes = b"") -> Path:
        """A model's folder. If it is not there yet, the module `compiler` is run to fill it.

        The module gets `name` as an argument and `source` on standard input. The two together
        identify the folder.
        """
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
        for abandoned in self.path.glob(f".vindex-*/{folder.name}"):  # by a process that was killed
            shutil.rmtree(abandoned.parent, ignore_errors=True)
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


def loaded_once(load: Callable[Arguments, Model]) -> Callable[Arguments, Model]:
    """Like `functools.cache`, but threads that ask at the same time wait for one load."""
    cached: Callable[..., Model] = functools.cache(load)
    lock = threading.Lock()

    def get(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Model:
        with lock:
            return cached(*arguments, **keywords)

    return get


def run_compiler(compile_into: Callable[[str, Path], None]) -> None:
    """The main function of a compiler's process. If it fails, its last line of output says why."""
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
    """Writes a torch module as ONNX, with its weights in a side file that can be memory-mapped."""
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
            opset_version=20,
            dynamo=False,  # Tracing takes a quarter of the time.
        )
        # On Windows it cannot write to a path with letters that the system's code page lacks.
        with contextlib.chdir(path.parent):
            runtime.InferenceSession(raw, options, providers=["CPUExecutionProvider"])


def onnxruntime() -> Any:
    """Imports ONNX Runtime with its telemetry off."""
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
    # Within a call, a thread soon gives up its core too, in case another search needs it.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "50")
    options.add_session_config_entry("session.disable_prepacking", "0" if prepack else "1")
    _sessions.add(opened := runtime.InferenceSession(model, options, ["CPUExecutionProvider"]))
    return opened


def _keep_sessions_for_ever() -> None:
    """After a fork, freeing a session would wait for threads that the child does not have."""
    for opened in _sessions:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(opened))


_sessions = weakref.WeakSet[Any]()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_keep_sessions_for_ever)
