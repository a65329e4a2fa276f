"""A *content* is one video by its hash, with the properties that do not depend on any model."""

import dataclasses
from fractions import Fraction
from typing import Any

import numpy as np
from sqlalchemy import select

from vindex.media.types import LANDMARK, Landmarks, VideoInfo
from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.schema import assets, contents, landmarks

FOOTAGE_COLUMNS = [contents.c[field.name] for field in dataclasses.fields(VideoInfo)]


def footage_of(row: Any) -> VideoInfo:
    values = {column.name: getattr(row, column.name) for column in FOOTAGE_COLUMNS}
    values["frame_rate"] = row.frame_rate and Fraction(row.frame_rate)
    return VideoInfo(**values)


def find(snapshot: Snapshot, digest: str) -> int | None:
    found: int | None = snapshot.sql.scalar(
        select(contents.c.id).where(contents.c.digest == digest)
    )
    return found


def exists(snapshot: Snapshot, content: int) -> bool:
    return snapshot.sql.scalar(select(contents.c.id).where(contents.c.id == content)) is not None


def add(
    transaction: Transaction, digest: str, footage: VideoInfo, marks: Landmarks | None = None
) -> int:
    values = vars(footage) | {"frame_rate": footage.frame_rate and str(footage.frame_rate)}
    content: int = transaction.sql.execute(contents.insert(), values | {"digest": digest}).lastrowid
    if marks is not None:
        transaction.sql.execute(landmarks.insert(), {"content": content, "data": marks.tobytes()})
    return content


def read_landmarks(snapshot: Snapshot, content: int) -> Landmarks:
    data = snapshot.sql.scalar(select(landmarks.c.data).where(landmarks.c.content == content))
    return np.frombuffer(data or b"", LANDMARK)


def read(snapshot: Snapshot, content: int) -> VideoInfo:
    statement = select(*FOOTAGE_COLUMNS).where(contents.c.id == content)
    return footage_of(snapshot.sql.execute(statement).one())


def incomplete(snapshot: Snapshot) -> list[int]:
    """Videos whose header an older version read, keeping no specs or no time zone."""
    lacks_specs = contents.c.specs.is_(None) & contents.c.frame_rate.is_not(None)
    return list(
        snapshot.sql.scalars(select(contents.c.id).where(lacks_specs | contents.c.needs_probe))
    )


def sparse(snapshot: Snapshot) -> list[int]:
    """Videos that an older version indexed, with too few pictures to show their actions."""
    held = select(assets.c.content).where(assets.c.content == contents.c.id).exists()
    return list(snapshot.sql.scalars(select(contents.c.id).where(contents.c.is_sparse, held)))


def replace(transaction: Transaction, content: int, footage: VideoInfo) -> None:
    values = vars(footage) | {"frame_rate": str(footage.frame_rate), "needs_probe": False}
    transaction.sql.execute(contents.update().where(contents.c.id == content), values)
