"""Embeds videos that the index knows, but that a space lacks."""

import contextlib
from collections.abc import Collection

from vindex.errors import UnreadableError, VindexError
from vindex.indexer.embed.pipeline import Pipeline, extractor_for
from vindex.indexer.options import Options
from vindex.indexer.scan.walk import File, Scanner
from vindex.indexer.writer import Writer
from vindex.records import Problem, Report
from vindex.store import Transaction
from vindex.store.assets import assets
from vindex.store.assets.assets import StoredAsset
from vindex.store.assets.filters import Filter
from vindex.store.vectors import embeddings


class _Failures:
    """Stands in for the ledger, since no asset changes."""

    def __init__(self) -> None:
        self.reasons: dict[str, str] = {}

    def attach(self, transaction: Transaction, file: File, content: int) -> None:
        """The asset has this video already."""

    def fail(self, transaction: Transaction, file: File, error: UnreadableError) -> None:
        self.reasons[file.path] = str(error)

    def ignore(self, transaction: Transaction, file: File) -> None:
        self.reasons[file.path] = "it holds no video"


def fill(
    writer: Writer, report: Report, options: Options, paths: Collection[str] | None = None
) -> list[Problem]:
    """From any of their files, or from these. Returns the assets that it could not embed."""
    failures, files, scanner = _Failures(), [], Scanner()
    due = _lacking(writer)
    for holders in due.values():
        own = (one for one in holders if paths is None or one.file in paths)
        files += [file for one in own if (file := _unchanged(scanner, one))][:1]
    if files:
        with contextlib.closing(extractor_for(writer, files, options)) as extractor:
            Pipeline(writer, extractor, failures, report, files).run(files)
        report.warnings += extractor.warnings
    left = _lacking(writer) if due else {}
    report.indexed += sum(len(due[content]) for content in due.keys() - left.keys())
    return [
        Problem(one.file or one.asset.asset_id, failures.reasons.get(one.file or "") or _why(one))
        for holders in left.values()
        for one in holders
    ]


def _lacking(writer: Writer) -> dict[int, list[StoredAsset]]:
    with writer.snapshot() as snapshot:
        return assets.holding(snapshot, embeddings.lacking(snapshot, writer.space.stored), Filter())


def _unchanged(scanner: Scanner, entry: StoredAsset) -> File | None:
    with contextlib.suppress(VindexError):
        file = scanner.named(entry.file_as_indexed())
        return file if file.stamp == entry.stamp else None
    return None


def _why(entry: StoredAsset) -> str:
    if entry.file is None:
        return "it was imported as features, so there is no footage to embed"
    return "its file cannot be reached, or has changed since the last build"
