"""What is said, in FTS5. A phrase is found whole, also across cues and in unspaced scripts."""

import bisect
import functools
import itertools
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import (
    ColumnElement,
    Integer,
    Select,
    bindparam,
    column,
    func,
    select,
    table,
)

from vindex.errors import VindexError
from vindex.media.tracks import Subtitles
from vindex.media.video import Cue
from vindex.store.full_text import FullText
from vindex.store.handles import Snapshot, Transaction
from vindex.store.schema import assets, contents, passages
from vindex.store.sets import IDS, among, encoded
from vindex.store.terms import terms as terms

TRANSCRIBED = "transcribed"  # begins the name of a track whose cues are single words
FORCED = "forced"  # and of one that only translates signs and foreign speech
MOST_TERMS = 48
_LEAST_SUBTITLED = 0.05  # of a video. Sparser subtitles are taken to be forced ones.
_PASSAGE_TERMS = 192
_LONGEST_PAUSE = 10.0  # Words further apart than this are no phrase.
_INDEX = table("passage_terms", column("rowid"), column("passage_terms"))
_HOLDER = select(assets.c.content).where(assets.c.number == passages.c.asset).scalar_subquery()
_ROWS = select(
    func.coalesce(passages.c.content, _HOLDER).label("content"),
    passages.c.asset,
    passages.c.own,
    passages.c.cues,
    passages.c.terms,
)
# Built once, since a search may run it for hundreds of videos.
_ROWS_IN = _ROWS.where(
    among(passages.c.content, IDS)
    | passages.c.asset.in_(select(assets.c.number).where(among(assets.c.content, IDS))),
    func.instr(passages.c.terms, bindparam("phrase")) > 0,
).order_by(passages.c.id)


@dataclass(frozen=True)
class Spoken:
    content: int
    asset: int | None  # if the words come from a subtitle file beside one copy
    cue: Cue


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


def phrase_terms(words: str) -> list[str]:
    found = terms(words)
    if not 0 < len(found) <= MOST_TERMS:
        raise VindexError(
            f"Spoken words to look for must be 1 to {MOST_TERMS} words, not {len(found)}."
        )
    return found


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


def is_rare(snapshot: Snapshot, words: str, most_passages: int) -> bool:
    beyond = select(_INDEX.c.rowid).where(_matches(words)).offset(most_passages).limit(1)
    return snapshot.sql.scalar(beyond) is None


def find(snapshot: Snapshot, words: str) -> Iterator[Spoken]:
    """Everywhere, lazily, in the order of indexing."""
    statement = _ROWS.join(_INDEX, _INDEX.c.rowid == passages.c.id).where(_matches(words))
    return _occurrences(snapshot, statement.order_by(_INDEX.c.rowid), words)


def find_in(snapshot: Snapshot, words: str, ids: Collection[int]) -> Iterator[Spoken]:
    """In a few contents, by reading through them, with the subtitle files of all their copies."""
    values = {"ids": encoded(ids), "phrase": " ".join(phrase_terms(words))}
    return _occurrences(snapshot, _ROWS_IN, words, values)


def _of(content: int, asset: int) -> ColumnElement[bool]:
    return (passages.c.content == content) | (passages.c.asset == asset)


def _matches(words: str) -> ColumnElement[bool]:
    # Terms hold no quotes or operators, so inside these quotes they are only text.
    return _INDEX.c.passage_terms.match(f'"{" ".join(phrase_terms(words))}"')


def _cues(row: Any) -> list[Cue]:
    return [Cue(start, end, text) for start, end, text, _ in json.loads(row.cues)]


def _occurrences(
    snapshot: Snapshot, statement: Select[*tuple[Any, ...]], words: str, values: Any = None
) -> Iterator[Spoken]:
    phrase = phrase_terms(words)
    with snapshot.sql.execute(statement, values) as rows:
        for row in rows:
            for cue in _phrase_in(row, phrase) if row.content else ():
                yield Spoken(row.content, row.asset, cue)


def _phrase_in(row: Any, phrase: list[str]) -> Iterator[Cue]:
    """The cues that hold it, joined, wherever it begins in the passage's own."""
    stored, said = json.loads(row.cues), row.terms.split()
    ends = list(itertools.accumulate(count for *_, count in stored))
    for at in (at for at, term in enumerate(said) if term == phrase[0]):
        first, last = (bisect.bisect(ends, term) for term in (at, at + len(phrase) - 1))
        if first < row.own and said[at : at + len(phrase)] == phrase:
            run = [Cue(start, end, text) for start, end, text, _ in stored[first : last + 1]]
            if all(b.start - a.end < _LONGEST_PAUSE for a, b in itertools.pairwise(run)):
                text = " ".join(cue.text for cue in run)
                yield Cue(run[0].start, max(cue.end for cue in run), text)
