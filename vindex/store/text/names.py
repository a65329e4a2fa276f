"""The words in each asset's path, own id and metadata."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from vindex.store.db.handles import Transaction
from vindex.store.db.sets import IDS, among
from vindex.store.schema import assets, names, stale_names, volumes
from vindex.store.text.full_text import FullText, Lookup, phrase
from vindex.store.text.terms import name_terms, split_at_capitals

# Separates two names. The index treats it as a term, but `terms` never produces it.
BREAK = "\u00a6"
_ROWS_AT_ONCE = 1000


@dataclass(frozen=True)
class Named:
    key: int
    content: int | None
    stored: str
    terms: str

    @property
    def asset(self) -> int:
        return self.key

    @property
    def labels(self) -> list[str]:
        """For each name between two breaks, the text that a hit shows."""
        return list(json.loads(self.stored))


INDEX = FullText(
    "name_terms",
    select(names.c.asset, assets.c.content, names.c.labels, names.c.terms).join_from(names, assets),
    names.c.terms,
    among(assets.c.content, IDS),
    lambda row: Named(*row),
)


def whole(terms: Sequence[str]) -> Lookup:
    """Finds the assets that have exactly these terms as one of their names."""
    bounded = [BREAK, *terms, BREAK]
    return Lookup(phrase(bounded), " ".join(bounded))


def refresh(transaction: Transaction) -> None:
    """Indexes the assets that triggers have marked as changed. SQL cannot split names itself."""
    if not transaction.driver.execute("SELECT 1 FROM stale_names LIMIT 1").fetchone():
        return
    stale = select(stale_names.c.asset)
    transaction.sql.execute(names.delete().where(names.c.asset.in_(stale)))
    root = select(volumes.c.path).where(volumes.c.number == assets.c.volume).scalar_subquery()
    changed = transaction.sql.execute(
        select(assets, root.label("root")).where(assets.c.number.in_(stale))
    )
    for rows in changed.partitions(_ROWS_AT_ONCE):
        transaction.sql.execute(names.insert(), list(map(_indexed, rows)))
    transaction.sql.execute(stale_names.delete())


def _indexed(row: Any) -> dict[str, Any]:
    """A name is also kept unsplit, so that "youtube" finds `YouTube`."""
    runs: dict[str, str] = {}
    for name, label in _names(row):
        for form in (split_at_capitals(name), name):
            runs.setdefault(" ".join(name_terms(form)), label)
    runs.pop("", None)
    joined = f" {BREAK} ".join(["", *runs, ""]).strip()
    return {"asset": row.number, "labels": json.dumps(list(runs.values())), "terms": joined}


def _names(row: Any) -> Iterator[tuple[str, str]]:
    """Each name, with the text that a hit shows. Folders above the library's root are left out."""
    above = os.path.dirname(row.root or os.path.dirname(row.path or ""))
    for path in (
        row.path and row.path.removeprefix(above),
        os.path.basename(row.master_path or ""),
    ):
        if path:
            yield from (
                (part, path.lstrip(os.sep)) for part in os.path.splitext(path)[0].split(os.sep)
            )
    texts = _texts([row.asset_id if row.own_id else None, json.loads(row.metadata)])
    yield from ((text, text) for text in texts)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str | int) and not isinstance(value, bool):
        yield str(value)
