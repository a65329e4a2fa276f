"""The thumbnails of each video, in albums of a minute or two."""

from sqlalchemy import exists, select

from vindex.media.shots import album
from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.schema import landmarks, pictures

_HOLDING = "SELECT album FROM pictures WHERE content = ? AND start <= ? ORDER BY start DESC LIMIT 1"


def replace(transaction: Transaction, content: int, albums: dict[float, bytes]) -> None:
    """`albums` has each under the second at which it begins. The first begins at 0."""
    transaction.sql.execute(pictures.delete().where(pictures.c.content == content))
    rows = [{"content": content, "start": start, "album": data} for start, data in albums.items()]
    transaction.sql.execute(pictures.insert(), rows)


def at(snapshot: Snapshot, content: int, second: float) -> bytes | None:
    # A hit's start is rounded to the millisecond, perhaps to just before its cut.
    second += 0.001
    row = snapshot.driver.execute(_HOLDING, (content, second)).fetchone()
    return album.picture_at(row[0], second) if row else None


def lacking(snapshot: Snapshot) -> list[int]:
    """Videos without thumbnails, from format 0001. Imported features have no landmarks or file."""
    has_some = exists().where(pictures.c.content == landmarks.c.content)
    return list(snapshot.sql.scalars(select(landmarks.c.content).where(~has_some)))
