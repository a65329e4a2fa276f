"""Opens the server's socket and serves until a signal stops it."""

import contextlib
import itertools
import logging
import os
import signal
import socket
from collections.abc import Callable

import uvicorn

from vindex.errors import VindexError
from vindex.server.app import create_app
from vindex.server.config import Config
from vindex.server.service import Service
from vindex.server.telemetry import logs
from vindex.storage import urls


def run(config: Config, say: Callable[[str], None]) -> None:
    logs.install(config.log)
    is_v6 = ":" in config.host
    try:
        listener = socket.create_server(
            (config.host, config.port), family=socket.AF_INET6 if is_v6 else socket.AF_INET
        )
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise VindexError(
            f"Cannot listen on {config.host}, port {config.port}: {reason}. Try another --port."
        ) from None
    # Without this, Nagle's algorithm delays each response by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Uvicorn raises its signal again once it has stopped. That must not skip `Service.close`.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        listener,
        contextlib.closing(Service(config)) as service,
        contextlib.suppress(KeyboardInterrupt),
    ):
        host = f"[{config.host}]" if is_v6 else config.host
        (logs.log.info if config.log else say)(
            f"Serving {service.library.folder} at http://{host}:{listener.getsockname()[1]}/ "
            "(Ctrl-C stops)"
        )
        folders = itertools.filterfalse(urls.is_url, config.roots)
        for root in itertools.filterfalse(os.path.exists, folders):
            logs.event(logging.WARNING, "root is absent; is its drive unplugged?", path=root)
        service.start()
        settings = uvicorn.Config(
            create_app(service),
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=config.grace,
            # Longer than clients and proxies keep an idle connection. Otherwise the server may
            # close one just as they send on it, and that request fails.
            timeout_keep_alive=75,
            ws="none",
        )
        uvicorn.Server(settings).run([listener])
