"""Child interpreters that keep a crashing or hanging decoder away from the host program.

A task is a generator function. Whatever it yields streams back to the caller; it yields None to
say that it is still making progress. Children start with `python -m`, so they never import the
host's `__main__`, and they exit when their standard input closes, so none outlives its parent.
"""

import functools
import importlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import IO, Any, ParamSpec, TypeVar, cast

from vindex.errors import CancelledError, UnreachableError, UnreadableError, VindexError
from vindex.storage import handover

STALL_SECONDS = 120.0
_EXIT_SECONDS = 5.0  # how long a child that has closed its pipe may take to exit
_STARTED = "started"
if sys.platform == "win32":
    _APART_ON_WINDOWS = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
else:
    _APART_ON_WINDOWS = 0

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Task = Callable[Arguments, Iterator[Result | None]]


class Unloaded:
    """Stands in for a module that is slow to import. Its functions import it when they are called.

    Under `TYPE_CHECKING`, import the module itself, so that calls are checked.
    """

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, function: str) -> Callable[..., Any]:
        return functools.partial(_call_in, self._module, function)


def _call_in(module: str, function: str, *args: Any, **kwargs: Any) -> Any:
    return getattr(importlib.import_module(module), function)(*args, **kwargs)


def python_command(module: str) -> tuple[list[str], dict[str, str]]:
    """The command and environment that run one of this package's modules in a fresh process."""
    search_path = os.pathsep.join([*filter(None, sys.path), str(Path(__file__).parents[2])])
    return [sys.executable, "-P", "-m", module], os.environ | {"PYTHONPATH": search_path}


class _Worker:
    def __init__(self) -> None:
        command, environment = python_command(__name__)
        self.process = subprocess.Popen(
            command,
            env=environment | {"OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Ctrl-C is the parent's to handle.
            start_new_session=True,
            creationflags=_APART_ON_WINDOWS,
        )
        self.silent_since: float | None = None
        self.stalled = False
        self._parent = os.getpid()

    def send(self, call: Callable[[], Iterator[Any]]) -> None:
        requests = cast(IO[bytes], self.process.stdin)
        requests.write(handover.dumps(call))
        requests.flush()

    def receive(self) -> Any:
        self.silent_since = time.monotonic()
        try:
            return pickle.load(cast(IO[bytes], self.process.stdout))
        except Exception as error:  # Unpickling runs constructors, which may raise anything.
            raise pickle.UnpicklingError(repr(error)) from None
        finally:
            self.silent_since = None

    def stop(self) -> None:
        if os.getpid() == self._parent:  # A fork of the host would wait for it for ever.
            self.process.kill()
            self.process.communicate()


class WorkerPool:
    """Up to `size` children, started on demand. Safe to call from many threads.

    `check_cancelled` is called while `call` waits. If it raises, the pool is closed.
    """

    def __init__(
        self,
        size: int,
        stall_seconds: float = STALL_SECONDS,
        check_cancelled: Callable[[], None] | None = None,
    ) -> None:
        self._check_cancelled = check_cancelled
        self._places = threading.Semaphore(size)
        self._stall_seconds = stall_seconds
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._closed = threading.Event()
        self._watchdog = threading.Thread(
            target=self._kill_stalled, name="vindex-watchdog", daemon=True
        )

    def stream(
        self, task: Task[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Iterator[Result]:
        """Run a task in a child and yield what it yields."""
        with self._places:
            worker, reusable, started = self._take(), False, False
            try:
                worker.send(functools.partial(task, *args, **kwargs))
                started = worker.receive() == _STARTED
                while not isinstance(message := worker.receive(), Exception):
                    if message is not None:
                        yield message
                reusable = True
            except (OSError, pickle.UnpicklingError) as error:
                raise self._failure(worker, started, error) from None
            finally:
                self._give_back(worker, reusable)
        if not isinstance(message, StopIteration):
            raise message

    def call(
        self, task: Task[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        """Run a task that yields one result."""
        results = self.stream(task, *args, **kwargs)
        if self._check_cancelled is None:
            [result] = results
            return result
        with ThreadPoolExecutor(1) as thread:
            future = thread.submit(lambda: list(results))
            try:
                while not wait([future], timeout=0.1).done:
                    self._check_cancelled()
            except BaseException:
                self.close()
                raise
        return future.result()[0]

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for worker in self._busy:
                worker.process.kill()
                worker.process.wait()
            while self._idle:
                self._idle.pop().stop()

    def _take(self) -> _Worker:
        with self._lock:
            if self._closed.is_set():
                raise CancelledError("The work was stopped.")
            if not self._watchdog.is_alive():
                self._watchdog.start()
            while self._idle and self._idle[-1].process.poll() is not None:
                self._idle.pop().stop()
            worker = self._idle.pop() if self._idle else _Worker()
            self._busy.add(worker)
            return worker

    def _give_back(self, worker: _Worker, reusable: bool) -> None:
        with self._lock:
            self._busy.remove(worker)
            if reusable and not self._closed.is_set():
                self._idle.append(worker)
            else:
                worker.stop()

    def _failure(self, worker: _Worker, started: bool, cause: Exception) -> VindexError:
        """Why no reply came. The child may have died, or be alive after sending a bad one."""
        if self._closed.is_set():
            return CancelledError("The work was stopped.")
        if worker.stalled:
            return UnreadableError(f"the decoder made no progress for {self._stall_seconds:g} s")
        if not started:
            return VindexError(f"A decoding process did not start with {sys.executable}.")
        try:
            status = worker.process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            return UnreadableError(f"the decoder's reply could not be read: {cause}")
        return UnreadableError(f"the decoder crashed (exit status {status})")

    def _kill_stalled(self) -> None:
        while not self._closed.wait(self._stall_seconds / 8):
            with self._lock:
                for worker in self._busy:
                    since = worker.silent_since
                    if since and time.monotonic() - since > self._stall_seconds:
                        worker.stalled = True
                        worker.process.kill()


def _serve() -> None:
    # A service manager sends this to every process, and a death would be blamed on the file.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A library that prints must not corrupt the replies.
    # On Windows, loading numpy looks at standard input, and would wait for a pending read to end.
    incoming = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests: queue.SimpleQueue[Callable[[], Iterator[Any]]] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(handover.load(incoming))
        finally:
            os._exit(0)

    def reply(message: object) -> None:
        replies.write(pickle.dumps(message, protocol=5))
        replies.flush()

    threading.Thread(target=listen, daemon=True).start()
    while True:
        # Calling a generator function only imports it, so a fault so far is not the file's.
        messages = requests.get()()
        reply(_STARTED)
        try:
            for message in messages:
                reply(message)
            reply(StopIteration())
        except VindexError as error:
            reply(error)
        except OSError as error:
            reply(UnreachableError(str(error.strerror or error).lower()))
        except Exception as error:  # Whatever one file provokes costs that file alone.
            reply(UnreadableError(f"reading it failed: {error!r}"))


if __name__ == "__main__":
    _serve()
