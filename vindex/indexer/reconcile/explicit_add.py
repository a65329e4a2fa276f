"""Files that a host adds by name, with what it says of each."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vindex.errors import UnreadableError, VindexError
from vindex.indexer.editing import Details, describe, master_timecode
from vindex.indexer.options import Options
from vindex.indexer.reconcile.file_status import ScanResult
from vindex.indexer.reconcile.ledger import NO_VIDEO, Ledger
from vindex.indexer.scan.walk import File
from vindex.indexer.writer import Writer
from vindex.records import Item, Outcome, PathLike, Problem, Report
from vindex.store import Snapshot, Transaction
from vindex.store.assets import assets, locations, tombstones
from vindex.store.assets.locations import AssetLocation
from vindex.store.db.database import WriteAccess
from vindex.system import arguments


@dataclass(frozen=True)
class Claim:
    path: str
    asset_id: str | None
    details: Details


class ClaimLedger(Ledger):
    """If anything is wrong with a claim, its error is kept and nothing of it is recorded."""

    def __init__(
        self,
        access: WriteAccess,
        report: Report,
        files: Collection[File],
        claims: Mapping[str, Claim],
    ) -> None:
        super().__init__(access, report, files)
        self._claims = claims
        self._undescribed: list[str] = []
        self.errors: dict[str, VindexError] = {}

    def attach(self, transaction: Transaction, file: File, content: int) -> None:
        claim = self._claims[file.path]
        try:
            master_timecode(claim.details, assets.frame_rate(transaction, content))
            if claim.asset_id:
                self._bind(transaction, claim.asset_id, ScanResult(file, content))
            else:
                super().attach(transaction, file, content)
        except VindexError as error:
            self.errors[file.path] = error
            return
        if claim.asset_id or self._is_settled:
            self._describe(transaction, file.path)
        else:  # It may yet turn out to be an asset that has moved.
            self._undescribed.append(file.path)

    def fail(self, transaction: Transaction, file: File, error: UnreadableError) -> None:
        self.errors[file.path] = UnreadableError(f"Cannot index {file.path}: {error}.")

    def ignore(self, transaction: Transaction, file: File) -> None:
        self.fail(transaction, file, UnreadableError(NO_VIDEO))

    def settle(self, roots: Sequence[str], unseen: Collection[str]) -> None:
        super().settle(roots, unseen)
        self._access.each(self._undescribed, self._describe)

    def _describe(self, transaction: Transaction, path: str) -> None:
        if entry := assets.at_path(transaction, path):
            describe(transaction, entry, self._claims[path].details)

    def _bind(self, transaction: Transaction, asset_id: str, sighting: ScanResult) -> None:
        """The caller's word outweighs all that the disk could say."""
        path = sighting.file.path
        if tombstones.was_removed(transaction, path, asset_id):
            return
        named, here = assets.with_id(transaction, asset_id), locations.at_path(transaction, path)
        if here and here.asset_id != asset_id:
            if not _would_destroy_details(transaction, here, bool(named)):
                if named:
                    assets.remove(transaction, filter(None, [here.number]))
                else:
                    assets.rename(transaction, here.number, asset_id)
                    named = assets.with_id(transaction, asset_id)
            elif here.video in (None, sighting.video):
                raise VindexError(
                    f"{path} is already the asset {here.asset_id!r}. Remove that first."
                )
            else:  # It had another video that lay here, such as an earlier card's.
                assets.update(transaction, here.number, offline=True, vacated=True)
        if not named:
            self._create(transaction, sighting, asset_id)
            return
        if named.file != path and named.content not in (None, sighting.video):
            describe(transaction, named, Details(master="", timecode=""))  # the old video's
        self._record(transaction, named.number, sighting)
        assets.update(transaction, named.number, own_id=True)
        self._report.indexed += named.content != sighting.video
        self._report.unchanged += named.content == sighting.video


def _would_destroy_details(snapshot: Snapshot, here: AssetLocation, is_id_taken: bool) -> bool:
    """Whether giving this file the claimed id would destroy something that a user entered."""
    entry = assets.with_id(snapshot, here.asset_id)
    return here.described if is_id_taken else bool(entry and entry.own_id)


def details(
    metadata: Mapping[str, Any] | None, master: PathLike | None, timecode: str | None
) -> Details:
    # A master may live on another machine, so its path is kept as it is given.
    return Details(
        None if metadata is None else arguments.metadata("metadata", metadata),
        "" if master == "" else None if master is None else arguments.name(master),
        timecode if timecode in (None, "") else arguments.text("timecode", timecode, 20),
    )


def claim(item: Mapping[str, Any]) -> Claim:
    arguments.known(arguments.mapping("An item", item), Item.__annotations__, "key")
    if item.get("path") is None:
        raise VindexError("An item needs a path.")
    name = item.get("asset_id")
    return Claim(
        arguments.footage(item["path"]),
        None if name is None else arguments.asset_id(name),
        details(item.get("metadata"), item.get("master"), item.get("timecode")),
    )


def add_all(writer: Writer, items: Sequence[Any], options: Options, report: Report) -> None:
    """Gives the report an outcome for each item, in their order."""
    from vindex.indexer import build  # which imports this module

    claims: dict[int, Claim] = {}
    errors: dict[int, VindexError] = {}
    seen: dict[tuple[str, str], int] = {}
    for index, item in enumerate(items):
        try:
            one = claim(item)
            keys = [("path", one.path), *([("id", one.asset_id)] if one.asset_id else [])]
            for key in filter(seen.__contains__, keys):
                raise VindexError(f"Item {seen[key] + 1} has the same {key[0]}.")
            claims[index] = one
            seen |= dict.fromkeys(keys, index)
        except VindexError as error:
            errors[index] = error
    failed = build.add(writer, list(claims.values()), options, report)
    with writer.snapshot() as snapshot:
        for index, item in enumerate(items):
            if known := claims.get(index):
                fault = failed.get(known.path)
                entry = None if fault else assets.at_path(snapshot, known.path)
                reason = None if entry else str(fault or "It was removed while it was being added.")
                outcome = Outcome(known.path, entry.asset.asset_id if entry else None, reason)
            else:
                path = item.get("path") if isinstance(item, Mapping) else None
                outcome = Outcome(str(path or ""), None, str(errors[index]))
            report.items.append(outcome)
    report.failed += [Problem(one.path, one.error) for one in report.items if one.error]
