"""Finds where the footage of stored selects is now."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

from vindex.query.ranking import moment_of
from vindex.query.types import Hit
from vindex.records import Select
from vindex.store import Snapshot
from vindex.store.assets import assets
from vindex.store.assets.assets import StoredAsset
from vindex.store.assets.collections import StoredSelect
from vindex.system import disk


@dataclass(frozen=True)
class Located:
    select: Select
    kept: StoredSelect
    entry: StoredAsset | None  # None if the select has a problem


def locate(snapshot: Snapshot, stored: Mapping[int, StoredSelect]) -> list[Located]:
    """A select stays with its own asset. Failing that, any asset with the same bytes will do."""
    holders = assets.with_digests(snapshot, {kept.digest or "" for kept in stored.values()})
    owners = {
        (entry.asset.asset_id, entry.digest): entry
        for entries in holders.values()
        for entry in entries
    }
    lost = {kept.asset_id for kept in stored.values() if (kept.asset_id, kept.digest) not in owners}
    successors = assets.with_ids(snapshot, lost)
    is_replaced, exists = functools.cache(StoredAsset.is_replaced), functools.cache(disk.exists)

    def located(select_id: int, kept: StoredSelect) -> Located:
        own, copies = owners.get((kept.asset_id, kept.digest)), holders.get(kept.digest or "", [])
        for entry in [own] if own and not is_replaced(own) else copies:
            if kept.end <= (entry.asset.duration or 0) + 0.001 and not is_replaced(entry):
                is_missing = bool(entry.file and not exists(entry.file))
                return Located(_with_footage(select_id, kept, entry, is_missing), kept, entry)
        successor = own or successors.get(kept.asset_id)
        return Located(_without_footage(select_id, kept, successor), kept, None)

    return [located(select_id, kept) for select_id, kept in stored.items()]


def _with_footage(
    select_id: int, kept: StoredSelect, entry: StoredAsset, is_missing: bool
) -> Select:
    moment = moment_of(Hit([entry], kept.start, kept.end, 0))
    return Select(
        select_id,
        moment.asset_id,
        moment.path,
        *(kept.start, kept.end, kept.note, kept.said, kept.exact),
        frame_rate=moment.frame_rate,
        start_timecode=moment.start_timecode,
        end_timecode=moment.end_timecode,
        offline=moment.offline or is_missing,
        digest=kept.digest,
    )


def _without_footage(select_id: int, kept: StoredSelect, successor: StoredAsset | None) -> Select:
    """`successor` is the select's asset, if that still exists and holds other footage."""
    return Select(
        select_id,
        kept.asset_id,
        successor.asset.path if successor else kept.path,
        *(kept.start, kept.end, kept.note, kept.said, kept.exact),
        problem="replaced" if successor else "removed",
        digest=kept.digest,
    )
