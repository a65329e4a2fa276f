"""Pairs the assets that have lost their files with the files that have their bytes.

Bytes say what a video is. Paths, times and inodes only break ties. Nothing here touches the disk.
"""

import enum
import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from vindex.indexer.scan.walk import File
from vindex.records import Problem
from vindex.store.assets.locations import AssetLocation
from vindex.system import stamps


class FileStatus(enum.Enum):
    """What became of an asset's file."""

    THERE = enum.auto()
    DELETED = enum.auto()  # or moved
    EDITED = enum.auto()  # Its path has other bytes, in what looks like the same file or footage.
    REPLACED = enum.auto()  # Its path has other bytes, which may as well be another video.
    UNPLUGGED = enum.auto()
    UNKNOWN = enum.auto()  # It cannot be read, or has changed and was not read.


IN_PLACE = (FileStatus.EDITED, FileStatus.REPLACED)


@dataclass(frozen=True)
class Target:
    """A file that an asset might move to."""

    file: File
    video: int | None
    occupant: AssetLocation  # a copy, or the asset whose bytes this file held before
    is_rewritten: bool

    @property
    def is_fresh(self) -> bool:
        return self.is_rewritten or self.occupant.arrived is None


@dataclass
class Matching:
    moves: dict[AssetLocation, Target] = field(default_factory=dict)
    warnings: list[Problem] = field(default_factory=list)


def match(fates: dict[AssetLocation, FileStatus], targets: Sequence[Target]) -> Matching:
    """An asset that a user has described chooses first."""
    matcher = _Matcher(fates, targets)
    for tie_breaker in _TIE_BREAKERS:
        matcher.pair_by(tie_breaker)
    matcher.pair_the_rest()
    return Matching(matcher.moves, list(matcher.warnings()))


def is_same_file(known: AssetLocation, file: File) -> bool:
    """Not a copy. A rename keeps the inode, and a drive that is mounted anew keeps change times."""
    _, modified, changed = file.stamp.split()
    return (known.stamp == file.stamp and modified != changed) or (
        known.inode == file.inode and has_same_date(known, file)
    )


def has_same_date(known: AssetLocation, file: File) -> bool:
    return _date(known) == _date(file)


def _date(one: AssetLocation | File) -> str | None:
    return stamps.size_and_date(one.stamp)


def _identity(video: int | None, one: AssetLocation | File) -> Hashable:
    """A file that does not decode has no digest, so its size has to do."""
    return video or ("size", one.size)


def _words(one: AssetLocation | File) -> set[str]:
    return set(re.findall(r"[^\W_]+", one.path))


# From the surest down. Each settles a tie only where it singles out one asset and one file.
_TIE_BREAKERS: tuple[Callable[[AssetLocation | File], Hashable], ...] = (
    lambda one: (one.inode, _date(one)),
    lambda one: one.stamp,
    lambda one: one.path,
    _date,
)


class _Matcher:
    def __init__(self, fates: dict[AssetLocation, FileStatus], targets: Sequence[Target]) -> None:
        self._fates, self._targets = fates, targets
        lost = (known for known, fate in fates.items() if fate is not FileStatus.THERE)
        self._lost = sorted(lost, key=lambda one: (not one.described, one.arrived or 0, one.path))
        self._taken: set[str] = set()
        self._tied: dict[str, AssetLocation] = {}
        self.moves: dict[AssetLocation, Target] = {}

    def pair_by(self, tie_breaker: Callable[[AssetLocation | File], Hashable]) -> None:
        for lost, targets in self._groups(tie_breaker):
            if len(lost) == len(targets) == 1 and self._may_take(lost[0], targets[0]):
                self._move(lost[0], targets[0])

    def pair_the_rest(self) -> None:
        """By the words that their paths share. A tie between two described assets is left alone."""
        for lost, targets in self._groups(lambda _: None):
            words = {target.file.path: _words(target.file) for target in targets}
            rank: defaultdict[tuple[bool, bool, int], list[tuple[AssetLocation, Target]]] = (
                defaultdict(list)
            )
            for known in lost:
                own = _words(known)
                for target in filter(lambda target: self._may_take(known, target), targets):
                    shared = len(own & words[target.file.path])
                    rank[known.described, target.is_fresh, shared].append((known, target))
            for level in sorted(rank, reverse=True):
                self._pair_equals(rank[level])

    def warnings(self) -> Iterable[Problem]:
        for path, known in self._tied.items():
            yield Problem(
                path,
                f"it could be any of several assets with these bytes, such as {known.asset_id!r}, "
                "so they stay offline. Add it with the right id to say which",
            )
        for known, target in self.moves.items():
            if self._fates[known] in IN_PLACE and not is_same_file(known, target.file):
                yield Problem(
                    target.file.path,
                    f"it has the bytes that {known.path} had, so it was taken for that file, moved",
                )
        for lost, targets in self._groups(lambda _: None):
            known = lost[0]
            why = "has been edited" if self._fates[known] in IN_PLACE else "may still exist"
            for target in targets:
                if target.is_fresh and self._fates[known] is not FileStatus.DELETED:
                    yield Problem(
                        target.file.path,
                        f"it was taken for a copy of {known.path}, which {why}. If it is that "
                        f"file, moved, add it with the id {known.asset_id!r}",
                    )

    def _groups(
        self, tie_breaker: Callable[[AssetLocation | File], Hashable]
    ) -> list[tuple[list[AssetLocation], list[Target]]]:
        """The assets and the files, still unpaired, that agree in their bytes and in this."""
        groups: dict[Hashable, tuple[list[AssetLocation], list[Target]]] = {}
        for known in self._lost:
            if known not in self.moves:
                key = _identity(known.video, known), tie_breaker(known)
                groups.setdefault(key, ([], []))[0].append(known)
        for target in self._targets:
            key = _identity(target.video, target.file), tie_breaker(target.file)
            if key in groups and target.file.path not in self._taken:
                groups[key][1].append(target)
        return [group for group in groups.values() if group[1]]

    def _pair_equals(self, pairs: list[tuple[AssetLocation, Target]]) -> None:
        rivals = defaultdict[str, list[AssetLocation]](list)
        for known, target in pairs:
            if known.described and known not in self.moves:
                rivals[target.file.path].append(known)
        for known, target in pairs:
            if known in self.moves or target.file.path in self._taken:
                continue
            if len(rivals[target.file.path]) > 1:  # A guess would give one team the other's file.
                self._tied[target.file.path] = known
                self._taken.add(target.file.path)
            else:
                self._move(known, target)

    def _move(self, known: AssetLocation, target: Target) -> None:
        self.moves[known] = target
        self._taken.add(target.file.path)

    def _may_take(self, known: AssetLocation, target: Target) -> bool:
        return self._has_left_for(known, target) and self._is_given_up(target, known)

    def _has_left_for(self, known: AssetLocation, target: Target) -> bool:
        """A copy never takes the id of an original that may still exist."""
        fate, file = self._fates[known], target.file
        has_same_name = os.path.basename(known.path) == os.path.basename(file.path)
        if not (known.video or has_same_name or has_same_date(known, file)):
            return False
        if fate is FileStatus.DELETED:
            return True
        # An editing tool keeps the old file by adding to its name: x.mp4_original, x.mp4.bak.
        if not target.is_fresh or file.path.startswith(known.path):
            return False
        is_shuffled = fate in IN_PLACE and target.is_rewritten
        return is_same_file(known, file) or is_shuffled or fate is FileStatus.REPLACED

    def _is_given_up(self, target: Target, known: AssetLocation) -> bool:
        """Whether the asset that has the file now gives it up."""
        occupant = target.occupant
        if target.is_rewritten:  # To take the file of a described asset would be to lose that.
            has_left = occupant in self.moves or self._fates[occupant] not in IN_PLACE
            return has_left or known.described or not occupant.described
        is_later = occupant.arrived is None or occupant.arrived > (known.arrived or 0)
        return not occupant.described and (known.described or is_later)
