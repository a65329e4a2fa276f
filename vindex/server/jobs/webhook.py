"""Posts a signed notice of each job that ends, as Standard Webhooks specifies.

A notice is kept as a file until it is delivered, so it survives a restart.
"""

import base64
import contextlib
import hmac
import logging
import threading
import time
from pathlib import Path

import httpx

from vindex.server.config import webhook_key
from vindex.server.telemetry import logs
from vindex.system import atomic

_TIMEOUT_SECONDS = 10
# After each failure the pause doubles, in seconds.
_FIRST_PAUSE, _LONGEST_PAUSE, _GIVE_UP_SECONDS = 1.0, 3600.0, 3 * 86_400


class Webhook:
    def __init__(self, url: str, secret: str, folder: Path) -> None:
        self._url, self._key, self._folder = url, webhook_key(secret), folder
        self._wake, self._stopping = threading.Event(), False
        self._due: dict[Path, tuple[float, float]] = {}  # the next attempt's time, the last pause
        self._sender = threading.Thread(target=self._run, name="vindex-webhook", daemon=True)

    def start(self) -> None:
        self._folder.mkdir(exist_ok=True)
        self._sender.start()

    def stop(self) -> None:
        """A call in flight is not waited for. It is made again after the next start."""
        self._stopping = True
        self._wake.set()

    def send(self, name: str, body: bytes) -> None:
        with atomic.replacing(self._folder / f"{name}.json") as draft:
            draft.write_bytes(body)
        self._wake.set()

    def _run(self) -> None:
        with httpx.Client(timeout=_TIMEOUT_SECONDS, trust_env=False) as client:
            while not self._stopping:
                self._wake.clear()
                notices = sorted(self._folder.glob("*.json"))
                self._due = {path: self._due.get(path, (0, _FIRST_PAUSE / 2)) for path in notices}
                for path, (due, pause) in list(self._due.items()):
                    if due <= time.monotonic() and not self._stopping:
                        pause = min(2 * pause, _LONGEST_PAUSE)
                        with contextlib.suppress(OSError):
                            self._deliver(client, path)
                        self._due[path] = time.monotonic() + pause, pause
                soonest = min((due for due, _ in self._due.values()), default=None)
                self._wake.wait(soonest and max(0, soonest - time.monotonic()))

    def _deliver(self, client: httpx.Client, path: Path) -> None:
        body, now = path.read_bytes(), str(int(time.time()))
        signature = hmac.digest(self._key, f"{path.stem}.{now}.".encode() + body, "sha256")
        headers = {
            "Content-Type": "application/json",
            "Webhook-Id": path.stem,
            "Webhook-Timestamp": now,
            "Webhook-Signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            with client.stream("POST", self._url, content=body, headers=headers) as answer:
                fault = None if answer.is_success else f"status {answer.status_code}"
        except httpx.HTTPError as error:
            fault = type(error).__name__  # Its text may hold a password, as part of the URL.
        is_stale = time.time() - path.stat().st_mtime > _GIVE_UP_SECONDS
        outcome = "delivered" if not fault else "abandoned" if is_stale else "failed"
        level = logging.WARNING if fault else logging.INFO
        logs.event(level, f"webhook {outcome}", job=path.stem, error=fault)
        if not fault or is_stale:
            path.unlink()
