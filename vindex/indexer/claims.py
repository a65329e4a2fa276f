"""Files that a host adds by name, with what it says of each."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from vindex.errors import UnreadableError, VindexError
from vindex.indexer.editing import Details, describe, master_timecode
from vindex.indexer.fates import Sighting
from vindex.indexer.ledger import NO_VIDEO, Ledger
from vindex.indexer.scan import File
from vindex.records import Report
from vindex.store import Snapshot, Transaction, assets, retired, whereabouts
from vindex.store.database import WriteAccess
from vindex.store.whereabouts import Known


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
                self._bind(transaction, claim.asset_id, Sighting(file, content))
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

    def _bind(self, transaction: Transaction, asset_id: str, sighting: Sighting) -> None:
        """The caller's word outweighs all that the disk could say."""
        path = sighting.file.path
        if retired.was_removed(transaction, path, asset_id):
            return
        named, here = assets.with_id(transaction, asset_id), whereabouts.at_path(transaction, path)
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


def _would_destroy_details(snapshot: Snapshot, here: Known, is_id_taken: bool) -> bool:
    """Whether giving this file the claimed id would destroy something that a user entered."""
    entry = assets.with_id(snapshot, here.asset_id)
    return here.described if is_id_taken else bool(entry and entry.own_id)
