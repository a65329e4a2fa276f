"""Pairs the assets that have lost their files with the files that have their bytes.

Bytes say which video a file is. Paths, times and inodes only break ties. Nothing here touches the
disk.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from vindex.indexer.reconcile.file_status import IN_PLACE, FileStatus, has_same_date
from vindex.media.container import formats
from vindex.records import Problem
from vindex.store.assets.locations import AssetLocation
from vindex.system import stamps
from vindex.system.disk import File

_Key = Callable[[AssetLocation | File], Hashable]
# From the surest down. Each settles a tie only where it singles out one asset and one file.
_TIE_BREAKERS: tuple[_Key, ...] = (
    lambda place: (place.inode, stamps.size_and_date(place.stamp)),
    lambda place: place.stamp,
    lambda place: place.path,
    lambda place: stamps.size_and_date(place.stamp),
)


@dataclass(frozen=True)
class Target:
    """A file that an asset might move to."""

    file: File
    video: int | None
    occupant: AssetLocation | None  # the asset that has its path
    is_copy: bool  # The occupant has these very bytes. Otherwise the build has just found them.
    is_back: bool = False  # a copy that was offline until this build


@dataclass(frozen=True)
class Matching:
    moves: Mapping[AssetLocation, Target]
    warnings: Sequence[Problem]


def match(
    statuses: Mapping[AssetLocation, FileStatus],
    targets: Sequence[Target],
    missing: Set[AssetLocation],
) -> Matching:
    """`missing` are the assets whose own roots were scanned for them."""
    matcher = _Matcher(statuses, targets, missing)
    for tie_breaker in _TIE_BREAKERS:
        matcher.pair_by(tie_breaker)
    matcher.pair_the_rest()
    return Matching(matcher.moves, list(matcher.warnings()))


def is_same_file(asset: AssetLocation, file: File) -> bool:
    """Not a copy: a rename keeps the inode, and a drive that is mounted anew keeps change times."""
    _, modified, changed = file.stamp.split()
    return (asset.stamp == file.stamp and modified != changed) or (
        asset.inode == file.inode and has_same_date(asset, file)
    )


def is_older(file: File, asset: AssetLocation) -> bool:
    """Whether the disk shows that a file existed before the asset's own did."""
    changed = stamps.changed_at(file.stamp)
    own = min(asset.file_seen, stamps.changed_at(asset.stamp) or asset.file_seen)
    return changed is not None and changed < own


def _shared_words(asset: AssetLocation, file: File) -> int:
    own, other = (set(re.findall(r"[^\W_]+", place.path)) for place in (asset, file))
    return len(own & other)


class _Matcher:
    def __init__(
        self,
        statuses: Mapping[AssetLocation, FileStatus],
        targets: Sequence[Target],
        missing: Set[AssetLocation],
    ) -> None:
        self._statuses, self._targets, self._missing = statuses, targets, missing
        self._lost = list[AssetLocation]()
        self._living = defaultdict[int | None, list[AssetLocation]](list)  # by their videos
        for asset in sorted(statuses, key=lambda asset: (asset.file_seen, asset.path)):
            is_there = statuses[asset] is FileStatus.THERE
            (self._living[asset.video] if is_there else self._lost).append(asset)
        self._taken: set[str] = set()
        self._tied: dict[str, AssetLocation] = {}
        self.moves: dict[AssetLocation, Target] = {}

    def pair_by(self, tie_breaker: _Key) -> None:
        for lost, targets in self._groups(tie_breaker):
            if len(lost) == len(targets) == 1 and self._may_take(lost[0], targets[0]):
                self._move(lost[0], targets[0])

    def pair_the_rest(self) -> None:
        """New files before listed copies, assets lost just now first, then by similar paths."""
        for lost, targets in self._groups(lambda _: None):
            ranked = defaultdict[tuple[bool, bool, int], list[tuple[AssetLocation, Target]]](list)
            for asset in lost:
                for target in targets:
                    if self._may_take(asset, target):
                        rank = not target.is_copy, not asset.gone, _shared_words(asset, target.file)
                        ranked[rank].append((asset, target))
            for rank in sorted(ranked, reverse=True):
                self._pair_equals(ranked[rank])

    def warnings(self) -> Iterator[Problem]:
        for path, asset in self._tied.items():
            yield Problem(
                path,
                f"it could be any of several assets with these bytes, such as {asset.asset_id!r}, "
                "so they stay offline. Add it with the right id to say which",
            )
        for asset, target in self.moves.items():
            if target.is_copy and target.occupant:
                yield Problem(
                    target.file.path,
                    f"it was a copy of {asset.path}, which is gone, so it is now the asset "
                    f"{asset.asset_id!r} and no longer {target.occupant.asset_id!r}",
                )
            elif self._statuses[asset] in IN_PLACE and not is_same_file(asset, target.file):
                yield Problem(
                    target.file.path,
                    f"it has the bytes that {asset.path} had, so it was taken for that file, moved",
                )
        for lost, targets in self._groups(lambda _: None):
            asset = max(lost, key=lambda asset: asset.described)
            status = self._statuses[asset]
            if status is FileStatus.DELETED and not asset.described:
                continue
            why = "may still exist"
            if status in IN_PLACE or status is FileStatus.DELETED:
                why = "has been edited" if status in IN_PLACE else "is gone"
            for target in targets:
                if target.video and not target.is_copy:
                    yield Problem(
                        target.file.path,
                        f"it was taken for a separate copy of {asset.path}, which {why}. If it is "
                        f"that file, moved, add it with the id {asset.asset_id!r}",
                    )

    def _groups(self, tie_breaker: _Key) -> list[tuple[list[AssetLocation], list[Target]]]:
        """The unpaired assets and files that agree in their bytes and in the tie-breaker.

        A file that does not decode has no hash in the index, so its size has to do.
        """
        groups: dict[Hashable, tuple[list[AssetLocation], list[Target]]] = {}
        for asset in self._lost:
            if asset not in self.moves:
                key = asset.video, None if asset.video else asset.size, tie_breaker(asset)
                groups.setdefault(key, ([], []))[0].append(asset)
        for target in self._targets if groups else ():
            key = target.video, None if target.video else target.file.size, tie_breaker(target.file)
            if key in groups and target.file.path not in self._taken:
                groups[key][1].append(target)
        return [group for group in groups.values() if group[1]]

    def _pair_equals(self, pairs: list[tuple[AssetLocation, Target]]) -> None:
        rivals = defaultdict[str, list[AssetLocation]](list)
        for asset, target in pairs:
            if asset not in self.moves:
                rivals[target.file.path].append(asset)
        for asset, target in pairs:
            if asset in self.moves or (path := target.file.path) in self._taken:
                continue
            described = [rival for rival in rivals[path] if rival.described]
            if described and len(rivals[path]) > 1:  # A guess could give one team another's file.
                self._tied[path] = described[0]
                self._taken.add(path)
            else:
                self._move(asset, target)

    def _move(self, asset: AssetLocation, target: Target) -> None:
        self.moves[asset] = target
        self._taken.add(target.file.path)

    def _may_take(self, asset: AssetLocation, target: Target) -> bool:
        return (
            self._may_have_left_for(asset, target)
            and not self._has_its_own_life(target, asset)
            and self._is_given_up(target, asset)
        )

    def _may_have_left_for(self, asset: AssetLocation, target: Target) -> bool:
        """A copy never takes the id of an original that may still exist."""
        status, file = self._statuses[asset], target.file
        if not (asset.video or has_same_date(asset, file)):
            # Only camera raw is sure not to be some new video that merely has the same size.
            is_raw = formats.extension(file.path) in formats.CAMERA_RAW
            if not is_raw or os.path.basename(asset.path) != os.path.basename(file.path):
                return False
        if status is FileStatus.DELETED:
            # Until its own root is scanned, it may yet be found there under another name.
            return not target.is_copy or asset in self._missing or (asset.gone and target.is_back)
        # An editing tool keeps the old file by adding to its name: x.mp4_original, x.mp4.bak.
        if target.is_copy or file.path.startswith(asset.path):
            return False
        is_shuffled = status in IN_PLACE and target.occupant is not None
        return is_same_file(asset, file) or is_shuffled or status is FileStatus.REPLACED

    def _has_its_own_life(self, target: Target, asset: AssetLocation) -> bool:
        """Whether the file is older than the asset's, or more likely a copy of another asset's."""
        file, copy = target.file, target.occupant if target.is_copy else None
        if not copy and (is_same_file(asset, file) or file.path == asset.path):
            return False
        # An older asset stays itself, even if it has since been moved or overwritten.
        if is_older(file, asset) or (copy and min(copy.arrived, copy.file_seen) <= asset.file_seen):
            return True
        if not copy and not asset.gone:  # One file vanished just as the other appeared.
            return False
        closeness = _shared_words(asset, file)
        return any(
            _shared_words(source, file) > closeness
            for source in self._living[asset.video]
            if not copy or source.arrived < copy.arrived
        )

    def _is_given_up(self, target: Target, asset: AssetLocation) -> bool:
        """Whether the asset that has the file's path lets this one have it."""
        occupant = target.occupant
        if occupant is None:
            return True
        if target.is_copy:  # An id that is in use does not end for one that is only remembered.
            return not occupant.described and asset.number is not None
        has_left = occupant in self.moves or self._statuses[occupant] not in IN_PLACE
        return has_left or asset.described or not occupant.described
