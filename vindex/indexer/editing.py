"""Changes to assets that need no decoding. Each is one brief transaction, also during a build."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from vindex.errors import NotFoundError, VindexError
from vindex.indexer.reconcile.mounts import Mounted
from vindex.indexer.scan import walk
from vindex.media.metadata.timecode import Timecode
from vindex.records import PathLike
from vindex.storage import urls
from vindex.store import Transaction
from vindex.store.assets import assets, edits, locations, tombstones
from vindex.store.assets.assets import StoredAsset
from vindex.store.assets.conditions import Filter, Selection
from vindex.store.db.database import WriteAccess
from vindex.system import arguments


@dataclass(frozen=True)
class Details:
    """What a host says about an asset. None leaves a thing as it is, and "" clears it."""

    metadata: Mapping[str, Any] | None = None
    master: str | None = None
    timecode: str | None = None
    merge: Mapping[str, Any] | None = None  # a patch, applied after `metadata`
    path: str | None = None  # where its file is now


def details_of(
    metadata: Mapping[str, Any] | None,
    master: PathLike | None,
    timecode: str | None,
    merge: Mapping[str, Any] | None = None,
    path: PathLike | None = None,
) -> Details:
    # A master may live on another machine, so its path is kept as given, but for a signature.
    return Details(
        None if metadata is None else arguments.metadata("metadata", metadata),
        "" if master == "" else None if master is None else urls.public(arguments.name(master)),
        timecode if timecode in (None, "") else arguments.text("timecode", timecode, 20),
        None if merge is None else arguments.metadata("merge", merge),
        None if path is None else arguments.footage(path),
    )


def update(transaction: Transaction, entry: StoredAsset, details: Details) -> None:
    """A user's edit. It is logged, so that work which was ordered earlier does not undo it."""
    if details.path is not None:
        _relocate(transaction, entry, details.path)
    describe(transaction, entry, details)
    edits.note_change(transaction, entry.asset.asset_id, vars(details))


def master_timecode(details: Details, rate: Fraction | None) -> str | None:
    if not details.timecode:
        return None
    if rate is None:
        raise VindexError("This asset has no frame rate, so it cannot have a timecode.")
    return str(Timecode.parse(details.timecode, rate))


def describe(transaction: Transaction, entry: StoredAsset, details: Details) -> None:
    metadata = details.metadata
    if details.merge is not None:
        old = entry.asset.metadata if metadata is None else metadata
        metadata = arguments.metadata("metadata", merged(old, details.merge))
    if metadata is not None:
        assets.set_metadata(transaction, entry.number, metadata)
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


def _relocate(transaction: Transaction, entry: StoredAsset, path: str) -> None:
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
    # Without its times, the stamp makes the next build read the bytes to make sure.
    columns: dict[str, Any] = {"stamp": str(file.size), "file_seen": time.time()}
    columns |= {"failure": None} if entry.content else {}
    volume = Mounted(transaction, [file]).volume(transaction, file.anchor)
    return assets.locate(transaction, entry.number, file, volume, **columns)


def remove(access: WriteAccess, selections: Sequence[tuple[str, Selection]]) -> int:
    """A name that is an asset's id means that asset alone, even if a folder has the same name."""
    entries: dict[int, StoredAsset] = {}
    paths: list[str] = []
    with access.transaction() as transaction:
        for name, selection in selections:
            ids = [*selection.ids, *assets.ids_by_file_name(transaction, selection.ids).values()]
            found = list(assets.with_ids(transaction, ids).values())
            if not found:
                places = [*selection.paths, *(path for _, path in selection.unless_ids)]
                paths += places
                found = list(assets.listing(transaction, Filter((selection,))))
                if not tombstones.forget_under(transaction, places) and not found:
                    raise NotFoundError(
                        f"The index has no asset or folder {urls.shown(name)!r}, so nothing was "
                        "removed."
                    )
            entries |= {entry.number: entry for entry in found}
        ids = [entry.asset.asset_id for entry in entries.values()]
        edits.note_removal(transaction, ids, paths, locations.numbered(transaction, entries))
        assets.remove(transaction, entries)
    return len(entries)


def reclaim(access: WriteAccess) -> None:
    """Free the space of videos that are of no more use. Only for the holder of the build's lock."""
    with access.snapshot() as snapshot:
        unused = tombstones.unused_contents(snapshot)
    access.each(unused, tombstones.reclaim)
