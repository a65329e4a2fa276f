"""Finds out from the disk what became of the files that a build missed or found changed."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from vindex.indexer.reconcile import mounts
from vindex.indexer.reconcile.moves import FileStatus, Target
from vindex.indexer.scan.walk import File, look
from vindex.store import Snapshot
from vindex.store.assets import locations, volumes
from vindex.store.assets.locations import AssetLocation
from vindex.system import names


@dataclass(frozen=True)
class ScanResult:
    """What a file turned out to hold."""

    file: File
    video: int | None
    failure: str | None = None


class DiskCheck:
    """`rewritten` are files whose bytes are not those of the asset that has their path.

    `plugged_in` are volumes in which the build has found one of their own files.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        assets: Iterable[AssetLocation],
        rewritten: Mapping[str, ScanResult],
        plugged_in: Collection[int | None],
    ) -> None:
        self._snapshot, self._rewritten = snapshot, rewritten
        self._volumes = volumes.read(snapshot)
        self._is_plugged_in: dict[int | None, bool] = dict.fromkeys(plugged_in, True)
        self.found = {known: None if known.vacated else look(known.path) for known in assets}
        self.targets = [target for known in self.found if (target := self._target(known))]
        fresh = [target for target in self.targets if target.is_fresh]
        arrivals = {(one.video, one.file.anchor) for one in fresh if one.video}
        self._spellings = {(names.folded(one.file.path), one.file.inode): one for one in fresh}
        for known in self.found:
            root = known.volume and self._volumes[known.volume].path
            if (known.video, root) in arrivals and not self._is_intact(known):  # moved within it
                self._is_plugged_in[known.volume] = True
        self.fates = {known: self._fate(known) for known in self.found}

    def _is_intact(self, known: AssetLocation) -> bool:
        return isinstance(file := self.found[known], File) and file.stamp == known.stamp

    def _target(self, known: AssetLocation) -> Target | None:
        if known.vacated or not known.volume:
            return None
        if sighting := self._rewritten.get(known.path):
            return Target(sighting.file, sighting.video, known, is_rewritten=True)
        file = self.found[known]
        if not isinstance(file, File) or not self._is_intact(known):
            return None
        file.anchor = self._volumes[known.volume].path
        return None if known.failed and known.video else Target(file, known.video, known, False)

    def _fate(self, known: AssetLocation) -> FileStatus:
        file = self.found[known]
        if known.gone:
            return FileStatus.DELETED
        if isinstance(file, OSError):
            return FileStatus.UNKNOWN
        if file and known.path not in self._rewritten:
            twin = self._spellings.get((names.folded(known.path), file.inode))
            if twin and twin.file.path != known.path:  # The disk takes both for one name.
                return FileStatus.DELETED
            if not self._is_intact(known):
                return FileStatus.UNKNOWN
            if not (known.failed and known.video):
                return FileStatus.THERE
        elif not self._plugged_in(known.volume) or (not file and os.path.islink(known.path)):
            return FileStatus.UNPLUGGED
        if not file:
            return FileStatus.DELETED
        is_edit = file.inode == known.inode or self._is_same_footage(known) is True
        return FileStatus.EDITED if is_edit else FileStatus.REPLACED

    def _is_same_footage(self, known: AssetLocation) -> bool | None:
        """Going by its length. None if there is no video on one side to compare."""
        sighting = self._rewritten.get(known.path)
        if not (known.video and sighting and sighting.video):
            return None
        old, new = (locations.duration(self._snapshot, v) for v in (known.video, sighting.video))
        return old == new

    def _plugged_in(self, volume: int | None) -> bool:
        if volume and volume not in self._is_plugged_in:
            self._is_plugged_in[volume] = mounts.has_witness(
                self._snapshot, volume
            ) or self._was_edited_throughout(self._volumes[volume])
        return self._is_plugged_in.get(volume, False)

    def _was_edited_throughout(self, volume: volumes.Volume) -> bool:
        """No file is as it was, yet none is missing. Another card may have the very same names."""
        members = locations.on_volume(self._snapshot, volume.number)
        is_lone_file = len(members) == 1 and not os.path.ismount(volume.path)
        return (
            bool(members)
            and volume.inode in (None, mounts.folder_inode(volume.path))
            and not any(known.missed or look(known.path) is None for known in members)
            and (is_lone_file or all(self._is_same_footage(one) is not False for one in members))
        )
