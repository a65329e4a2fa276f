"""Changes to assets that need no decoding."""

import os
from collections.abc import Sequence

from vindex.errors import NotFoundError, VindexError
from vindex.indexer import scan
from vindex.indexer.build import missing
from vindex.store import Transaction, assets, contents
from vindex.store.assets import Entry
from vindex.store.filters import Selection


def relocate(transaction: Transaction, entry: Entry, path: str) -> None:
    """Take the caller's word that this is the same video, if it is at least the same size."""
    if not os.path.isfile(path):
        raise missing(path)
    other, file = assets.at_path(transaction, path), scan.Scanner().single(path)
    if other and other.number != entry.number:
        raise VindexError(f"{path} is already the asset {other.asset.asset_id!r}.")
    if entry.file is None:
        raise VindexError(
            f"{entry.asset.asset_id!r} was imported as features. Give it a path as its master."
        )
    if entry.size not in (None, file.size):
        raise VindexError(
            f"{path} is not the same size as the file that was indexed. Use add() to index it."
        )
    failure = {"failure": None} if entry.content else {}
    # Without its change time, the stamp has the next build read the bytes to make sure.
    assets.update(
        transaction,
        entry.number,
        path=path,
        anchor=file.anchor,
        stamp=str(file.size),
        offline=False,
        **failure,
    )


def remove(transaction: Transaction, selections: Sequence[tuple[str, Selection]]) -> int:
    entries: dict[int, Entry] = {}
    for name, selection in selections:
        found = assets.select_entries(transaction, selection)
        if not found:
            raise NotFoundError(
                f"The index has no asset or folder {name!r}, so nothing was removed."
            )
        entries |= {entry.number: entry for entry in found}
    assets.remove(transaction, entries)
    contents.remove_unused(
        transaction, {entry.content for entry in entries.values() if entry.content}
    )
    return len(entries)
