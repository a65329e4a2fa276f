"""Pickles a task for another process, together with the means to read each URL that it names.

Those are the signature, the pinned version and the local copy, which only this process knows.
"""

import io
import pickle
from dataclasses import dataclass, field
from typing import IO, Any

from vindex.storage import downloads, urls, web


class _Pickler(pickle.Pickler):
    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, str) and urls.is_url(value):
            # As bytes, or these URLs would be handed over in their turn.
            return pickle.dumps((value, web.address_of(value), downloads.pins.get(value)))
        return None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, data: bytes) -> str:
        url, address, pin = pickle.loads(data)
        if address != web.address_of(url):
            web.targets[url] = address
        if pin:
            downloads.pins[url] = pin
        else:
            downloads.pins.pop(url, None)
        return str(url)


def dumps(task: object) -> bytes:
    _Pickler(output := io.BytesIO(), protocol=5).dump(task)
    return output.getvalue()


def load(file: IO[bytes]) -> Any:
    return _Unpickler(file).load()


@dataclass(frozen=True)
class Sealed:
    """For a cluster, which pickles tasks by itself, and prints their arguments when they fail."""

    data: bytes = field(repr=False)

    def open(self) -> Any:
        return load(io.BytesIO(self.data))
