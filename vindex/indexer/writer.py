"""What every kind of write to an index needs: its transactions, its space and its progress."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vindex.errors import CancelledError, UnreachableError, VindexError
from vindex.models.space import Analysis, Space
from vindex.records import Progress
from vindex.store import Snapshot, Transaction
from vindex.store.db.database import WriteAccess
from vindex.store.vectors import compaction, embeddings, events, frames
from vindex.system import disk


def require_unchanged(path: str, stamp: str | None) -> None:
    """Raises if a file has changed since it had this stamp: what was read may be other footage."""
    if stamp is None or disk.stamp_as_read(path) != stamp:
        raise UnreachableError("it changed while it was being read; the next build will try again")


@dataclass(frozen=True)
class ProgressReporter:
    progress: Callable[[Progress], object] | None = None
    cancelled: Callable[[], bool] | None = None

    @classmethod
    def of(cls, progress: Any, cancel: Any) -> "ProgressReporter":
        if not callable(progress or print) or not (cancel is None or hasattr(cancel, "is_set")):
            raise VindexError("progress must be a function, and cancel a threading.Event.")
        return cls(progress, cancel and cancel.is_set)

    def check_cancelled(self) -> None:
        if self.cancelled and self.cancelled():
            raise CancelledError(
                "Stopped. What was finished is kept, and the next run goes on from there."
            )

    def report(self, progress: Progress) -> None:
        if self.progress:
            self.progress(progress)
        self.check_cancelled()


@dataclass(frozen=True)
class Writer:
    access: WriteAccess
    folder: Path
    space: Space
    reporter: ProgressReporter
    last_edit: int = 0  # Users' edits after this one are later than the work, and win over it.

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        return self.access.snapshot()

    def transaction(self) -> AbstractContextManager[Transaction]:
        """Keep it brief: no one else can write until it ends."""
        return self.access.transaction()

    @contextmanager
    def storing(self, path: str, stamp: str | None) -> Iterator[Transaction]:
        """The transaction for anything that was derived from a file: vectors, pictures or words.

        `stamp` is the one that the file had before it was read.
        """
        require_unchanged(path, stamp)
        with self.transaction() as transaction:
            yield transaction

    def has_embedded(self, snapshot: Snapshot, content: int) -> bool:
        return embeddings.find(snapshot, self.space.stored, content) is not None

    def publish(self, transaction: Transaction, content: int, analysis: Analysis) -> None:
        """A video becomes searchable all at once."""
        if self.has_embedded(transaction, content):
            return
        stored, counts = self.space.stored, (len(analysis.frames), len(analysis.event_vectors))
        number = embeddings.add(transaction, stored, content, *counts)
        frames.write(transaction, stored, number, analysis.frames, analysis.slots)
        events.write(transaction, number, analysis.event_bounds, analysis.event_vectors)

    def compact(self, busy: bool = False) -> None:
        def check_cancelled() -> None:
            self.reporter.report(Progress("optimising"))

        compaction.compact_if_due(
            self.access, self.folder, self.space.stored, check_cancelled, busy
        )
