"""Decides what a file means for the assets: new, changed, moved, deleted, or only out of reach."""

import itertools
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from vindex.errors import UnreachableError, UnreadableError, VindexError
from vindex.indexer.scan import File, stamp_of
from vindex.media.timecode import Timecode
from vindex.records import Problem, Report
from vindex.store import Transaction, assets, contents
from vindex.store.assets import Entry
from vindex.store.filters import Filter


@dataclass(frozen=True)
class Details:
    """What a host says about an asset. None leaves a thing as it is."""

    metadata: Mapping[str, Any] | None = None
    master: str | None = None
    timecode: str | None = None


def describe(transaction: Transaction, asset_id: str, details: Details) -> None:
    entry = assets.require(transaction, asset_id)
    if details.metadata is not None:
        assets.set_metadata(transaction, entry.number, details.metadata)
    if details.master is not None:
        assets.update(transaction, entry.number, master_path=details.master or None)
    if details.timecode is not None:
        if entry.asset.frame_rate is None:
            raise VindexError(f"{asset_id!r} has no frame rate, so it cannot have a timecode.")
        label = (
            str(Timecode.parse(details.timecode, entry.asset.frame_rate))
            if details.timecode
            else None
        )
        assets.update(transaction, entry.number, master_timecode=label)


class Ledger:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._awaited: set[int] = set()  # sizes of files that are left for the next build
        self._released: set[int] = set()  # contents that may have lost their last asset

    def attach(self, transaction: Transaction, file: File, content: int) -> None:
        here = assets.at_path(transaction, file.path)
        if here and here.content == content:
            self._report.unchanged += 1
        elif moved := self._left_behind(transaction, file, content):
            # Whatever was here takes the vacated path, to be found again elsewhere or removed.
            assets.update(transaction, moved.number, path=None)
            if here:
                assets.update(
                    transaction, here.number, path=moved.file, stamp=None, anchor=moved.anchor
                )
            here = moved
            self._report.moved += 1
        else:
            self._report.indexed += 1
        self._record(transaction, here, file, content, None)

    def postpone(self, file: File) -> None:
        """It may turn out to be a file that is missing elsewhere, so such a one is kept too."""
        self._awaited.add(file.size)

    def awaits(self, file: File) -> bool:
        return file.size in self._awaited

    def fail(self, transaction: Transaction, file: File, error: UnreadableError) -> None:
        here = assets.at_path(transaction, file.path)
        if isinstance(error, UnreachableError):
            self.postpone(file)
        if isinstance(error, UnreachableError) and here and here.content:
            self.set_offline(transaction, here, str(error))
            return
        number = self._record(transaction, here, file, None, str(error))
        if isinstance(error, UnreachableError):  # It may be readable next time without changing.
            assets.update(transaction, number, stamp=None)
        self._report.failed.append(Problem(file.path, str(error)))

    def ignore(self, transaction: Transaction, file: File) -> None:
        assets.ignore(transaction, file.path, file.stamp)
        if here := assets.at_path(transaction, file.path):
            self._remove(transaction, here)

    def settle_unseen(self, transaction: Transaction, paths: Iterable[str]) -> None:
        """For known files that a scan did not yield. Only one that is surely gone is removed."""
        reachable: dict[str | None, bool] = {}
        for entry in filter(None, (assets.at_path(transaction, path) for path in paths)):
            try:
                os.stat(str(entry.file))
            except (FileNotFoundError, NotADirectoryError):
                if entry.anchor not in reachable:
                    reachable[entry.anchor] = _has_files(entry.anchor)
                if not reachable[entry.anchor] or os.path.islink(str(entry.file)):
                    self.set_offline(transaction, entry, None)
                elif entry.size not in self._awaited:
                    self._remove(transaction, entry)
            except OSError as error:
                self.set_offline(transaction, entry, str(error.strerror).lower())

    def set_offline(self, transaction: Transaction, entry: Entry, reason: str | None) -> None:
        failure = {"failure": reason} if entry.content else {}
        assets.update(transaction, entry.number, offline=True, **failure)
        self._report.offline += 1

    def set_online(self, transaction: Transaction, path: str) -> str | None:
        """Returns why the file had failed, if it had."""
        entry = assets.require(transaction, path)
        failure = None if entry.content else entry.asset.reason
        assets.update(transaction, entry.number, offline=False, failure=failure)
        return failure

    def collect(self, transaction: Transaction) -> None:
        """Last of all, since bytes that left one path may yet turn up at another."""
        contents.remove_unused(transaction, self._released)

    def _left_behind(self, transaction: Transaction, file: File, content: int) -> Entry | None:
        """An asset with these bytes whose own file no longer holds them."""
        holders = assets.holding(transaction, [content], Filter()).get(content, [])
        gone = [entry for entry in holders if entry.file and _has_left(entry, file)]
        return max(gone, key=lambda entry: _shared_ending(str(entry.file), file.path), default=None)

    def _record(
        self,
        transaction: Transaction,
        here: Entry | None,
        file: File,
        content: int | None,
        failure: str | None,
    ) -> int:
        self._release(here)
        number = here.number if here else assets.create(transaction, None, file.path)
        assets.update(
            transaction,
            number,
            path=file.path,
            content=content,
            failure=failure,
            offline=False,
            anchor=file.anchor,
            stamp=file.stamp,
        )
        assets.stop_ignoring(transaction, file.path)
        return number

    def _remove(self, transaction: Transaction, entry: Entry) -> None:
        self._release(entry)
        assets.remove(transaction, [entry.number])
        self._report.removed += 1

    def _release(self, entry: Entry | None) -> None:
        if entry and entry.content:
            self._released.add(entry.content)


class ClaimLedger(Ledger):
    """For one file that a host adds by name. If anything is wrong with it, nothing changes."""

    def __init__(self, report: Report, asset_id: str | None, details: Details) -> None:
        super().__init__(report)
        self._asset_id, self._details = asset_id, details

    def check(self, transaction: Transaction, path: str) -> None:
        here = assets.at_path(transaction, path)
        if here and here.own_id and self._asset_id not in (None, here.asset.asset_id):
            raise VindexError(
                f"{path} is already the asset {here.asset.asset_id!r}. Remove that first."
            )

    def attach(self, transaction: Transaction, file: File, content: int) -> None:
        if self._asset_id is None:
            super().attach(transaction, file, content)
        else:
            named = assets.with_id(transaction, self._asset_id)
            here = assets.at_path(transaction, file.path)
            if named and here and named.number != here.number:
                self._remove(transaction, here)
            number = self._record(transaction, named or here, file, content, None)
            assets.update(transaction, number, asset_id=self._asset_id, own_id=True)
        describe(transaction, self._asset_id or file.path, self._details)

    def fail(self, transaction: Transaction, file: File, error: UnreadableError) -> None:
        raise UnreadableError(f"Cannot index {file.path}: {error}.")

    def ignore(self, transaction: Transaction, file: File) -> None:
        raise UnreadableError(f"Cannot index {file.path}: it holds no video.")


def _has_left(entry: Entry, arrival: File) -> bool:
    # A rename keeps the size and modification time, so the arrival has the ones that were noted.
    noted = str(entry.stamp).split()[:2]
    is_renamed = noted == arrival.stamp.split()[:2]
    try:
        return entry.stamp is None or (
            is_renamed and noted != stamp_of(os.stat(str(entry.file))).split()[:2]
        )
    except (FileNotFoundError, NotADirectoryError):
        # With its drive unplugged, a mere copy elsewhere does not take its place.
        return is_renamed or _has_files(entry.anchor)
    except OSError:
        return False


def _shared_ending(one: str, other: str) -> int:
    pairs = zip(reversed(one), reversed(other), strict=False)
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))


def _has_files(folder: str | None) -> bool:
    """An unplugged drive leaves its mount point missing, or empty but for hidden files."""
    try:
        with os.scandir(folder) as entries:
            return any(not entry.name.startswith(".") for entry in entries)
    except OSError:
        return False
