"""What is said, in overlapping passages, so that a phrase is found whole, also across cues."""

import functools
import itertools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import (
    ColumnElement,
    Integer,
    Select,
    bindparam,
    func,
    select,
)

from vindex.media.types import Cue, Subtitles
from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.db.sets import IDS, among
from vindex.store.schema import assets, contents, passages
from vindex.store.text.full_text import FullText
from vindex.store.text.terms import terms

TRANSCRIBED = "transcribed"  # begins the name of a track whose cues are single words
FORCED = "forced"  # and of one that only translates signs and foreign speech
MOST_TERMS = 48
_LEAST_SUBTITLED = 0.05  # of a video. Sparser subtitles are taken to be forced ones.
_PASSAGE_TERMS = 192
_HOLDER = select(assets.c.content).where(assets.c.number == passages.c.asset).scalar_subquery()


@dataclass(frozen=True)
class Passage:
    key: int
    content: int | None  # None for the subtitles of a file that failed
    asset: int | None  # if the words come from a subtitle file beside one copy
    track: str
    own: int
    stored: str
    terms: str

    @property
    def is_transcribed(self) -> bool:
        return self.track.startswith(TRANSCRIBED)

    @functools.cached_property
    def cues(self) -> list[Cue]:
        return [Cue(start, end, text) for start, end, text, _ in self._stored]

    @functools.cached_property
    def ends(self) -> list[int]:
        """For each cue, the number of terms up to its end."""
        return list(itertools.accumulate(count for *_, count in self._stored))

    @functools.cached_property
    def _stored(self) -> Any:
        return json.loads(self.stored)


_PASSAGES = select(
    passages.c.id,
    func.coalesce(passages.c.content, _HOLDER),
    *passages.c["asset", "track", "own", "cues", "terms"],
)
INDEX = FullText(
    "passage_terms",
    _PASSAGES,
    passages.c.terms,
    among(passages.c.content, IDS)
    | passages.c.asset.in_(select(assets.c.number).where(among(assets.c.content, IDS))),
    lambda row: Passage(*row),
)


def beside(snapshot: Snapshot, passage: Passage, step: Literal[-1, 1]) -> Passage | None:
    """The one before or after it in its track."""
    owner, number = ("asset", passage.asset) if passage.asset else ("content", passage.content)
    values = {"owner": number, "track": passage.track, "key": passage.key}
    row = snapshot.sql.execute(_beside(owner, step), values).first()
    return Passage(*row) if row else None


@functools.cache
def _beside(owner: str, step: int) -> Select[*tuple[Any, ...]]:
    key, given = passages.c.id, bindparam("key", type_=Integer)
    track = _PASSAGES.where(
        passages.c[owner] == bindparam("owner"), passages.c.track == bindparam("track")
    ).limit(1)
    return (
        track.where(key > given).order_by(key)
        if step > 0
        else track.where(key < given).order_by(key.desc())
    )


def add(
    transaction: Transaction,
    track: str,
    cues: Sequence[Cue],
    *,
    content: int | None = None,
    asset: int | None = None,
) -> None:
    """Each passage runs on into the next by the longest phrase, so none is split."""
    cue_terms, rows, first = [terms(cue.text) for cue in cues], [], 0

    def reach(start: int, count: int) -> int:
        while start < len(cues) and count > 0:
            count -= max(1, len(cue_terms[start]))
            start += 1
        return start

    while first < len(cues):
        own = reach(first, _PASSAGE_TERMS)
        stop = reach(own, MOST_TERMS)
        stored = [
            (round(cue.start, 3), round(cue.end, 3), cue.text, len(words))
            for cue, words in zip(cues[first:stop], cue_terms[first:stop], strict=True)
        ]
        joined = " ".join(term for words in cue_terms[first:stop] for term in words)
        rows.append(
            {
                "content": content,
                "asset": asset,
                "track": track,
                "own": own - first,
                "cues": json.dumps(stored),
                "terms": joined,
            }
        )
        first = own
    if rows:
        transaction.sql.execute(passages.insert(), rows)


def add_subtitles(
    transaction: Transaction,
    subtitles: Subtitles,
    *,
    content: int | None = None,
    asset: int | None = None,
) -> None:
    name = f"{FORCED} {subtitles.name}" if subtitles.forced else subtitles.name
    add(transaction, name, subtitles.cues, content=content, asset=asset)


def remove_subtitle_files(transaction: Transaction, asset: int) -> None:
    transaction.sql.execute(passages.delete().where(passages.c.asset == asset))


def extend_transcription(
    transaction: Transaction, content: int, channel: int, cues: Sequence[Cue]
) -> None:
    """The last passages are written again, so that a phrase may cross from them to the new cues."""
    track = f"{TRANSCRIBED} {channel}"
    own = (passages.c.content == content) & (passages.c.track == track)
    last = transaction.sql.execute(
        select(passages).where(own).order_by(passages.c.id.desc()).limit(2)
    ).all()
    transaction.sql.execute(passages.delete().where(passages.c.id.in_([row.id for row in last])))
    before = [cue for row in reversed(last) for cue in _cues(row)[: row.own]]
    add(transaction, track, [*before, *cues], content=content)


def mark_heard(transaction: Transaction, content: int, heard: float) -> bool:
    """False if the video was removed meanwhile."""
    marking = contents.update().where(contents.c.id == content).values(transcribed=heard)
    return bool(transaction.sql.execute(marking).rowcount)


def untranscribed(snapshot: Snapshot, content: int, asset: int) -> tuple[float, float] | None:
    """From when until when, or None if the video is done, has full subtitles or is gone."""
    due = (contents.c.id == content) & (contents.c.transcribed < contents.c.duration)
    row = snapshot.sql.execute(
        select(contents.c.transcribed, contents.c.duration).where(due)
    ).first()
    if row is None or full_subtitles(tracks(snapshot, content, asset), row.duration):
        return None
    return row.transcribed, row.duration


def full_subtitles(found: Mapping[str, list[Cue]], duration: float) -> list[list[Cue]]:
    return [
        cues
        for name, cues in found.items()
        if not name.startswith((TRANSCRIBED, FORCED))
        and sum(cue.end - cue.start for cue in cues) >= _LEAST_SUBTITLED * duration
    ]


def tracks(snapshot: Snapshot, content: int, asset: int) -> dict[str, list[Cue]]:
    found: dict[str, list[Cue]] = {}
    for row in snapshot.sql.execute(
        select(passages).where(_of(content, asset)).order_by(passages.c.id)
    ):
        found.setdefault(row.track, []).extend(_cues(row)[: row.own])
    return found


def _of(content: int, asset: int) -> ColumnElement[bool]:
    return (passages.c.content == content) | (passages.c.asset == asset)


def _cues(row: Any) -> list[Cue]:
    return [Cue(start, end, text) for start, end, text, _ in json.loads(row.cues)]
