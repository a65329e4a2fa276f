"""An asset as the store gives it, and whether its file still holds what was indexed."""

import dataclasses
import json
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from vindex.errors import NotFoundError, VindexError
from vindex.media.metadata.timecode import Timecode
from vindex.records import Asset
from vindex.storage import urls
from vindex.store.content.contents import footage_of
from vindex.system import disk, sameness, stamps

FileProblem = Literal["unplugged", "deleted", "replaced", "online-only", "unreadable", "imported"]
_ADVICE: dict[FileProblem, str] = {
    "unplugged": "The drive that holds {name} is not connected. Connect it, and try again.",
    "deleted": "{name} was deleted or moved. Put it back, or index the folder where it is now.",
    "replaced": (
        "{name} has changed since it was indexed. Index its folder again to search what it holds "
        "now, or put the earlier file back."
    ),
    "online-only": "{name} is online-only. Download it from its cloud drive, and try again.",
    "unreadable": "{name} cannot be read. Check its permissions and its drive, and try again.",
    "imported": "{name} was imported as features, so the index has no footage of it.",
}


@dataclass(frozen=True)
class StoredAsset:
    """An asset, with what only the store and the indexer need to know about it."""

    number: int
    asset: Asset
    file: str | None  # the file that is decoded
    content: int | None
    stamp: str | None
    subtitle_stamp: str | None
    own_id: bool
    digest: str | None
    vacated: bool  # Whatever is at `file` now is not its file.
    gone: bool = False  # A build found that its file no longer exists.
    root: str | None = None  # the library root, mount point or link that the file was found under

    def __hash__(self) -> int:
        return self.number

    @property
    def size(self) -> int | None:
        """The file's size when it was indexed."""
        return stamps.size_of(self.stamp)

    def file_problem(self) -> FileProblem | None:
        """Why the indexed footage cannot be read now. It asks the disk, so it needs no build."""
        if self.file is None:
            return "imported"
        if self.vacated:
            return "deleted" if self.gone else "unplugged"
        found = disk.look(self.file)
        if found is None:
            is_away = self.asset.state == "offline" or (self.root and disk.is_unplugged(self.root))
            return "unplugged" if is_away else "deleted"
        if isinstance(found, OSError):
            return "online-only" if found.strerror == disk.ONLINE_ONLY else "unreadable"
        if found.is_placeholder:
            return "unreadable" if found.status else "online-only"
        try:
            return None if sameness.holds(found, self.stamp, self.digest) else "replaced"
        except OSError:
            return "unreadable"

    def advice(self, problem: FileProblem) -> str:
        """A message for people that names the problem and says what to do."""
        if problem in ("unreadable", "unplugged") and self.file and urls.is_url(self.file):
            return f"{self.file} cannot be read: {_why_unreadable(self.file)}."
        return _ADVICE[problem].format(name=self.file or self.asset.asset_id)

    def is_replaced(self) -> bool:
        """Whether other bytes lie at its path, even if no build has seen them yet."""
        return dataclasses.replace(self, vacated=False).file_problem() == "replaced"

    def is_at_hand(self) -> bool:
        return self.file_problem() is None

    def file_as_indexed(self) -> str:
        """The file's path. Raises if it is out of reach or holds other bytes."""
        if problem := self.file_problem():
            raise NotFoundError(self.advice(problem))
        return str(self.file)


def _why_unreadable(url: str) -> str:
    found = disk.look(url)
    if isinstance(found, disk.File):
        return found.placeholder_reason if found.is_placeholder else "its store failed; try again"
    return disk.reason_of(found) if found else "it is no longer in its store"


def from_row(row: Any) -> StoredAsset:
    """The row has an asset's columns, its state, and the facts of its footage."""
    facts: dict[str, Any] = (
        vars(footage_of(row)) if row.content else {"damage": None, "timecode": None}
    )
    reason = facts.pop("damage")
    facts.pop("specs", None)
    if row.offline:
        reason = _why_offline(row)
    if row.content and not row.embedding:
        remedy = "a build finds its file" if row.path else "it is imported again"
        unsearchable = f"it has no vectors for the index's model, so is not found until {remedy}"
        reason = f"{reason}; {unsearchable}" if row.offline else unsearchable
    if row.master_timecode:
        facts["timecode"] = _at_rate(row.master_timecode, row.master_rate, facts.get("frame_rate"))
    asset = Asset(
        asset_id=row.asset_id,
        path=row.master_path or row.path,
        state=row.state,
        reason=reason or row.failure or row.subtitle_problem,
        proxy_path=row.master_path and row.path,
        metadata=json.loads(row.metadata),
        **facts,
    )
    return StoredAsset(
        row.number,
        asset,
        row.path,
        row.content,
        row.stamp,
        row.subtitle_stamp,
        row.own_id,
        row.digest,
        row.vacated,
        row.gone,
        row.root,
    )


def _why_offline(row: Any) -> str:
    if row.gone:
        return "its file was deleted or moved; it returns when a build finds it again"
    if row.vacated:
        return "another drive's file has its path"
    return row.failure or "its drive or folder cannot be reached"


def _at_rate(label: str, given_rate: str | None, rate: Fraction | None) -> str:
    """The same instant, since a file may be replaced by one of another frame rate."""
    if rate is None:
        return label
    clock, mark, base = label[:8], label[8], max(1, round(rate))
    given_base = max(1, round(Fraction(given_rate or rate)))
    frames = min(int(label[9:]) * base // given_base, base - 1)
    try:
        return str(Timecode.parse(f"{clock}{mark}{frames:02}", rate))
    except VindexError:  # Drop-frame numbering leaves this label out.
        return f"{clock}:{frames:02}"
