"""Gives each request an id, a line in the log and a place in the metrics."""

import logging
import re
import time
import uuid
from http import HTTPMethod

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vindex.server.http.responses import failure
from vindex.server.telemetry import logs
from vindex.server.telemetry.metrics import Metrics

REQUEST_ID = "X-Request-ID"
_PLAIN_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)


class RequestTelemetry:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given, began = Headers(scope=scope).get(REQUEST_ID, ""), time.monotonic()
        scope["request_id"] = name = given if _PLAIN_ID.fullmatch(given) else uuid.uuid4().hex[:16]
        is_answered = False

        async def send_and_record(message: Message) -> None:
            nonlocal is_answered
            if message["type"] == "http.response.start":
                is_answered = True
                MutableHeaders(scope=message)[REQUEST_ID] = name
                self._record(scope, message["status"], time.monotonic() - began)
            await send(message)

        try:
            return await self._app(scope, receive, send_and_record)
        except Exception as error:
            if is_answered:
                raise  # This breaks the connection, so the client knows the body is cut short.
            logs.event(logging.ERROR, "failure", error, request_id=name)
            answer = failure(500, f"The server failed. Its log has the cause, under {name}.")
            return await answer(scope, receive, send_and_record)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        """Logs no query or header, which may hold tokens. No client can invent a metric label."""
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self._metrics.count(method, scope.get("template", "other"), status, seconds)
        logs.event(
            logging.ERROR if status >= 500 and scope["path"] != "/api/ready" else logging.INFO,
            "request",
            request_id=scope["request_id"],
            method=method,
            path=scope["path"],
            status=status,
            seconds=round(seconds, 4),
            **({"error": scope["fault"]} if "fault" in scope else {}),
        )
