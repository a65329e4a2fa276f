"""Finds the footage of stored selects, as it is now."""

import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass

from vindex.query.ranking import moment_of
from vindex.query.types import Hit
from vindex.records import Select
from vindex.store import Snapshot
from vindex.store.assets import assets
from vindex.store.assets.assets import StoredAsset
from vindex.store.assets.collections import StoredSelect


@dataclass(frozen=True)
class Located:
    select: Select
    kept: StoredSelect
    entry: StoredAsset | None  # None if the select has a problem


def locate(snapshot: Snapshot, stored: Mapping[int, StoredSelect]) -> list[Located]:
    """A select stays with its own asset. Failing that, any asset with the same bytes will do."""
    holders = assets.with_digests(snapshot, {one.digest for one in stored.values() if one.digest})
    owners = {(one.asset.asset_id, one.digest): one for some in holders.values() for one in some}
    lost = {one.asset_id for one in stored.values() if (one.asset_id, one.digest) not in owners}
    successors = assets.with_ids(snapshot, lost)
    is_replaced = functools.cache(StoredAsset.is_replaced)

    def located(number: int, kept: StoredSelect) -> Located:
        own, copies = owners.get((kept.asset_id, kept.digest)), holders.get(kept.digest or "", [])
        for entry in [own] if own and not is_replaced(own) else copies:
            if kept.end <= (entry.asset.duration or 0) + 0.001 and not is_replaced(entry):
                return Located(_alive(number, kept, entry), kept, entry)
        return Located(_dead(number, kept, own or successors.get(kept.asset_id)), kept, None)

    return [located(*one) for one in stored.items()]


def _alive(number: int, kept: StoredSelect, entry: StoredAsset) -> Select:
    moment = moment_of(Hit([entry], kept.start, kept.end, 0))
    return Select(
        number,
        moment.asset_id,
        moment.path,
        *(kept.start, kept.end, kept.note, kept.said, kept.exact),
        frame_rate=moment.frame_rate,
        start_timecode=moment.start_timecode,
        end_timecode=moment.end_timecode,
        offline=moment.offline or bool(entry.file and not os.path.exists(entry.file)),
    )


def _dead(number: int, kept: StoredSelect, entry: StoredAsset | None) -> Select:
    return Select(
        number,
        kept.asset_id,
        entry.asset.path if entry else kept.path,
        *(kept.start, kept.end, kept.note, kept.said, kept.exact),
        problem="replaced" if entry else "removed",
    )
