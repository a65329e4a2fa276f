"""Stores the text in the picture. It is indexed by trigrams, so a misread word is still found."""

import dataclasses
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy import bindparam, select

from vindex.media.text import ocr_lines as geometry
from vindex.media.text.ocr_lines import GAP_SECONDS, TextLine
from vindex.media.types import Cue
from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.db.sets import IDS, among
from vindex.store.schema import contents, shown
from vindex.store.text.full_text import FullText
from vindex.store.text.terms import UNSPACED, terms

if TYPE_CHECKING:  # The database imports this module, to reindex after a migration.
    from vindex.store.db.database import WriteAccess

BREAK = "|"  # separates two lines
_LOOK_ALIKES = str.maketrans("01i5", "olls")
_CHARACTER = re.compile(f"[{UNSPACED}]")
_PAGES_OF_SEGMENTS = "SELECT count(*) FROM shown_letters_idx GROUP BY segid"
_MERGE = "INSERT INTO shown_letters (shown_letters, rank) VALUES ('merge', ?)"
_SCATTERED_SHARE = 0.02  # Segments are merged once this share of pages is outside the largest.
_MERGED_PAGES = 2000  # in one transaction


@dataclass(frozen=True)
class Shown:
    """A line of text, followed by the lines that a reader would read next."""

    key: int
    content: int
    stored: str
    letters: str
    asset = None

    @property
    def lines(self) -> list[Cue]:
        return [Cue(*line[:3]) for line in json.loads(self.stored)]

    @property
    def height(self) -> float:
        _, top, _, bottom = _own_line(self.stored).box
        return bottom - top


_ROWS = select(shown.c.id, shown.c.content, shown.c.lines, shown.c.letters)
_ENDING = _ROWS.where(
    shown.c.content == bindparam("content"),
    shown.c.end.between(bindparam("first"), bindparam("last")),
)
INDEX = FullText(
    "shown_letters", _ROWS, shown.c.letters, among(shown.c.content, IDS), lambda row: Shown(*row)
)
LOGOS = dataclasses.replace(INDEX, rows=_ROWS.where(shown.c.logo))
NOT_LOGOS = dataclasses.replace(INDEX, rows=_ROWS.where(~shown.c.logo))


def folded(text: str) -> str:
    """Replaces the letters and digits that OCR confuses, such as 0 and o, by one of them."""
    return text.translate(_LOOK_ALIKES)


def letters(words: Iterable[str]) -> str:
    """Terms as the index holds them. A character that is a word is tripled, to fill a trigram."""
    return _CHARACTER.sub(lambda match: 3 * match[0], folded(" ".join(words)))


def ending(snapshot: Snapshot, content: int, time: float, other: float) -> list[Shown]:
    """The lines that leave the screen between two times."""
    values = {"content": content, "first": min(time, other), "last": max(time, other)}
    return [Shown(*row) for row in snapshot.sql.execute(_ENDING, values)]


def seconds_read(snapshot: Snapshot, content: int) -> float:
    statement = select(contents.c.text_read).where(contents.c.id == content)
    return float(snapshot.sql.execute(statement).scalar_one())


def extend(
    transaction: Transaction, content: int, found: Sequence[TextLine], start: float, end: float
) -> None:
    """Adds the lines of the stretch from `start` to `end`. A video's first replaces all it had.

    The last lines of the stretch before are written again, since they may still be showing.
    """
    sql, own = transaction.sql, shown.c.content == content
    duration = sql.execute(select(contents.c.duration).where(contents.c.id == content)).scalar_one()
    if start == 0:
        sql.execute(shown.delete().where(own))
    recent = own & (shown.c.end > start - GAP_SECONDS)
    before = sql.scalars(select(shown.c.lines).where(recent)).all()
    sql.execute(shown.delete().where(recent))
    sql.execute(contents.update().where(contents.c.id == content).values(text_read=end))
    lines = geometry.joined([*map(_own_line, before), *found])
    if rows := [_row(content, run) for run in geometry.runs(lines)]:
        sql.execute(shown.insert(), rows)
    if end >= duration:
        every = {row.id: _own_line(row.lines) for row in sql.execute(_ROWS.where(own))}
        logos = geometry.logos(list(every.values()), duration)
        keys = [key for key, line in every.items() if line in logos]
        sql.execute(shown.update().where(among(shown.c.id, keys)).values(logo=True))


def merge_if_due(access: "WriteAccess", check_cancelled: Callable[[], None]) -> None:
    """Merges FTS5's segments, since a look-up has to open every segment for every trigram."""
    with access.snapshot() as snapshot:
        pages = [count for (count,) in snapshot.driver.execute(_PAGES_OF_SEGMENTS)]
    # A negative number starts a merge of all segments, and a positive one goes on with it.
    step = -_MERGED_PAGES * (sum(pages) > (1 + _SCATTERED_SHARE) * max(pages, default=0))
    while step:
        check_cancelled()
        with access.transaction() as transaction:
            before = transaction.driver.total_changes
            transaction.driver.execute(_MERGE, (step,))
            step = _MERGED_PAGES * (transaction.driver.total_changes > before + 1)


def _row(content: int, run: list[TextLine]) -> dict[str, Any]:
    own, *others = run
    stored = [dataclasses.astuple(own), *((line.start, line.end, line.text) for line in others)]
    return {
        "content": content,
        "end": own.end,
        "logo": False,
        "lines": json.dumps(stored),
        "letters": _letters_of(line.text for line in run),
    }


def recomputed(row: Any) -> dict[str, str]:
    """The column of a stored row that depends on how text is split into terms."""
    return {"letters": _letters_of(line[2] for line in json.loads(row.lines))}


def _letters_of(lines: Iterable[str]) -> str:
    return letters([BREAK, *(word for line in lines for word in (*terms(line), BREAK))])


def _own_line(stored: str) -> TextLine:
    start, end, text, confidence, box = json.loads(stored)[0]
    return TextLine(start, end, text, confidence, tuple(box))
