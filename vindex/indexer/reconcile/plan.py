"""Compares what the index knows with what was seen on the disk, and lists the actions to take.

It touches no disk and no index. If `a.mov` was renamed `b.mov`, `c.mov` was deleted and `d.mov` is
new, the plan is: Forget `c.mov`, Move `a.mov` to `b.mov`, and Add `d.mov`.

An *occupant* is the asset that the index has at a file's path. A *taker* is an asset that is moving
to that path. `moves` explains *described*.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from vindex.indexer.reconcile.file_status import IN_PLACE, FileStatus, rewritten, statuses_of
from vindex.indexer.reconcile.moves import Target, is_older, is_same_file, match
from vindex.indexer.reconcile.state import Known, Seen, Sighting
from vindex.records import Change, Problem
from vindex.store.assets.locations import AssetLocation
from vindex.system import disk, stamps
from vindex.system.disk import File


@dataclass(frozen=True)
class Vacate:
    """The asset goes offline and gives up its path, but keeps its id and metadata.

    For example, a described file was deleted, or another card with the same file names is in the
    reader. If `is_moving`, a `Move` follows, and this only frees the path for another asset.
    """

    asset: AssetLocation
    is_gone: bool  # Its file no longer exists, as opposed to being on a drive that is away.
    is_moving: bool = False


@dataclass(frozen=True)
class Offline:
    """The asset goes offline and keeps its path."""

    asset: AssetLocation
    reason: str | None = None  # None for a drive that is unplugged


@dataclass(frozen=True)
class Forget:
    """The asset is removed: its file was deleted, or is a proxy whose master has arrived."""

    asset: AssetLocation
    remember: bool = True  # For a time, it gets its id back if its bytes return.


@dataclass(frozen=True)
class Move:
    """The asset's bytes are now in this file."""

    asset: AssetLocation
    file: File
    replaces: AssetLocation | None = None  # the asset at the new path, which is removed

    @property
    def is_rename(self) -> bool:
        return is_same_file(self.asset, self.file)


@dataclass(frozen=True)
class Reconnect:
    """The asset's file is back, unchanged."""

    asset: AssetLocation
    file: File


@dataclass(frozen=True)
class Update:
    """The file has changed. Its asset keeps its id, and gets whatever the file holds now."""

    asset: AssetLocation
    file: File
    video: int | None  # None if the file has yet to be decoded


@dataclass(frozen=True)
class Add:
    """A new file becomes a new asset."""

    file: File
    video: int | None
    # The file's change time, if it is older than an asset with the same bytes. It is stored so that
    # no later build takes this file for a copy of that asset.
    existed_at: float | None = None


@dataclass(frozen=True)
class AddOffline:
    """A new object is in an archive tier. Its asset is offline until a build can read it."""

    file: File


Action = Vacate | Offline | Forget | Move | Reconnect | Update | Add | AddOffline
_ORDER = get_args(Action)  # The actions that free a path come before those that take one.


@dataclass(frozen=True)
class Plan:
    """A build may stop after any action. The next build's plan goes on from there."""

    actions: Sequence[Action]
    warnings: Sequence[Problem]


def plan(known: Known, seen: Seen) -> Plan:
    return _Planner(known, seen).plan()


def change_of(action: Action) -> Change | None:
    """An action as users are told of it. None for one that they would not notice."""
    match action:
        case Add(file):
            return Change("add", file.path)
        case AddOffline(file):
            return Change("offline", file.path)
        case Update(asset, file, video) if asset.failed or video != asset.video:
            return Change("update", file.path, asset.asset_id)
        case Move(asset, file):
            return Change("move", file.path, asset.asset_id, asset.path)
        case Forget(asset):
            return Change("remove", asset.path, asset.asset_id)
        case Offline(asset) | Vacate(asset, is_moving=False) if not asset.offline:
            return Change("offline", asset.path, asset.asset_id)
    return None


class _Planner:
    def __init__(self, known: Known, seen: Seen) -> None:
        self._known, self._seen = known, seen
        self._statuses = statuses_of(known, seen)
        self._occupants = {asset.path: asset for asset in known.assets if not asset.vacated}
        self._holders: dict[int | None, list[AssetLocation]] = {}
        for asset in known.assets:
            self._holders.setdefault(asset.video, []).append(asset)
        matching = match(self._statuses, list(self._targets()), known.missing)
        self._moves: Mapping[AssetLocation, Target] = matching.moves
        self._takers = {target.file.path: asset for asset, target in self._moves.items()}
        self._warnings = list(matching.warnings)

    def plan(self) -> Plan:
        actions = list[Action]()
        for asset, target in self._moves.items():
            occupant = target.occupant
            ends = occupant and (target.is_copy or self._is_blank(occupant))
            actions.append(Move(asset, target.file, occupant if ends else None))
        for sighting in self._seen.sightings.values():
            actions += self._for_file(sighting)
        for asset in self._known.assets:
            if asset in self._known.missing and asset not in self._moves:
                actions += self._for_missing(asset)
        actions += map(AddOffline, self._seen.archived)
        return Plan(sorted(actions, key=lambda action: _ORDER.index(type(action))), self._warnings)

    def _targets(self) -> Iterator[Target]:
        """The files that are new or have new bytes, and then the indexed ones that are in place."""
        for path, sighting in self._seen.sightings.items():
            occupant = self._occupants.get(path)
            if not occupant or rewritten(occupant, self._seen):
                yield Target(sighting.file, sighting.video, occupant, is_copy=False)
        for path, occupant in self._occupants.items():
            file, is_broken = self._seen.found[path], occupant.failed and occupant.video
            if self._statuses[occupant] is FileStatus.THERE and not is_broken:
                assert isinstance(file, File)
                yield Target(file, occupant.video, occupant, True, is_back=occupant.offline)

    def _is_blank(self, asset: AssetLocation) -> bool:
        """Whether nothing is lost if the asset's id ends, as for a half-written file."""
        return not (asset.video or asset.described or asset in self._moves)

    def _for_file(self, sighting: Sighting) -> Iterator[Action]:
        """The actions for a file that is new, has changed or is back, apart from a move to it."""
        file, video = sighting.file, sighting.video
        occupant, taker = self._occupants.get(file.path), self._takers.get(file.path)
        if occupant and not rewritten(occupant, self._seen):  # It has the bytes that it had.
            if not taker and self._is_unwanted_proxy(occupant, file):
                yield Forget(occupant, remember=False)
            elif file.stamp == occupant.stamp:
                yield Reconnect(taker or occupant, file)
            else:
                yield Update(taker or occupant, file, video)
            return
        if occupant and self._is_blank(occupant):
            if not taker:
                yield Update(occupant, file, video)
                return
        elif occupant:
            status, is_moving = self._statuses[occupant], occupant in self._moves
            if status in IN_PLACE and not is_moving and not taker:
                self._warn_of_edit(occupant, sighting)
                yield Update(occupant, file, video)
                return
            # The file is not the occupant's, so the occupant must leave the path.
            is_gone = status is not FileStatus.UNPLUGGED
            if is_gone and not is_moving and not occupant.described:
                yield Forget(occupant)
            else:
                yield Vacate(occupant, is_gone, is_moving)
            if not (is_gone or is_moving or taker):
                reason = (
                    "no file of its folder is as it was, so it was taken for another drive's, "
                    f"and {occupant.asset_id!r} is offline. If it is that asset, add it with "
                    "that id"
                )
                self._warnings.append(Problem(file.path, reason))
        if taker and not video:  # The move was inferred without a hash, so decode it to be sure.
            yield Update(taker, file, None)
        elif not taker and not file.is_proxy:
            is_old = video and any(is_older(file, twin) for twin in self._holders.get(video, ()))
            yield Add(file, video, stamps.changed_at(file.stamp) if is_old else None)

    def _for_missing(self, asset: AssetLocation) -> Iterator[Action]:
        """The action for an asset that the scan did not find, and that has not moved."""
        status = self._statuses[asset]
        found = None if asset.vacated else self._seen.found[asset.path]
        if isinstance(found, OSError):
            yield Offline(asset, disk.reason_of(found))
        elif status is FileStatus.UNPLUGGED:
            yield Offline(asset)
        elif status is not FileStatus.DELETED:  # It is there, and the scan left it out.
            return
        elif asset.size in self._seen.unread_sizes and not asset.vacated:
            yield Offline(asset, "its file is missing, and may be one that has not been read yet")
        else:
            yield Vacate(asset, is_gone=True) if asset.described else Forget(asset)

    def _is_unwanted_proxy(self, asset: AssetLocation, file: File) -> bool:
        """Whether it is a proxy that was indexed only because its master was not there yet.

        A proxy stays if a user described it, put it in a collection, or built its own folder.
        """
        is_own_root = asset.volume and self._seen.volumes[asset.volume].path != file.anchor
        return file.is_proxy and not (asset.described or asset.collected or is_own_root)

    def _warn_of_edit(self, asset: AssetLocation, sighting: Sighting) -> None:
        """Warns that a changed file keeps its id, since it might be another video.

        No warning is needed where the footage is the same, as after tagging, the asset is not
        described, and another file of its volume is unchanged, which rules out a swapped card.
        """
        is_same_volume = asset.volume and self._seen.volumes[asset.volume].has_witness
        is_same = sighting.is_same_footage
        if is_same is None or (is_same and is_same_volume and not asset.described):
            return
        what = "has changed" if is_same else "holds other footage than before"
        kept = " and what was entered for it" if asset.described else ""
        reason = (
            f"it {what}, and keeps the id {asset.asset_id!r}{kept}. If it is another video, add "
            "it with another id"
        )
        self._warnings.append(Problem(asset.path, reason))
