"""What made an index: its backbone, reference and grounder, and which FAISS file is current."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, select

from vindex.errors import NotFoundError
from vindex.store.schema import settings

Blob = Literal["reference", "grounder"]


@dataclass(frozen=True)
class VectorFile:
    name: str
    size: int
    digest: str
    events: int
    covers: int  # every content up to this id
    trained_on: int  # the number of events that its clusters were fitted to; 0 if it has none


@dataclass(frozen=True)
class Settings:
    model: str
    dimension: int
    grounder: str  # "default", or the folder that the weights came from
    weights: str  # a digest of the grounder's
    generation: str  # new whenever all events are recomputed, so that readers drop what they hold
    vector_file: VectorFile | None = None


def find(connection: Connection) -> Settings | None:
    stored = connection.scalar(select(settings.c.value).where(settings.c.name == "index"))
    if stored is None:
        return None
    values = json.loads(stored)
    file = values.pop("vector_file")
    return Settings(**values, vector_file=file and VectorFile(**file))


def read(connection: Connection) -> Settings:
    if found := find(connection):
        return found
    raise NotFoundError("The index is empty. Fill it: vindex build FOLDER")


def write(connection: Connection, values: Settings) -> None:
    _put(connection, "index", json.dumps(dataclasses.asdict(values)).encode())


def read_blob(connection: Connection, name: Blob) -> bytes:
    value: bytes = connection.execute(
        select(settings.c.value).where(settings.c.name == name)
    ).scalar_one()
    return value


def write_blob(connection: Connection, name: Blob, value: bytes) -> None:
    _put(connection, name, value)


def _put(connection: Connection, name: str, value: bytes) -> None:
    connection.execute(settings.insert().prefix_with("OR REPLACE"), {"name": name, "value": value})
