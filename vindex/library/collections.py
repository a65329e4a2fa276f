"""`Library.collections`."""

import contextlib
from collections.abc import Iterable, Iterator

from vindex.errors import VindexError
from vindex.export import keeping, resolve
from vindex.export.keeping import Keepable
from vindex.query import collected
from vindex.records import Collection, CollectionSummary, Select
from vindex.store import Transaction
from vindex.store.assets import collections
from vindex.store.db.database import Database
from vindex.system import arguments, limits

Which = CollectionSummary | int | str  # a collection, its id, or its name in any case


class Collections:
    """Each change is one brief transaction, also during a build, and returns the collection.

    A change names what it changes, so those of several people never undo one another.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[CollectionSummary]:
        """By name, without their selects."""
        with self._database.snapshot() as snapshot:
            return collections.summaries(snapshot)

    def get(self, collection: Which) -> Collection:
        with self._database.snapshot() as snapshot:
            found = collections.require(snapshot, _key(collection))
            located = collected.locate(snapshot, collections.selects_of(snapshot, found.id))
        return Collection(**vars(found), selects=tuple(one.select for one in located))

    def create(self, name: str, note: str = "") -> Collection:
        """Raises `TakenError` if another has the name, in any case."""
        name, note = _name(name), keeping.note(note)
        with self._database.editor() as access, access.transaction() as transaction:
            made = collections.require(transaction, collections.create(transaction, name, note))
        return Collection(**vars(made), selects=())

    def update(
        self, collection: Which, *, name: str | None = None, note: str | None = None
    ) -> Collection:
        name = None if name is None else _name(name)
        note = None if note is None else keeping.note(note)
        with self._changing(collection) as (transaction, found):
            collections.describe(transaction, found.id, name, note)
        return self.get(found)

    def delete(self, collection: Which) -> None:
        with self._changing(collection) as (transaction, found):
            collections.delete(transaction, found.id)

    def add(
        self, collection: Which, moments: Iterable[Keepable], *, keep_unknown: bool = False
    ) -> Collection:
        """Append search results, (asset id, start, end), other selects, or any of them as JSON.

        With `keep_unknown`, JSON whose footage the index does not have is kept, and marked.
        """
        given = resolve.several(moments)
        with self._database.snapshot() as snapshot:
            new = keeping.kept(snapshot, given, keep_unknown)
        with self._changing(collection) as (transaction, found):
            collections.append(transaction, found, new)
        return self.get(found)

    def edit(
        self,
        collection: Which,
        select: Select | int,
        *,
        start: float | None = None,
        end: float | None = None,
        note: str | None = None,
        position: int | None = None,
    ) -> Collection:
        """Trim a select, replace its note, or move it. The first position is 0."""
        number = _number(select)
        changes: dict[str, object] = {} if note is None else {"note": keeping.note(note)}
        with self._changing(collection) as (transaction, found):
            collections.position_of(transaction, found, number)  # It must be this one's.
            if start is not None or end is not None:
                changes |= keeping.trimmed(transaction, number, start, end)
            if changes:
                collections.change(transaction, number, **changes)
            if position is not None:
                to = arguments.whole("position", position, 0, 2**62)
                collections.move(transaction, found, number, to)
        return self.get(found)

    def remove(self, collection: Which, select: Select | int) -> Collection:
        with self._changing(collection) as (transaction, found):
            collections.remove(transaction, found, _number(select))
        return self.get(found)

    @contextlib.contextmanager
    def _changing(self, collection: Which) -> Iterator[tuple[Transaction, CollectionSummary]]:
        key = _key(collection)
        with self._database.editor() as access, access.transaction() as transaction:
            found = collections.require(transaction, key)
            collections.revise(transaction, found.id)
            yield transaction, found


def _key(collection: Which) -> int | str:
    if isinstance(collection, CollectionSummary):
        return collection.id
    if isinstance(collection, str):
        return _name(collection)
    return arguments.whole("A collection's id", collection, 0, 2**62)


def _number(select: Select | int) -> int:
    number = select.id if isinstance(select, Select) else select
    return arguments.whole("A select's id", number, 0, 2**62)


def _name(name: str) -> str:
    """On one line, and so that two names never differ only in their spaces."""
    words = arguments.prose("The name", name, limits.COLLECTION_NAME_CHARACTERS).split()
    if not words:
        raise VindexError("A collection needs a name.")
    return " ".join(words)
