"""Changes to assets that need no decoding. Each is one brief transaction, also during a build."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from vindex.errors import NotFoundError, VindexError
from vindex.indexer.reconcile.mounts import Mounted
from vindex.indexer.scan import walk
from vindex.media.metadata.timecode import Timecode
from vindex.store import Transaction
from vindex.store.assets import assets, locations, tombstones
from vindex.store.assets.assets import StoredAsset
from vindex.store.assets.conditions import Filter, Selection
from vindex.store.db.database import WriteAccess


@dataclass(frozen=True)
class Details:
    """What a host says about an asset. None leaves a thing as it is."""

    metadata: Mapping[str, Any] | None = None
    master: str | None = None
    timecode: str | None = None


def master_timecode(details: Details, rate: Fraction | None) -> str | None:
    if not details.timecode:
        return None
    if rate is None:
        raise VindexError("This asset has no frame rate, so it cannot have a timecode.")
    return str(Timecode.parse(details.timecode, rate))


def describe(transaction: Transaction, entry: StoredAsset, details: Details) -> None:
    if details.metadata is not None:
        assets.set_metadata(transaction, entry.number, details.metadata)
    if details.master is not None:
        assets.update(transaction, entry.number, master_path=details.master or None)
    if details.timecode is not None:
        rate = entry.asset.frame_rate
        label = master_timecode(details, rate)
        assets.update(
            transaction, entry.number, master_timecode=label, master_rate=label and str(rate)
        )


def merged(target: Any, patch: Any) -> Any:
    """A JSON merge patch (RFC 7396): objects merge, null deletes, and all else replaces."""
    if not isinstance(patch, Mapping):
        return patch
    result = dict(target) if isinstance(target, Mapping) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value)
    return result


def relocate(transaction: Transaction, entry: StoredAsset, path: str) -> None:
    """Take the caller's word that this is the same video, if it is at least the same size."""
    other, file = locations.at_path(transaction, path), walk.Scanner().named(path)
    if entry.file is None:
        raise VindexError(
            f"{entry.asset.asset_id!r} was imported as features. Give it a path as its master."
        )
    if entry.size not in (None, file.size):
        raise VindexError(
            f"{path} is not the same size as the file that was indexed. Use add() to index it."
        )
    if other and other.number != entry.number:
        if other.described or other.video != entry.content:
            raise VindexError(f"{path} is already the asset {other.asset_id!r}.")
        return assets.take_over(transaction, entry.number, other.number)  # A build saw it first.
    failure = {"failure": None} if entry.content else {}
    # Without its times, the stamp has the next build read the bytes to make sure.
    return assets.update(
        transaction,
        entry.number,
        path=path,
        volume=Mounted(transaction, [file]).volume(transaction, file.anchor),
        stamp=str(file.size),
        inode=file.inode,
        **dict.fromkeys(("offline", "vacated", "gone"), False),
        **failure,
    )


def remove(access: WriteAccess, selections: Sequence[tuple[str, Selection]]) -> int:
    """A name that is an asset's id means that asset alone, whatever folder is called the same."""
    entries: dict[int, StoredAsset] = {}
    paths: list[str] = []
    with access.transaction() as transaction:
        for name, selection in selections:
            found = [one for id_ in selection.ids if (one := assets.with_id(transaction, id_))]
            if not found:
                places = [*selection.paths, *(path for _, path in selection.unless_ids)]
                paths += places
                found = list(assets.listing(transaction, Filter((selection,))))
                if not tombstones.forget_under(transaction, places) and not found:
                    raise NotFoundError(
                        f"The index has no asset or folder {name!r}, so nothing was removed."
                    )
            entries |= {entry.number: entry for entry in found}
        paths += filter(None, (entry.file for entry in entries.values()))
        others = [entry.asset.asset_id for entry in entries.values()]
        others += filter(None, (entry.digest for entry in entries.values()))
        tombstones.note_removal(transaction, paths, others)
        assets.remove(transaction, entries)
    return len(entries)


def reclaim(access: WriteAccess) -> None:
    """Free the space of videos that are of no more use. Only for the holder of the build's lock."""
    with access.snapshot() as snapshot:
        unused = tombstones.unused_contents(snapshot)
    access.each(unused, tombstones.reclaim)
