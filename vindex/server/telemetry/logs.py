"""The server's log. Only `vindex serve` installs a handler for it."""

import datetime
import json
import logging
from typing import Any

log = logging.getLogger("vindex.server")


def event(level: int, message: str, cause: BaseException | None = None, **fields: Any) -> None:
    log.log(level, message, exc_info=cause, extra={"fields": fields})


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        when = datetime.datetime.fromtimestamp(record.created, datetime.UTC)
        line = {"time": when.isoformat(timespec="milliseconds"), "level": record.levelname.lower()}
        line |= {"message": record.getMessage(), **getattr(record, "fields", {})}
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        """Values are quoted, so that no client can begin a line of its own."""
        fields = getattr(record, "fields", {}).items()
        words = (f"{name}={json.dumps(value)}" for name, value in fields)
        return " ".join([super().formatMessage(record), *words])


def install(style: str | None) -> None:
    """Without a style or `vindex -v`, only warnings and errors are logged."""
    handler = logging.StreamHandler()
    text = _Text("%(asctime)s %(levelname)s %(message)s")
    handler.setFormatter(_Json() if style == "json" else text)
    logging.basicConfig(handlers=[handler], force=True)  # in place of the handler of `vindex -v`
    if style:
        log.setLevel(logging.INFO)
