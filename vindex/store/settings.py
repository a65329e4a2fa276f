"""What made an index: its backbone, reference and grounder, and which FAISS file is current."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import select

from vindex.errors import NotFoundError
from vindex.store.handles import Snapshot, Transaction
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


def find(snapshot: Snapshot) -> Settings | None:
    stored = snapshot.sql.scalar(select(settings.c.value).where(settings.c.name == "index"))
    if stored is None:
        return None
    values = json.loads(stored)
    file = values.pop("vector_file")
    return Settings(**values, vector_file=file and VectorFile(**file))


def read(snapshot: Snapshot) -> Settings:
    if found := find(snapshot):
        return found
    raise NotFoundError("The index is empty. Fill it: vindex build FOLDER")


def write(transaction: Transaction, values: Settings) -> None:
    _put(transaction, "index", json.dumps(dataclasses.asdict(values)).encode())


def read_blob(snapshot: Snapshot, name: Blob) -> bytes:
    value: bytes = snapshot.sql.execute(
        select(settings.c.value).where(settings.c.name == name)
    ).scalar_one()
    return value


def write_blob(transaction: Transaction, name: Blob, value: bytes) -> None:
    _put(transaction, name, value)


def _put(transaction: Transaction, name: str, value: bytes) -> None:
    transaction.sql.execute(
        settings.insert().prefix_with("OR REPLACE"), {"name": name, "value": value}
    )
