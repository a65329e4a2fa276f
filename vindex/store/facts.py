"""The facts of each video, apart from its features."""

from sqlalchemy import select

from vindex.media.video import Footage
from vindex.store.contents import FOOTAGE_COLUMNS, footage_of
from vindex.store.handles import Snapshot, Transaction
from vindex.store.schema import contents


def read(snapshot: Snapshot, content: int) -> Footage:
    statement = select(*FOOTAGE_COLUMNS).where(contents.c.id == content)
    return footage_of(snapshot.sql.execute(statement).one())


def incomplete(snapshot: Snapshot) -> list[int]:
    """Videos of the first format, which kept no specs."""
    tests = contents.c.specs.is_(None), contents.c.frame_rate.is_not(None)
    return list(snapshot.sql.scalars(select(contents.c.id).where(*tests)))


def replace(transaction: Transaction, content: int, footage: Footage) -> None:
    values = vars(footage) | {"frame_rate": str(footage.frame_rate)}
    transaction.sql.execute(contents.update().where(contents.c.id == content), values)
