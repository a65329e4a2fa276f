"""The spaces that an index holds vectors in: the current one, and any that is being filled."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import bindparam, select

from vindex.errors import NotFoundError
from vindex.records import Detail
from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.schema import spaces

Stage = Literal["current", "next", "retired"]

_COLUMNS = select(spaces.c.id, spaces.c.definition, spaces.c.vector_file)
_AT_STAGE = _COLUMNS.where(spaces.c.stage == bindparam("stage")).order_by(spaces.c.id)


@dataclass(frozen=True)
class Definition:
    """Everything that gives stored numbers their meaning. Models are known by their digests."""

    model: str = dataclasses.field(compare=False)  # one of the backbone's names
    backbone: str | None  # None: the first format did not record it, and its events are not kept
    dimension: int
    detail: Detail
    window_frames: int
    reference: str
    grounder: str
    grounder_name: str = dataclasses.field(compare=False)  # "default", or where it came from
    change_dimension: int = 0  # 0: the second format's events held only their look

    @property
    def is_searchable(self) -> bool:
        """An older format's space must first have its events found again, from its features."""
        return self.change_dimension > 0

    def shares_features_with(self, other: "Definition") -> bool:
        return self.detail == other.detail and self.backbone in (None, other.backbone)


@dataclass(frozen=True)
class VectorFile:
    name: str
    size: int
    modified: int  # nanoseconds
    digest: str
    events: int
    covers: int  # every embedding up to this id
    mark: int  # that embedding's random `Mark`
    trained_on: int  # the number of events that its clusters were fitted to; 0 if it has none


@dataclass(frozen=True)
class StoredSpace:
    id: int
    definition: Definition
    vector_file: VectorFile | None = None

    @property
    def stride_frames(self) -> int:
        """Windows overlap by half."""
        return self.definition.window_frames // 2

    @property
    def event_dimension(self) -> int:
        """A look, a change and biases, padded to a multiple of 16 less FAISS's extra place."""
        used = self.definition.dimension + self.definition.change_dimension
        return (-(-used // 16) + 1) * 16 - 1


def at_stage(snapshot: Snapshot, stage: Stage) -> list[StoredSpace]:
    return [_space(row) for row in snapshot.sql.execute(_AT_STAGE, {"stage": stage})]


def current(snapshot: Snapshot) -> StoredSpace:
    for space in at_stage(snapshot, "current"):
        return space
    raise NotFoundError("The index is empty. Fill it: vindex build FOLDER")


def find(snapshot: Snapshot, number: int) -> StoredSpace | None:
    """Unless it has been retired."""
    live = (spaces.c.id == number) & (spaces.c.stage != "retired")
    row = snapshot.sql.execute(_COLUMNS.where(live)).first()
    return _space(row) if row else None


def file_names(snapshot: Snapshot) -> set[str]:
    """The FAISS files that are in use."""
    files = (_space(row).vector_file for row in snapshot.sql.execute(_COLUMNS))
    return {file.name for file in files if file}


def read_models(snapshot: Snapshot, space: StoredSpace) -> tuple[bytes, bytes]:
    """Its own copies of the reference and the grounder."""
    statement = select(spaces.c.reference, spaces.c.grounder).where(spaces.c.id == space.id)
    reference, grounder = snapshot.sql.execute(statement).one()
    return reference, grounder


def add(
    transaction: Transaction, definition: Definition, reference: bytes, grounder: bytes
) -> StoredSpace:
    values = {"stage": "next", "reference": reference, "grounder": grounder}
    row = transaction.sql.execute(spaces.insert(), values | {"definition": _json(definition)})
    return StoredSpace(row.lastrowid, definition)


def make_current(transaction: Transaction, space: StoredSpace) -> None:
    for old in at_stage(transaction, "current"):
        retire(transaction, old)
    _update(transaction, space, stage="current")


def retire(transaction: Transaction, space: StoredSpace) -> None:
    _update(transaction, space, stage="retired", vector_file=None)


def record_file(transaction: Transaction, space: StoredSpace, file: VectorFile) -> None:
    _update(transaction, space, vector_file=_json(file))


def remove(transaction: Transaction, space: StoredSpace) -> None:
    transaction.sql.execute(spaces.delete().where(spaces.c.id == space.id))


def _update(transaction: Transaction, space: StoredSpace, **columns: Any) -> None:
    transaction.sql.execute(spaces.update().where(spaces.c.id == space.id), columns)


def _json(record: Definition | VectorFile) -> str:
    return json.dumps(dataclasses.asdict(record))


def _space(row: Any) -> StoredSpace:
    file = row.vector_file and VectorFile(**json.loads(row.vector_file))
    return StoredSpace(row.id, Definition(**json.loads(row.definition)), file)
