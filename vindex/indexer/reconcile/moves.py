"""Finds out which files were moved. Nothing here touches the disk.

An asset is *lost* if its file is no longer at its path, as it was. A *target* is a file to which a
lost asset might have moved. The two can be paired only if they have the same bytes: if `a.mov` has
vanished and a new `b.mov` has its bytes, the asset moves to `b.mov`, with its id and metadata.

Paths, times and inodes matter only where there are identical copies. An asset is *described* if a
user gave it an id, metadata, a master or a timecode, so a wrong guess about it would do harm.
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
# Ways to tell identical copies apart, the surest first. Say that `news/x.mov` and `sport/x.mov`
# are identical, and both are renamed. Each keeps its inode, so the first key pairs them correctly.
# A key is used only where exactly one asset and one file share its value.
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
    occupant: AssetLocation | None  # the asset that the index has at the file's path
    # True for a file that is already indexed, as `occupant`. If you copy `a.mov` to `b.mov`, build,
    # and later delete `a.mov`, that is a slow move: `b.mov` gets the id and metadata of `a.mov`.
    # False for a file that is new, or has new bytes.
    is_copy: bool
    is_back: bool = False  # It is such a copy, and was offline until this build.


@dataclass(frozen=True)
class Matching:
    moves: Mapping[AssetLocation, Target]
    warnings: Sequence[Problem]


def match(
    statuses: Mapping[AssetLocation, FileStatus],
    targets: Sequence[Target],
    missing: Set[AssetLocation],
) -> Matching:
    """`missing` are the lost assets that lie under this build's roots, so were looked for."""
    matcher = _Matcher(statuses, targets, missing)
    for tie_breaker in _TIE_BREAKERS:
        matcher.pair_by(tie_breaker)
    matcher.pair_the_rest()
    return Matching(matcher.moves, list(matcher.warnings()))


def is_same_file(asset: AssetLocation, file: File) -> bool:
    """Whether this is the asset's very file under another name, and not a copy of it.

    A rename keeps the inode. A drive that is mounted anew may have new inodes, but keeps each
    file's change time, which no copy has. A card that records no change time repeats the
    modification time in its place, and then the stamp proves nothing.
    """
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
    """How alike two paths are: `news/x.mov` and `old news/x.mov` share 3 words."""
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
        self._in_place = defaultdict[int | None, list[AssetLocation]](list)  # by their videos
        for asset in sorted(statuses, key=lambda asset: (asset.file_seen, asset.path)):
            is_there = statuses[asset] is FileStatus.THERE
            (self._in_place[asset.video] if is_there else self._lost).append(asset)
        self._taken: set[str] = set()  # the paths of targets that are no longer available
        self._tied: dict[str, AssetLocation] = {}  # for a file that several assets fit, one of them
        self.moves: dict[AssetLocation, Target] = {}

    def pair_by(self, tie_breaker: _Key) -> None:
        for lost, targets in self._groups(tie_breaker):
            if len(lost) == len(targets) == 1 and self._may_take(lost[0], targets[0]):
                self._move(lost[0], targets[0])

    def pair_the_rest(self) -> None:
        """Pairs what no tie-breaker settled, the likeliest pairs first.

        A new file is likelier than a copy that is already indexed. Next, an asset that was lost
        in this build is likelier than one lost earlier. Last, more similar paths are likelier.
        """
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
        """Pairs that are equally likely are made in their order, unless a guess could do harm."""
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
            and not self._is_unrelated_copy(target, asset)
            and self._occupant_gives_way(target, asset)
        )

    def _may_have_left_for(self, asset: AssetLocation, target: Target) -> bool:
        """Whether what became of the asset's own file allows a move to the target.

        A copy never takes the id of an original that may still exist. So if the original's drive
        is unplugged, a backup that turns up elsewhere becomes a new asset.
        """
        status, file = self._statuses[asset], target.file
        if not (asset.video or has_same_date(asset, file)):
            # The asset's file never decoded, so there is no hash, and the dates differ. An equal
            # size is then enough only for camera raw of the same name, such as `A001.braw`.
            is_raw = formats.extension(file.path) in formats.CAMERA_RAW
            if not is_raw or os.path.basename(asset.path) != os.path.basename(file.path):
                return False
        if status is FileStatus.DELETED:
            # A build of `/backup` alone must not give a lost `/work/a.mov` to an indexed copy: a
            # build of `/work` may yet find it renamed. If an earlier build has found it gone, it
            # may go to a copy whose drive has just come back.
            return not target.is_copy or asset in self._missing or (asset.gone and target.is_back)
        # From here on, the asset's file was overwritten or is out of reach. The old bytes that an
        # editing tool leaves in `x.mp4_original` or `x.mp4.bak` are a backup, and not a move.
        if target.is_copy or file.path.startswith(asset.path):
            return False
        # For example, `a.mov` and `b.mov` have swapped names.
        is_shuffled = status in IN_PLACE and target.occupant is not None
        return is_same_file(asset, file) or is_shuffled or status is FileStatus.REPLACED

    def _is_unrelated_copy(self, target: Target, asset: AssetLocation) -> bool:
        """Whether the file has the asset's bytes, but cannot have come from the asset's file.

        Say that `news/x.mov` and `sport/x.mov` are identical, and `news/x.mov` is deleted. If
        `sport/x.mov` was there first, it stays its own asset. So does a later `sport/x 2.mov`,
        whose path suggests that it was copied from `sport/x.mov`.
        """
        file, copy = target.file, target.occupant if target.is_copy else None
        if not copy and (is_same_file(asset, file) or file.path == asset.path):
            return False
        # A copy counts as older by when its asset was made, even if its file has changed since.
        if is_older(file, asset) or (copy and min(copy.arrived, copy.file_seen) <= asset.file_seen):
            return True
        if not copy and not asset.gone:  # One file vanished as the other appeared: a move.
            return False
        closeness = _shared_words(asset, file)
        return any(
            _shared_words(source, file) > closeness
            for source in self._in_place[asset.video]
            if not copy or source.arrived < copy.arrived
        )

    def _occupant_gives_way(self, target: Target, asset: AssetLocation) -> bool:
        """Whether the asset that the index has at the target's path can give that path up.

        A described asset keeps its path against a plain one. If `draft.mp4` is saved over a
        described `final.mp4`, that is an edit of `final.mp4`, and not a move of `draft.mp4`.
        """
        occupant = target.occupant
        if occupant is None:
            return True
        if target.is_copy:
            # The copy's own id would end. That is not done for an asset that an earlier build
            # removed and that is only remembered, which has no number.
            return not occupant.described and asset.number is not None
        has_left = occupant in self.moves or self._statuses[occupant] not in IN_PLACE
        return has_left or asset.described or not occupant.described
