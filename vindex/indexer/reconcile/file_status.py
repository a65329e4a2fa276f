"""Decides what became of each asset's file. Nothing here touches the disk."""

import enum
from collections import Counter, defaultdict

from vindex.indexer.reconcile.state import Known, Seen, Sighting, VolumeState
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
    return sighting if sighting and not _has_its_bytes(asset, sighting) else None


def _has_its_bytes(asset: AssetLocation, sighting: Sighting) -> bool:
    # A file that does not decode has no hash in the index, so its size and date have to do.
    is_same = sighting.video == asset.video and (asset.video or has_same_date(asset, sighting.file))
    return bool(is_same) or sighting.file.stamp == asset.stamp


def has_same_date(asset: AssetLocation, file: File) -> bool:
    return stamps.size_and_date(asset.stamp) == stamps.size_and_date(file.stamp)


def _plugged_in(known: Known, seen: Seen) -> set[int]:
    """The volumes that show a sign of being there. A missing file of these was deleted."""
    present = {number for number, volume in seen.volumes.items() if volume.has_witness}
    witnessed = {seen.volumes[number].path for number in present}
    members = defaultdict[int, list[AssetLocation]](list)
    for asset in known.assets:
        if asset.volume:
            members[asset.volume].append(asset)
            sighting = seen.sightings.get(asset.path)
            is_back = sighting and not asset.gone and _has_its_bytes(asset, sighting)
            if is_back and seen.volumes[asset.volume].path not in witnessed:
                present.add(asset.volume)
    taken_places = {seen.volumes[number].path for number in present}
    occupants = {asset.path: asset for asset in known.assets if not asset.vacated}
    arrivals = {
        (sighting.video, sighting.file.anchor)
        for path, sighting in seen.sightings.items()
        if sighting.video and (path not in occupants or rewritten(occupants[path], seen))
    }
    for number in members.keys() - present:
        volume, assets = seen.volumes[number], members[number]
        # While another card has its place, its bytes there are only a copy on that card.
        is_free = volume.path not in taken_places
        has_moved_within = any((asset.video, volume.path) in arrivals for asset in assets)
        if (is_free and has_moved_within) or _was_edited_throughout(volume, assets, seen, is_free):
            present.add(number)
    return present


def _was_edited_throughout(
    volume: VolumeState, members: list[AssetLocation], seen: Seen, is_free: bool
) -> bool:
    """No file of the volume is as it was. Were they all edited, or is this another card?

    A camera gives every card the same file names, and a dash cam gives every clip the same
    length, so only the footage can tell. A folder's only file may be replaced by anything.
    """
    assets = [asset for asset in members if not asset.gone]
    if not (assets and volume.is_same_folder) or any(
        asset.vacated or asset.missed or seen.found[asset.path] is None for asset in assets
    ):
        return False
    sightings = filter(None, (seen.sightings.get(asset.path) for asset in assets))
    verdicts = Counter(sighting.is_same_footage for sighting in sightings)
    is_mostly_the_same = not verdicts[False] or verdicts[True] > verdicts[False]
    return is_mostly_the_same or (len(assets) == 1 and is_free and not volume.is_mount_point)
