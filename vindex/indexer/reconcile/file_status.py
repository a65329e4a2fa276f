"""Decides what became of each asset's file. Nothing here touches the disk."""

import enum
from collections import defaultdict

from vindex.indexer.reconcile.state import Known, Seen, Sighting
from vindex.store.assets.locations import AssetLocation
from vindex.system import names, stamps
from vindex.system.disk import File


class FileStatus(enum.Enum):
    THERE = enum.auto()
    DELETED = enum.auto()  # or moved
    EDITED = enum.auto()  # Its path has other bytes, in the same file or of the same footage.
    REPLACED = enum.auto()  # Its path has another file, which may be another video.
    UNPLUGGED = enum.auto()  # Its volume is away. Another may have its place, and its path.
    UNKNOWN = enum.auto()  # It cannot be read, or it has changed and was not read.


IN_PLACE = (FileStatus.EDITED, FileStatus.REPLACED)


def statuses_of(known: Known, seen: Seen) -> dict[AssetLocation, FileStatus]:
    plugged_in = _plugged_in(known, seen)
    spellings = {
        (names.folded(path), sighting.file.inode): path for path, sighting in seen.sightings.items()
    }

    def status_of(asset: AssetLocation) -> FileStatus:
        found = None if asset.vacated else seen.found[asset.path]
        if asset.gone:
            return FileStatus.DELETED
        if isinstance(found, OSError):
            return FileStatus.UNKNOWN
        if found is None:
            return FileStatus.DELETED if asset.volume in plugged_in else FileStatus.UNPLUGGED
        if sighting := rewritten(asset, seen):
            if asset.volume not in plugged_in:
                return FileStatus.UNPLUGGED
            is_edit = found.inode == asset.inode or sighting.is_same_footage
            return FileStatus.EDITED if is_edit else FileStatus.REPLACED
        # After "a.mov" is renamed "A.mov", a disk that ignores case still finds it as "a.mov".
        if spellings.get((names.folded(asset.path), found.inode), asset.path) != asset.path:
            return FileStatus.DELETED
        is_unread = found.stamp != asset.stamp and asset.path not in seen.sightings
        return FileStatus.UNKNOWN if is_unread else FileStatus.THERE

    return {asset: status_of(asset) for asset in known.assets}


def rewritten(asset: AssetLocation, seen: Seen) -> Sighting | None:
    """The file at the asset's path, if that holds other bytes than the asset's."""
    sighting = None if asset.vacated else seen.sightings.get(asset.path)
    if not sighting or sighting.file.stamp == asset.stamp:
        return None
    # A file that does not decode has no hash in the index, so its size and date have to do.
    is_same = sighting.video == asset.video and (asset.video or has_same_date(asset, sighting.file))
    return None if is_same else sighting


def has_same_date(asset: AssetLocation, file: File) -> bool:
    return stamps.size_and_date(asset.stamp) == stamps.size_and_date(file.stamp)


def _plugged_in(known: Known, seen: Seen) -> set[int | None]:
    """The volumes that show any sign of being there. A missing file of these was deleted."""
    present: set[int | None] = {
        number for number, volume in seen.volumes.items() if volume.has_witness
    }
    occupants = {asset.path: asset for asset in known.assets if not asset.vacated}
    arrivals = {
        (sighting.video, sighting.file.anchor)
        for path, sighting in seen.sightings.items()
        if sighting.video and (path not in occupants or rewritten(occupants[path], seen))
    }
    members = defaultdict[int, list[AssetLocation]](list)
    for asset in known.assets:
        if not asset.volume:
            continue
        is_touched = not asset.vacated and asset.path in seen.sightings
        has_moved_within = (asset.video, seen.volumes[asset.volume].path) in arrivals
        if has_moved_within or (is_touched and not rewritten(asset, seen)):
            present.add(asset.volume)
        if not asset.vacated:
            members[asset.volume].append(asset)
    return present | {
        number
        for number, assets in members.items()
        if number not in present and _was_edited_throughout(number, assets, seen)
    }


def _was_edited_throughout(number: int, assets: list[AssetLocation], seen: Seen) -> bool:
    """No file of the volume is as it was. Were they all edited, or is this another card?

    A camera gives every card the same file names, and a dash cam gives every clip the same
    length, so only the footage can tell. A folder's only file may be replaced by anything.
    """
    volume = seen.volumes[number]
    if not volume.is_same_folder or any(
        asset.missed or seen.found[asset.path] is None for asset in assets
    ):
        return False
    sightings = [seen.sightings.get(asset.path) for asset in assets]
    has_other_footage = any(found and found.is_same_footage is False for found in sightings)
    return not has_other_footage or (len(assets) == 1 and not volume.is_mount_point)
