"""Stores subtitles and transcriptions.

Cues are grouped into overlapping passages, so a phrase that crosses cues is whole in some row.
"""

import functools
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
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

# A track's name begins with its kind, unless it is ordinary subtitles.
TRANSCRIBED = "transcribed"  # Its cues are single words.
FORCED = "forced"  # It only translates signs and foreign speech.
MAX_PHRASE_TERMS = 48
_LEAST_SUBTITLED = 0.05  # of a video. Sparser subtitles are taken to be forced ones.
_PASSAGE_TERMS = 192
_ROWS_AT_ONCE = 1000
_terms = functools.lru_cache(maxsize=1024)(terms)  # A cue's terms are needed several times running.
_HOLDER = select(assets.c.content).where(assets.c.number == passages.c.asset).scalar_subquery()


@dataclass(frozen=True)
class Passage:
    key: int
    content: int | None  # None for the subtitles of a file that failed
    asset: int | None  # if the words come from a subtitle file beside one copy
    track: str
    own: int  # how many of its cues come before the overlap with the next passage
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


def neighbour(snapshot: Snapshot, passage: Passage, step: Literal[-1, 1]) -> Passage | None:
    """The passage before or after this one in its track."""
    owner, number = ("asset", passage.asset) if passage.asset else ("content", passage.content)
    values = {"owner": number, "track": passage.track, "key": passage.key}
    row = snapshot.sql.execute(_neighbour(owner, step), values).first()
    return Passage(*row) if row else None


@functools.cache
def _neighbour(owner: str, step: int) -> Select[*tuple[Any, ...]]:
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
    """Stores a track's cues. Each passage overlaps the next by the longest phrase allowed."""
    rows = (
        {"content": content, "asset": asset, "track": track, "own": own} | _columns(passage)
        for own, passage in _passages(cues)
    )
    while batch := list(itertools.islice(rows, _ROWS_AT_ONCE)):
        transaction.sql.execute(passages.insert(), batch)


def _passages(cues: Sequence[Cue]) -> Iterator[tuple[int, Sequence[Cue]]]:
    """Each passage's cues, with the number of them that come before the overlap."""

    def reach(position: int, term_count: int) -> int:
        while position < len(cues) and term_count > 0:
            term_count -= max(1, len(_terms(cues[position].text)))
            position += 1
        return position

    first = 0
    while first < len(cues):
        overlap = reach(first, _PASSAGE_TERMS)
        yield overlap - first, cues[first : reach(overlap, MAX_PHRASE_TERMS)]
        first = overlap


def _columns(cues: Sequence[Cue]) -> dict[str, str]:
    stored = [(round(c.start, 3), round(c.end, 3), c.text, len(_terms(c.text))) for c in cues]
    joined = " ".join(term for cue in cues for term in _terms(cue.text))
    return {"cues": json.dumps(stored), "terms": joined}


def recomputed(row: Any) -> dict[str, str]:
    """The columns of a stored passage that depend on how text is split into terms."""
    return _columns(_cues(row))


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
    """Appends words. The last passages are written again, so that they overlap the new ones."""
    track = f"{TRANSCRIBED} {channel}"
    own = (passages.c.content == content) & (passages.c.track == track)
    last = transaction.sql.execute(
        select(passages).where(own).order_by(passages.c.id.desc()).limit(2)
    ).all()
    transaction.sql.execute(passages.delete().where(passages.c.id.in_([row.id for row in last])))
    before = [cue for row in reversed(last) for cue in _cues(row)[: row.own]]
    add(transaction, track, [*before, *cues], content=content)


def remove_transcription(transaction: Transaction, content: int) -> None:
    own = (passages.c.content == content) & passages.c.track.startswith(TRANSCRIBED)
    transaction.sql.execute(passages.delete().where(own))


def mark_transcribed(transaction: Transaction, content: int, seconds: float) -> None:
    marking = contents.update().where(contents.c.id == content).values(transcribed=seconds)
    transaction.sql.execute(marking)


def seconds_transcribed(snapshot: Snapshot, content: int) -> float:
    statement = select(contents.c.transcribed).where(contents.c.id == content)
    return float(snapshot.sql.execute(statement).scalar_one())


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
