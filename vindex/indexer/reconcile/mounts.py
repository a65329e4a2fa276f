"""Tells a drive that is unplugged from files that were deleted.

A volume is plugged in if any of its own files is there. What else lies in its folder says nothing:
it may be `Thumbs.db`, or another card.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Iterable

from vindex.store import Snapshot, Transaction
from vindex.store.assets import volumes
from vindex.store.assets.volumes import Volume
from vindex.system import disk, stamps
from vindex.system.disk import File


def has_witness(snapshot: Snapshot, volume: int) -> bool:
    """Whether a file of the volume is where it was, with the size and date that it had."""
    return any(
        isinstance(file := disk.look(path), File)
        and stamps.size_and_date(file.stamp) == stamps.size_and_date(stamp)
        for path, stamp in volumes.files(snapshot, volume)
    )


class Mounted:
    """Says which volume is at each anchor now, and so which one a file found there belongs to.

    A file that is added by name has only its folder for an anchor, so its volume is a guess. A
    later walk of a root above that folder merges such volumes into the root's.
    """

    def __init__(self, snapshot: Snapshot, files: Iterable[File]) -> None:
        self._anchors = {file.anchor for file in files}
        self._walked = {file.anchor for file in files if not file.is_named}
        self._numbers: dict[str, int] = {}
        self._changes: list[tuple[Volume, list[int]]] = []
        known, guesses = defaultdict[str, list[Volume]](list), defaultdict[str, list[Volume]](list)
        for volume in volumes.read(snapshot).values():
            above = _enclosing(volume, self._walked) if volume.is_guess else None
            (guesses[above] if above else known[volume.path]).append(volume)
        for anchor in self._anchors:
            candidates = (*known[anchor], *guesses[anchor])
            found = next((old for old in candidates if has_witness(snapshot, old.number)), None)
            if found:
                self._numbers[anchor] = found.number
            if old := found or next(iter(guesses[anchor]), None):
                is_guess = old.is_guess and anchor not in self._walked
                new = dataclasses.replace(old, path=anchor, is_guess=is_guess)
                new = dataclasses.replace(
                    new, inode=disk.folder_identity(anchor) if found else None
                )
                if new != old or guesses[anchor]:
                    self._changes.append((new, [part.number for part in guesses[anchor]]))

    def save(self, transaction: Transaction) -> None:
        for volume, parts in self._changes:
            volumes.write(transaction, volume)
            volumes.merge(transaction, parts, volume.number)

    def volume(self, transaction: Transaction, anchor: str) -> int:
        if anchor not in self._numbers:
            is_guess = anchor not in self._walked
            self._numbers[anchor] = volumes.create(
                transaction, anchor, disk.folder_identity(anchor), is_guess
            )
        return self._numbers[anchor]


def _enclosing(volume: Volume, anchors: Collection[str]) -> str | None:
    """The nearest anchor above a folder, if the folder was on the same device."""
    places = volume.path, *disk.folders_above(volume.path)
    nearest = next(filter(anchors.__contains__, places), None)
    if nearest is None or nearest == volume.path:
        return None
    devices = {str(inode).split()[0] for inode in (volume.inode, disk.folder_identity(nearest))}
    return nearest if len(devices) == 1 else None
