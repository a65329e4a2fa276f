"""Records a plan, and what decoding finds in the files that the plan could not identify.

Users may change or remove assets between any two transactions, so each action first checks that
its asset is still as the plan saw it.
"""

import logging
import time
from collections.abc import Collection

from vindex.errors import UnreachableError, UnreadableError
from vindex.indexer.reconcile.mounts import Mounted
from vindex.indexer.reconcile.plan import (
    Action,
    Add,
    AddOffline,
    Forget,
    Move,
    Offline,
    Plan,
    Reconnect,
    Update,
    Vacate,
    change_of,
)
from vindex.records import Problem, Report
from vindex.store import Snapshot, Transaction
from vindex.store.assets import assets, edits, locations
from vindex.store.assets.locations import AssetLocation
from vindex.store.db.database import WriteAccess
from vindex.store.text import speech
from vindex.system import disk, limits
from vindex.system.disk import File

log = logging.getLogger(__name__)
NO_VIDEO = "it holds no video"


class AssetRecorder:
    """`files` are all that the scan found. What users removed after `last_edit` stays removed."""

    def __init__(
        self, access: WriteAccess, report: Report, files: Collection[File], last_edit: int
    ) -> None:
        self._access, self._report, self._last_edit = access, report, last_edit
        self._now = time.time()
        self._existed_at: dict[str, float] = {}
        self.unreachable: set[str] = set()  # paths that the next build will try again
        with access.snapshot() as snapshot:
            self._mounted = Mounted(snapshot, files)
        with access.transaction() as transaction:
            self._mounted.save(transaction)

    def apply(self, plan: Plan) -> list[Add | Update]:
        """Returns the actions that are finished by `attach`, `fail` or `ignore`."""
        self._report.warnings += plan.warnings
        left = list[Add | Update]()

        def step(transaction: Transaction, action: Action) -> None:
            if isinstance(action, Add):
                left.append(action)
                self._existed_at[action.file.path] = action.existed_at or self._now
                return
            if isinstance(action, Update):
                left.append(action)
            elif not (done := self._carry_out(transaction, action)):
                return
            else:
                action = done
            if change := change_of(action):
                log.info("%s: %s", change.action, change.path)
                self._report.changes.append(change)

        self._access.each(plan.actions, step)
        return left

    def wants(self, snapshot: Snapshot, file: File) -> bool:
        """False if a user has removed it since the build was ordered, also under a former name."""
        former_paths = edits.removed_as(snapshot, self._last_edit, file)
        return not (
            edits.was_removed(snapshot, self._last_edit, path=file.path)
            or any(disk.look(path) is None for path in former_paths)  # not a link to the same file
        )

    def attach(self, transaction: Transaction, file: File, content: int) -> None:
        """The asset at the file's path, or a new one, has this video."""
        if not self.wants(transaction, file):
            return
        if here := locations.at_path(transaction, file.path):
            is_unchanged = here.video == content and not here.failed
            self._report.unchanged += is_unchanged
            self._report.indexed += not is_unchanged
            self.place(transaction, here.number, file, content)
        else:
            self.create(transaction, file, content)

    def fail(self, transaction: Transaction, file: File, error: UnreadableError) -> None:
        log.info("Cannot index %s: %s", file.path, error)
        here = locations.at_path(transaction, file.path)
        is_unreachable = isinstance(error, UnreachableError)
        if is_unreachable:
            self.unreachable.add(file.path)
            if here and not here.failed:
                assets.update(transaction, here.number, offline=True, failure=str(error))
                self._report.offline += 1
                return
        self._report.failed.append(Problem(file.path, str(error)))
        if here and not is_unreachable:
            self.place(transaction, here.number, file, None, str(error))
        elif not here and self.wants(transaction, file):
            number = self.create(transaction, file, None, failure=str(error))
            if is_unreachable:  # It may become readable without changing.
                assets.update(transaction, number, stamp=None)

    def ignore(self, transaction: Transaction, file: File) -> None:
        """A file that is no video is not listed, unless it was one or a user has described it."""
        here = locations.at_path(transaction, file.path)
        if here and (here.video or here.described):
            return self.fail(transaction, file, UnreadableError(NO_VIDEO))
        if here:
            self._forget(transaction, here, remember=False)
        return locations.ignore(transaction, file.path, file.stamp)

    def create(
        self,
        transaction: Transaction,
        file: File,
        content: int | None,
        own_id: str | None = None,
        failure: str | None = None,
    ) -> int:
        asset_id = own_id or assets.new_id(transaction, file.path, content)
        number = assets.create(transaction, asset_id, own_id=bool(own_id), arrived=self._now)
        file_seen = self._existed_at.get(file.path, self._now)
        self._locate(transaction, number, file, failure=failure, file_seen=file_seen)
        assets.set_content(transaction, number, content)
        self._report.added.append(asset_id)
        self._report.indexed += bool(content)
        return number

    def place(
        self,
        transaction: Transaction,
        number: int | None,
        file: File,
        content: int | None,
        failure: str | None = None,
    ) -> None:
        """An existing asset has this file and this video. None is a file that does not decode."""
        if not any(
            before.path == file.path and content in (None, before.video)
            for before in locations.numbered(transaction, [number or 0])
        ):
            assets.update(transaction, number, file_seen=self._now)
        self._locate(transaction, number, file, failure=failure)
        assets.set_content(transaction, number, content)

    def _locate(
        self, transaction: Transaction, number: int | None, file: File, **columns: object
    ) -> None:
        volume = self._mounted.volume(transaction, file.anchor)
        assets.locate(transaction, number, file, volume, **columns)
        locations.stop_ignoring(transaction, file.path)

    def _carry_out(
        self,
        transaction: Transaction,
        action: Vacate | Offline | Forget | Move | Reconnect | AddOffline,
    ) -> Action | None:
        """Returns what was done, which a user's edit may have changed or made needless."""
        if isinstance(action, AddOffline):
            return action if self._add_offline(transaction, action.file) else None
        if isinstance(action, Reconnect):
            if here := locations.at_path(transaction, action.file.path):
                failure = {} if here.failed else {"failure": None}
                self._locate(transaction, here.number, action.file, **failure)
            return action
        if not (asset := _still_there(transaction, action.asset)):
            return None
        if isinstance(action, Forget) and asset.described:
            if not action.remember:  # a proxy, which is where it was
                return None
            action = Vacate(asset, is_gone=True)
        match action:
            case Move():
                return action if self._move(transaction, asset, action) else None
            case Forget():
                self._forget(transaction, asset, action.remember)
            case Vacate():
                if not (asset.vacated and asset.gone == action.is_gone):
                    flags = {"offline": True, "vacated": True, "gone": action.is_gone}
                    assets.update(transaction, asset.number, **flags)
                self._report.offline += not action.is_moving
            case Offline():
                if action.reason or not asset.missed:
                    reason = {} if asset.failed else {"failure": action.reason}
                    assets.update(transaction, asset.number, offline=True, **reason)
                self._report.offline += 1
        return action

    def _add_offline(self, transaction: Transaction, file: File) -> bool:
        if locations.at_path(transaction, file.path) or not self.wants(transaction, file):
            return False
        number = self.create(transaction, file, None, failure=file.placeholder_reason)
        # Restoring an object does not change its stamp. With none stored, it will count as changed.
        assets.update(transaction, number, offline=True, stamp=None)
        self._report.offline += 1
        return True

    def _move(self, transaction: Transaction, asset: AssetLocation, move: Move) -> bool:
        file, here = move.file, locations.at_path(transaction, move.file.path)
        expected = move.replaces and move.replaces.asset_id
        if (here and here.asset_id) != expected or (here and here.described):
            return False
        if not self.wants(transaction, file):
            return False
        number = asset.number
        if number is None:  # It was only remembered.
            number = assets.create(transaction, asset.asset_id, False, arrived=asset.arrived)
        if here and here.video == asset.video:
            assets.take_over(transaction, number, here.number)
        else:
            assets.remove(transaction, [here.number] if here and here.number else [])
            # The subtitle files beside its old path are not this file's.
            speech.remove_subtitle_files(transaction, number)
            columns = dict.fromkeys(("subtitle_stamp", "subtitle_problem"))
            columns |= {"failure": None} if asset.video else {}
            file_seen = asset.file_seen if move.is_rename else self._now
            self._locate(transaction, number, file, file_seen=file_seen, **columns)
            assets.set_content(transaction, number, asset.video)
        self._report.moved += 1
        return True

    def _forget(self, transaction: Transaction, asset: AssetLocation, remember: bool) -> None:
        until = self._now + limits.REMEMBERED_DAYS * 86_400 if remember and asset.video else None
        assets.remove(transaction, filter(None, [asset.number]), remembered_until=until)
        self._report.removed += 1


def _still_there(snapshot: Snapshot, asset: AssetLocation) -> AssetLocation | None:
    """The asset as it is now, unless a user has removed or relocated it."""
    if asset.number is None:
        return asset if asset in locations.holding(snapshot, [asset.video or 0]) else None
    for now in locations.numbered(snapshot, [asset.number]):
        if (now.asset_id, now.path, now.stamp) == (asset.asset_id, asset.path, asset.stamp):
            return now
    return None
