"""Gathers a plan's inputs from the index and the disk. It changes neither."""

import contextlib
import errno
import logging
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from vindex.errors import UnreachableError
from vindex.indexer.reconcile import footage, mounts
from vindex.indexer.reconcile.state import Known, Seen, Sighting, VolumeState
from vindex.indexer.writer import ProgressReporter, require_unchanged
from vindex.records import Progress
from vindex.storage.session import session
from vindex.store import Snapshot
from vindex.store.assets import locations, volumes
from vindex.store.assets.locations import AssetLocation
from vindex.store.content import contents
from vindex.system import disk, stamps
from vindex.system.cores import usable_cores
from vindex.system.disk import File
from vindex.system.workers import WorkerPool

log = logging.getLogger(__name__)
Snapshots = Callable[[], AbstractContextManager[Snapshot]]


@dataclass
class Differences:
    """How a scan differs from the index, going by paths and stamps alone."""

    roots: Sequence[str] = ()
    unseen: Collection[str] = ()  # paths of assets under the roots that the scan did not yield
    changed: list[File] = field(default_factory=list)  # or new
    returned: list[File] = field(default_factory=list)  # unchanged, but the plan must see them
    unread: list[File] = field(default_factory=list)  # left for a later build


@dataclass(frozen=True)
class Observation:
    known: Known
    seen: Seen
    unreachable: Sequence[tuple[File, UnreachableError]]


def observe(
    snapshots: Snapshots, differences: Differences, reporter: ProgressReporter
) -> Observation:
    sightings = {file.path: Sighting(file, None) for file in differences.returned}
    unreachable = list[tuple[File, UnreachableError]]()
    for file, result in _identify(snapshots, differences.changed, reporter):
        if isinstance(result, Sighting):
            sightings[file.path] = result
        else:
            unreachable.append((file, result))
    unread = [*differences.unread, *(file for file, _ in unreachable)]
    with snapshots() as snapshot:
        missing = locations.at_paths(snapshot, differences.unseen)
        for root in differences.roots:
            missing += locations.vacated_under(snapshot, root)
        sighted = locations.at_paths(snapshot, sightings)
        states = _VolumeStates(snapshot)
        # To tell another card from an edit of every file, the plan needs the whole volume.
        changed_volumes = {asset.volume for asset in sighted if asset.volume}
        assets = [*missing, *sighted]
        for number in changed_volumes:
            assets += [] if states[number].has_witness else locations.on_volume(snapshot, number)
        assets = list(dict.fromkeys([*assets, *_twins(snapshot, assets, sightings.values())]))
        volume_states = states.with_rivals({asset.volume for asset in assets if asset.volume})
    taken = {asset.path for asset in missing if not asset.vacated}
    archived = [file for file in unread if _is_archived(file) and file.path not in taken]
    found = {
        path: sightings[path].file if path in sightings else _look(path)
        for path in (asset.path for asset in assets if not asset.vacated)
    }
    seen = Seen(sightings, found, volume_states, {file.size for file in unread}, archived)
    return Observation(Known(assets, set(missing)), seen, unreachable)


def _is_archived(file: File) -> bool:
    return bool(file.status and file.status.is_archived and not file.is_proxy)


def _twins(
    snapshot: Snapshot, assets: Sequence[AssetLocation], sightings: Collection[Sighting]
) -> list[AssetLocation]:
    """Every asset, in any root, that has or had the same bytes as one of these."""
    videos = {asset.video for asset in assets} | {sighting.video for sighting in sightings}
    sizes = {asset.size for asset in assets} | {sighting.file.size for sighting in sightings}
    undecoded = locations.without_video(snapshot) if None in videos else []
    return [
        *locations.holding(snapshot, [video for video in videos if video]),
        *(asset for asset in undecoded if asset.size in sizes),
    ]


def _look(path: str) -> File | OSError | None:
    found = disk.look(path)
    if isinstance(found, File) and found.is_placeholder:
        return OSError(errno.ENOENT, found.placeholder_reason)
    return found


class _VolumeStates(dict[int, VolumeState]):
    """Asks the disk about each volume once, when it is first looked up."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._volumes = snapshot, volumes.read(snapshot)

    def with_rivals(self, numbers: Collection[int]) -> dict[int, VolumeState]:
        """These volumes. For one that seems to be away, also the others that have had its place."""
        places = {self[number].path for number in numbers if not self[number].has_witness}
        rivals = [volume.number for volume in self._volumes.values() if volume.path in places]
        return {number: self[number] for number in (*numbers, *rivals)}

    def __missing__(self, number: int) -> VolumeState:
        volume = self._volumes[number]
        self[number] = VolumeState(
            volume.path,
            mounts.has_witness(self._snapshot, number),
            volume.inode in (None, disk.folder_identity(volume.path)),
            disk.is_mount_point(volume.path),
        )
        return self[number]


def _identify(
    snapshots: Snapshots, files: Sequence[File], reporter: ProgressReporter
) -> Iterable[tuple[File, Sighting | UnreachableError]]:
    """Reads only the files that may be known videos, or that lie where a known video lay."""
    if not files:
        return []
    with snapshots() as snapshot:
        sizes = locations.sizes(snapshot)
        occupants = locations.at_paths(snapshot, (file.path for file in files))
        tagged = locations.videos_by_etag(snapshot) if any(file.status for file in files) else {}
    owners, stopping = {asset.path: asset for asset in occupants}, threading.Event()
    check_stopped = ProgressReporter(cancelled=stopping.is_set).check_cancelled

    def identify(file: File) -> Sighting | UnreachableError:
        # A moved object is known by its ETag, so moving a bucket's folders downloads nothing.
        video = tagged.get(stamps.size_and_date(file.stamp)) if file.has_hash_for_date else None
        owner = owners.get(file.path)
        if video and (not owner or owner.video == video):
            return Sighting(file, video)
        try:
            with disk.downloaded(file, downloads, check_stopped):
                return read(file, owner)
        except OSError as error:
            return UnreachableError(disk.reason_of(error))
        except UnreachableError as error:
            return error

    def read(file: File, owner: AssetLocation | None) -> Sighting:
        video = None
        if file.size in sizes:
            log.debug("Hashing %s", file.path)
            digest = disk.digest_of(file.path, check_stopped)
            require_unchanged(file.path, file.stamp)
            with snapshots() as snapshot:
                video = contents.find(snapshot, digest)
        if not owner or (video and video == owner.video):
            return Sighting(file, video)
        if file.status and not owner.stamp:  # The object was archived, and this is its first read.
            return Sighting(file, video)
        if not owner.video:  # There is no footage to compare, so nothing says that it is the same.
            return Sighting(file, video, False if owner.described else None)
        with snapshots() as snapshot:
            old = footage.indexed(snapshot, owner.video)
        return Sighting(file, video, footage.is_same_footage(decoders, file.path, old))

    due = [file for file in files if file.size in sizes or file.path in owners]
    results = dict[str, Sighting | UnreachableError]()
    with contextlib.ExitStack() as cleanup:
        downloads = cleanup.enter_context(session()).downloads
        threads = ThreadPoolExecutor(usable_cores(), "vindex-identify")
        cleanup.callback(threads.shutdown, cancel_futures=True)
        decoders = cleanup.enter_context(contextlib.closing(WorkerPool(usable_cores())))
        cleanup.callback(stopping.set)
        futures = [threads.submit(identify, file) for file in due]
        for done, (file, future) in enumerate(zip(due, futures, strict=True)):
            progress = Progress("scanning", done, len(due), done / len(due), path=file.path)
            reporter.report(progress)
            while not wait([future], timeout=0.2).done:
                reporter.report(progress)
            results[file.path] = future.result()
    return [(file, results.get(file.path) or Sighting(file, None)) for file in files]
