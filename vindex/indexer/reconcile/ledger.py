"""Keeps the assets true to the files, and never destroys what a user entered.

A file at a new path is at first simply a new asset. Once every file that could hold known bytes has
been read, `settle` finds out which assets have lost their files (`fates`), pairs them with the
files that have their bytes (`moves`), and records the outcome. Each step is a transaction of its
own that the next build can go on from, and users may change or remove assets between any two.
"""

import time
from collections.abc import Callable, Collection, Sequence

from vindex.errors import UnreachableError, UnreadableError
from vindex.indexer.reconcile.file_status import DiskCheck, ScanResult
from vindex.indexer.reconcile.mounts import Mounted
from vindex.indexer.reconcile.moves import IN_PLACE, FileStatus, Target, has_same_date, match
from vindex.indexer.scan.walk import File
from vindex.records import Problem, Report
from vindex.store import Snapshot, Transaction
from vindex.store.assets import assets, locations, tombstones
from vindex.store.assets.locations import AssetLocation
from vindex.store.db.database import WriteAccess
from vindex.system import limits

NO_VIDEO = "it holds no video"
Step = Callable[[Transaction], object]


class Ledger:
    def __init__(self, access: WriteAccess, report: Report, files: Collection[File]) -> None:
        self._access, self._report, self._now = access, report, time.time()
        with access.snapshot() as snapshot:
            self._mounted = Mounted(snapshot, files)
        with access.transaction() as transaction:
            self._mounted.save(transaction)
        self._is_settled = False
        self._rewritten: dict[str, ScanResult] = {}
        self._plugged_in: set[int | None] = set()
        self._returned: set[int] = set()  # videos whose files were offline
        self._postponed_sizes: set[int | None] = set()  # of files left for the next build
        self._added: dict[str, bool] = {}  # ids, and whether each counts as indexed

    def attach(self, transaction: Transaction, file: File, content: int) -> None:
        self._attach(transaction, ScanResult(file, content))

    def fail(self, transaction: Transaction, file: File, error: UnreadableError) -> None:
        if not isinstance(error, UnreachableError):
            self._report.failed.append(Problem(file.path, str(error)))
            return self._attach(transaction, ScanResult(file, None, str(error)))
        self.postpone(file)
        here = locations.at_path(transaction, file.path)
        if here and not here.failed:
            return self._set_offline(transaction, here, str(error))
        self._report.failed.append(Problem(file.path, str(error)))
        if not here and not tombstones.was_removed(transaction, file.path):
            number = self._create(transaction, ScanResult(file, None, str(error)))
            assets.update(transaction, number, stamp=None)  # It may be readable without changing.
        return None

    def ignore(self, transaction: Transaction, file: File) -> None:
        """A file that is no video is not listed, unless an asset hangs on it."""
        here = locations.at_path(transaction, file.path)
        if here and (here.video or here.described):
            return self.fail(transaction, file, UnreadableError(NO_VIDEO))
        if here:
            self._forget(transaction, here)
        return locations.ignore(transaction, file.path, file.stamp)

    def postpone(self, file: File) -> None:
        """It may turn out to be a file that is missing elsewhere, so such a one is kept too."""
        self._postponed_sizes.add(file.size)

    def awaits(self, file: File) -> bool:
        return file.size in self._postponed_sizes

    def refresh(self, transaction: Transaction, file: File) -> None:
        """For a file that is unchanged, and so has not been read."""
        if (here := locations.at_path(transaction, file.path)) and here.number:
            failure = {} if here.failed else {"failure": None}
            assets.update(
                transaction, here.number, **self._whereabouts(transaction, file), **failure
            )
            self._plugged_in.add(here.volume)
            self._returned |= {here.video} if here.missed and here.video else set()

    def settle(self, roots: Sequence[str], unseen: Collection[str]) -> None:
        """`unseen` are the known files under these roots that the scan did not yield."""
        with self._access.snapshot() as snapshot:
            missed = locations.at_paths(snapshot, [*unseen, *self._rewritten])
            missed += [one for root in roots for one in locations.vacated_under(snapshot, root)]
            check = DiskCheck(
                snapshot, self._related(snapshot, missed), self._rewritten, self._plugged_in
            )
        matching = match(check.fates, check.targets)
        self._report.warnings += matching.warnings
        taken = {target.file.path for target in matching.moves.values()}
        first, last = list[Step](), list[Step]()
        for known in dict.fromkeys(missed):
            fate, found = check.fates[known], check.found[known]
            sighting = None if known.vacated else self._rewritten.get(known.path)
            is_moving, is_taken = known in matching.moves, known.path in taken
            if sighting and fate in IN_PLACE and not is_moving and not is_taken:
                first.append(self._step(known, self._edit, sighting))
                continue
            if sighting:
                first.append(self._step(known, self._vacate, fate, None if is_taken else sighting))
            if (
                is_moving
                or fate is FileStatus.THERE
                or (fate is FileStatus.UNKNOWN and isinstance(found, File))
            ):
                continue
            if fate in (FileStatus.UNPLUGGED, FileStatus.UNKNOWN):
                reason = str(found.strerror).lower() if isinstance(found, OSError) else None
                last.append(self._step(known, self._set_offline, reason))
            elif known.size not in self._postponed_sizes:
                last.append(self._step(known, self._record_deletion))
        moves = [self._step(known, self._move, target) for known, target in matching.moves.items()]
        self._access.each([*first, *moves, *last], lambda transaction, step: step(transaction))
        with self._access.transaction() as transaction:
            locations.welcome(transaction, self._now)
        self._rewritten, self._is_settled = {}, True

    def finish(self) -> None:
        self._report.added += self._added

    def _related(self, snapshot: Snapshot, missed: list[AssetLocation]) -> list[AssetLocation]:
        """These, and every asset, in any root, that has or had the same bytes as one of them."""
        related = [*missed, *locations.newcomers(snapshot)]
        videos = {one.video for one in related} | self._returned
        videos |= {one.video for one in self._rewritten.values()}
        related += locations.holding(snapshot, list(filter(None, videos)))
        return related + (locations.without_video(snapshot) if None in videos else [])

    def _attach(self, transaction: Transaction, sighting: ScanResult) -> None:
        file, video = sighting.file, sighting.video
        if tombstones.was_removed(transaction, file.path, assets.digest(transaction, video)):
            return
        here = locations.at_path(transaction, file.path)
        if not here:
            self._create(transaction, sighting)
        elif here.video == video and (video or has_same_date(here, file)):
            self._plugged_in.add(here.volume)
            self._returned |= {video} if here.missed and video else set()
            self._report.unchanged += bool(video and not here.failed)
            self._report.indexed += bool(video and here.failed)
            self._record(transaction, here.number, sighting)
        elif here.video or here.described:
            self._rewritten[file.path] = sighting
        else:  # It never was a video, so it is no other asset than a new one would be.
            self._edit(transaction, here, sighting)
            assets.update(transaction, here.number, arrived=None)

    def _whereabouts(self, transaction: Transaction, file: File) -> dict[str, object]:
        return {
            "path": file.path,
            "stamp": file.stamp,
            "inode": file.inode,
            "volume": self._mounted.volume(transaction, file.anchor),
            **dict.fromkeys(("offline", "vacated", "gone"), False),
        }

    def _record(self, transaction: Transaction, number: int | None, sighting: ScanResult) -> None:
        columns = self._whereabouts(transaction, sighting.file)
        assets.update(transaction, number, **columns, failure=sighting.failure)
        assets.set_content(transaction, number, sighting.video)
        locations.stop_ignoring(transaction, sighting.file.path)

    def _create(
        self, transaction: Transaction, sighting: ScanResult, own_id: str | None = None
    ) -> int:
        asset_id = own_id or assets.new_id(transaction, sighting.file.path, sighting.video)
        arrived = self._now if self._is_settled else None
        number = assets.create(transaction, asset_id, own_id=bool(own_id), arrived=arrived)
        self._record(transaction, number, sighting)
        self._added[asset_id] = bool(sighting.video)
        self._report.indexed += bool(sighting.video)
        return number

    def _step(self, known: AssetLocation, action: Callable[..., None], *more: object) -> Step:
        """It is left out if a user has removed or relocated the asset since it was looked at."""

        def step(transaction: Transaction) -> None:
            if now := _current(transaction, known):
                action(transaction, now, *more)

        return step

    def _edit(self, transaction: Transaction, known: AssetLocation, sighting: ScanResult) -> None:
        self._record(transaction, known.number, sighting)
        self._report.indexed += bool(sighting.video)

    def _vacate(
        self,
        transaction: Transaction,
        known: AssetLocation,
        fate: FileStatus,
        successor: ScanResult | None,
    ) -> None:
        is_gone = fate is not FileStatus.UNPLUGGED
        assets.update(transaction, known.number, offline=True, vacated=True, gone=is_gone)
        if successor:
            self._create(transaction, successor)
            if not is_gone:
                reason = (
                    "no file of its folder is as it was, so it was taken for another drive's, "
                    f"and {known.asset_id!r} is offline. If it is that asset, add it with that id"
                )
                self._report.warnings.append(Problem(known.path, reason))

    def _move(self, transaction: Transaction, known: AssetLocation, target: Target) -> None:
        copy = locations.at_path(transaction, target.file.path)
        # Users may have described the copy, or removed it, meanwhile.
        if target.is_rewritten:
            if copy or tombstones.was_removed(transaction, target.file.path):
                return
        elif not copy or copy.described or copy.asset_id != target.occupant.asset_id:
            return
        number = known.number or assets.create(
            transaction, known.asset_id, own_id=False, arrived=known.arrived
        )
        if copy:
            assets.take_over(transaction, number, copy.number)
            self._report.indexed -= self._added.pop(copy.asset_id, False)
        else:
            self._record(transaction, number, self._rewritten[target.file.path])
        self._report.moved += 1

    def _set_offline(
        self, transaction: Transaction, known: AssetLocation, reason: str | None
    ) -> None:
        if not known.missed or reason:
            failure = {} if known.failed else {"failure": reason}
            assets.update(transaction, known.number, offline=True, **failure)
        self._report.offline += 1

    def _record_deletion(self, transaction: Transaction, known: AssetLocation) -> None:
        """Its file is gone, and no other has its bytes."""
        if not known.described:
            return self._forget(transaction, known)
        if not known.gone:
            assets.update(transaction, known.number, offline=True, vacated=True, gone=True)
        self._report.offline += 1
        return None

    def _forget(self, transaction: Transaction, known: AssetLocation) -> None:
        until = self._now + limits.REMEMBERED_DAYS * 86_400 if known.video else None
        assets.remove(transaction, filter(None, [known.number]), remembered_until=until)
        self._added.pop(known.asset_id, None)
        self._report.removed += 1


def _current(transaction: Transaction, known: AssetLocation) -> AssetLocation | None:
    if known.number is None:
        return known if known in locations.holding(transaction, [known.video or 0]) else None
    now = locations.numbered(transaction, known.number)
    is_same = now and (now.asset_id, now.path, now.stamp) == (
        known.asset_id,
        known.path,
        known.stamp,
    )
    return now if is_same else None
