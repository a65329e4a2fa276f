"""`Library.collections`, and the check of selects that are kept elsewhere."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence

from vindex.errors import VindexError
from vindex.export import keeping, resolve
from vindex.export.keeping import Keepable
from vindex.library.base import LibraryBase
from vindex.query import collected
from vindex.records import Collection, CollectionSummary, Select
from vindex.store import Transaction
from vindex.store.assets import collections
from vindex.store.db.database import Database
from vindex.system import arguments, limits

Which = CollectionSummary | int | str  # a collection, its id, or its name in any case


class SelectChecker(LibraryBase):
    def check_selects(self, moments: Iterable[Keepable]) -> list[Select]:
        """These moments as a collection would show them, with their positions as ids.

        Nothing is stored, so a restricted library may ask.
        """
        with self._database.snapshot() as snapshot:
            selects = keeping.as_selects(snapshot, resolve.several(moments), keep_unknown=True)
            return [item.select for item in collected.locate(snapshot, dict(enumerate(selects)))]


class Collections:
    """Each change is one short transaction, also during a build, and returns the collection.

    A change writes only the fields that it is given, so several people can edit at once.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[CollectionSummary]:
        """Sorted by name, without their selects."""
        with self._database.snapshot() as snapshot:
            return collections.summaries(snapshot)

    def get(self, collection: Which) -> Collection:
        with self._database.snapshot() as snapshot:
            found = collections.require(snapshot, _key(collection))
            located = collected.locate(snapshot, collections.selects_of(snapshot, found.id))
        return Collection(**vars(found), selects=tuple(item.select for item in located))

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

    def delete(self, collection: Which, *, revision: int | None = None) -> None:
        """With `revision`, it is refused if anyone has changed the collection since then."""
        with self._changing(collection) as (transaction, found):
            if revision not in (None, found.revision):
                raise VindexError(f"Someone has changed {found.name!r}, so it was not deleted.")
            collections.delete(transaction, found.id)

    def add(
        self,
        collection: Which,
        moments: Iterable[Keepable],
        *,
        keep_unknown: bool = False,
        labels: Sequence[str] | None = None,
    ) -> Collection:
        """Append search results, (asset id, start, end), other selects, or any of them as JSON.

        With `keep_unknown`, a moment whose asset the index does not have is kept as "removed".
        If a moment is wrong, none is added, and the error names it: as "Moment 3", or by its
        entry in `labels`.
        """
        given = resolve.several(moments)
        with self._database.snapshot() as snapshot:
            new = keeping.as_selects(snapshot, given, keep_unknown, labels)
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
            collections.position_of(transaction, found, number)  # Raises if it is in another.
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
    """Collapses white space, so that two names never differ only in their spaces."""
    words = arguments.prose("The name", name, limits.COLLECTION_NAME_CHARACTERS).split()
    if not words:
        raise VindexError("A collection needs a name.")
    return " ".join(words)
