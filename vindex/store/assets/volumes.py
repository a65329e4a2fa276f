"""A volume is the files under one library root, mount point or linked folder.

If they all vanish at once, their drive was unplugged, and they were not deleted. Two memory cards
that were mounted at the same place in turn are two volumes with the same path.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sqlalchemy import exists, select

from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.db.sets import among
from vindex.store.schema import assets, volumes


@dataclass(frozen=True)
class Volume:
    number: int
    path: str
    inode: str | None  # of the folder, when it was last seen
    is_guess: bool  # Its files were added one by one, so `path` is merely their parent folder.


def read(snapshot: Snapshot) -> dict[int, Volume]:
    """Newest first."""
    rows = snapshot.sql.execute(select(volumes).order_by(volumes.c.number.desc()))
    return {row.number: Volume(*row) for row in rows}


def files(snapshot: Snapshot, number: int) -> Iterator[tuple[str, str | None]]:
    """Yields the path and stamp of each of a volume's files."""
    statement = select(assets.c.path, assets.c.stamp).where(
        assets.c.volume == number, ~assets.c.vacated
    )
    with snapshot.sql.execute(statement) as rows:
        yield from ((row.path, row.stamp) for row in rows)


def create(transaction: Transaction, path: str, inode: str | None, is_guess: bool) -> int:
    values = {"path": path, "inode": inode, "is_guess": is_guess}
    number: int = transaction.sql.execute(volumes.insert(), values).lastrowid
    return number


def write(transaction: Transaction, volume: Volume) -> None:
    transaction.sql.execute(volumes.update().where(volumes.c.number == volume.number), vars(volume))


def merge(transaction: Transaction, numbers: Iterable[int], into: int) -> None:
    parts = [number for number in numbers if number != into]
    transaction.sql.execute(assets.update().where(among(assets.c.volume, parts)), {"volume": into})
    transaction.sql.execute(volumes.delete().where(among(volumes.c.number, parts)))


def remove_empty(transaction: Transaction) -> None:
    transaction.sql.execute(
        volumes.delete().where(~exists().where(assets.c.volume == volumes.c.number))
    )
