"""Files that a host adds by name, with the id, metadata and master that it gives each."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vindex.errors import UnreadableError, VindexError
from vindex.indexer.editing import Details, describe, details_of, master_timecode
from vindex.indexer.reconcile.apply import NO_VIDEO, AssetRecorder
from vindex.records import Item, Report
from vindex.store import Snapshot, Transaction
from vindex.store.assets import assets, edits, jobs, locations
from vindex.system import arguments
from vindex.system.disk import File


@dataclass(frozen=True)
class Claim:
    """One checked item of `add` or `add_many`."""

    path: str
    asset_id: str | None
    details: Details


def claim_of(item: Mapping[str, Any]) -> Claim:
    arguments.known(arguments.mapping("An item", item), Item.__annotations__, "key")
    if item.get("path") is None:
        raise VindexError("An item needs a path.")
    name = item.get("asset_id")
    return Claim(
        arguments.footage(item["path"]),
        None if name is None else arguments.asset_id(name),
        details_of(item.get("metadata"), item.get("master"), item.get("timecode")),
    )


def claims_of(items: Sequence[Any]) -> list[Claim | VindexError]:
    """For each item, its claim or what is wrong with it."""
    results, first_use = list[Claim | VindexError](), dict[tuple[str, str], int]()
    for number, item in enumerate(items, 1):
        try:
            claim = claim_of(item)
            keys = [("path", claim.path), *([("id", claim.asset_id)] if claim.asset_id else [])]
            for key in filter(first_use.__contains__, keys):
                raise VindexError(f"Item {first_use[key]} has the same {key[0]}.")
            first_use |= dict.fromkeys(keys, number)
            results.append(claim)
        except VindexError as error:
            results.append(error)
    return results


class ClaimRecorder:
    """Records each file together with its claim. A claim that is wrong leaves only its error.

    Edits that users made after `last_edit` are later than the claims, so they win over them.
    """

    def __init__(
        self,
        recorder: AssetRecorder,
        report: Report,
        claims: Mapping[str, Claim],
        last_edit: int,
        job: str | None,
    ) -> None:
        self._recorder, self._report, self._claims = recorder, report, claims
        self._last_edit, self._job = last_edit, job
        self.results: dict[str, str | VindexError] = {}  # by path: the asset's id, or the error

    def wants(self, snapshot: Snapshot, file: File) -> bool:
        asset_id = self._claims[file.path].asset_id
        is_removed = edits.was_removed(snapshot, self._last_edit, asset_id=asset_id)
        return not is_removed and self._recorder.wants(snapshot, file)

    def attach(self, transaction: Transaction, file: File, content: int) -> None:
        claim = self._claims[file.path]
        if not self.wants(transaction, file):
            return
        here = locations.at_path(transaction, file.path)
        names = [claim.asset_id] if claim.asset_id else []
        # An asset that is about to get the claimed id was edited under the id that it has now.
        if here and (here.video == content or not claim.asset_id):
            names.append(here.asset_id)
        later = edits.changes_to(transaction, self._last_edit, names)
        is_relocated = any(change.get("path") for change in later)
        try:
            master_timecode(claim.details, assets.frame_rate(transaction, content))
            if not claim.asset_id:
                self._recorder.attach(transaction, file, content)
            elif not (is_relocated and assets.with_id(transaction, claim.asset_id)):
                self._bind(transaction, claim.asset_id, file, content)
        except VindexError as error:
            self.results[file.path] = error
            return
        asset_id = assets.require(transaction, claim.asset_id or file.path).asset.asset_id
        describe(transaction, assets.require(transaction, asset_id), claim.details)
        for change in later:
            with contextlib.suppress(VindexError):  # a timecode that this video's rate lacks
                describe(transaction, assets.require(transaction, asset_id), Details(**change))
        if self._job:
            jobs.note_done(transaction, self._job, file.path, asset_id)
        elif jobs.any_open(transaction):  # This is later than what those jobs will say.
            edits.note_change(transaction, asset_id, vars(claim.details) | {"path": file.path})
        self.results[file.path] = asset_id

    def fail(self, transaction: Transaction, file: File, error: UnreadableError) -> None:
        self.results[file.path] = UnreadableError(f"Cannot index {file.path}: {error}.")

    def ignore(self, transaction: Transaction, file: File) -> None:
        self.fail(transaction, file, UnreadableError(NO_VIDEO))

    def _bind(self, transaction: Transaction, asset_id: str, file: File, content: int) -> None:
        """Gives the file this id. The caller's word outweighs all that the disk could say."""
        named = assets.with_id(transaction, asset_id)
        here = assets.at_path(transaction, file.path)
        if here and here.asset.asset_id != asset_id:
            [location] = locations.numbered(transaction, [here.number])
            if location.described and location.video not in (None, content):
                # It had another video that lay here, such as an earlier card's.
                assets.update(transaction, here.number, offline=True, vacated=True)
            elif location.described if named else here.own_id:
                raise VindexError(
                    f"{file.path} is already the asset {here.asset.asset_id!r}. Remove that first."
                )
            elif named:
                assets.remove(transaction, [here.number])
            else:
                assets.rename(transaction, here.number, asset_id)
                named = assets.with_id(transaction, asset_id)
        if not named:
            self._recorder.create(transaction, file, content, asset_id)
            return
        if named.file != file.path and named.content not in (None, content):
            describe(transaction, named, Details(master="", timecode=""))  # the old video's
        self._recorder.place(transaction, named.number, file, content)
        assets.update(transaction, named.number, own_id=True)
        self._report.indexed += named.content != content
        self._report.unchanged += named.content == content
