"""Videos by their bytes, and the facts about each that no model changes."""

import dataclasses
from fractions import Fraction
from typing import Any

import numpy as np
from sqlalchemy import select

from vindex.media.video import LANDMARK, Footage, Landmarks
from vindex.store.handles import Snapshot, Transaction
from vindex.store.schema import contents, landmarks

FOOTAGE_COLUMNS = [contents.c[field.name] for field in dataclasses.fields(Footage)]


def footage_of(row: Any) -> Footage:
    values = {column.name: getattr(row, column.name) for column in FOOTAGE_COLUMNS}
    values["frame_rate"] = row.frame_rate and Fraction(row.frame_rate)
    return Footage(**values)


def find(snapshot: Snapshot, digest: str) -> int | None:
    found: int | None = snapshot.sql.scalar(
        select(contents.c.id).where(contents.c.digest == digest)
    )
    return found


def exists(snapshot: Snapshot, content: int) -> bool:
    return snapshot.sql.scalar(select(contents.c.id).where(contents.c.id == content)) is not None


def add(
    transaction: Transaction, digest: str, footage: Footage, marks: Landmarks | None = None
) -> int:
    values = vars(footage) | {"frame_rate": footage.frame_rate and str(footage.frame_rate)}
    content: int = transaction.sql.execute(contents.insert(), values | {"digest": digest}).lastrowid
    if marks is not None:
        transaction.sql.execute(landmarks.insert(), {"content": content, "data": marks.tobytes()})
    return content


def read_landmarks(snapshot: Snapshot, content: int) -> Landmarks:
    data = snapshot.sql.scalar(select(landmarks.c.data).where(landmarks.c.content == content))
    return np.frombuffer(data or b"", LANDMARK)
