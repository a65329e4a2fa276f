"""Embeds the videos that the index knows but has no vectors for, as during an upgrade."""

import contextlib
from collections.abc import Collection

from vindex.errors import UnreadableError, VindexError
from vindex.indexer.embed.pipeline import Pipeline, extractor_for
from vindex.indexer.options import Options
from vindex.indexer.scan.walk import Scanner
from vindex.indexer.writer import Writer
from vindex.records import Problem, Report
from vindex.storage.session import session
from vindex.store import Snapshot, Transaction
from vindex.store.assets import assets
from vindex.store.assets.assets import StoredAsset
from vindex.store.assets.filters import Filter
from vindex.store.content import contents
from vindex.store.vectors import embeddings
from vindex.system.disk import File


class _Failures:
    """A recorder that changes no asset, and only notes why files could not be embedded."""

    def __init__(self) -> None:
        self.reasons: dict[str, str] = {}

    def wants(self, snapshot: Snapshot, file: File) -> bool:
        return True

    def attach(self, transaction: Transaction, file: File, content: int) -> None:
        """The asset has this video already."""

    def fail(self, transaction: Transaction, file: File, error: UnreadableError) -> None:
        self.reasons[file.path] = str(error)

    def ignore(self, transaction: Transaction, file: File) -> None:
        self.reasons[file.path] = "it holds no video"


def fill(
    writer: Writer, report: Report, options: Options, paths: Collection[str] | None = None
) -> list[Problem]:
    """Reads only files among `paths`, if given. Returns the assets that it could not embed."""
    due = _lacking(writer)
    failures = _embed(writer, report, options, due, paths)
    left = _lacking(writer) if due else {}
    report.indexed += sum(len(due[content]) for content in due.keys() - left.keys())
    return _problems(left, failures)


def renew(writer: Writer, report: Report, options: Options, sparse: Collection[int]) -> None:
    """Indexes these videos again. One whose file cannot be read stays as it is, with a warning."""
    with writer.snapshot() as snapshot:
        due = assets.holding(snapshot, sparse, Filter())
    failures = _embed(writer, report, options, due, None)
    with writer.snapshot() as snapshot:
        left = {content: due[content] for content in contents.sparse(snapshot) if content in due}
    report.indexed += sum(len(due[content]) for content in due.keys() - left.keys())
    report.warnings += [
        Problem(problem.path, f"it keeps its older, sparser pictures, since {problem.reason}")
        for problem in _problems(left, failures)
    ]


def _embed(
    writer: Writer,
    report: Report,
    options: Options,
    due: dict[int, list[StoredAsset]],
    paths: Collection[str] | None,
) -> _Failures:
    failures, files, scanner = _Failures(), [], Scanner()
    with session(options.confine):
        for holders in due.values():
            own = (entry for entry in holders if paths is None or entry.file in paths)
            files += [file for entry in own if (file := _unchanged(scanner, entry))][:1]
    if files:
        with contextlib.closing(extractor_for(writer, files, options)) as extractor:
            Pipeline(writer, extractor, failures, report, again=due.keys()).run(files)
        report.warnings += extractor.warnings
    return failures


def _problems(left: dict[int, list[StoredAsset]], failures: _Failures) -> list[Problem]:
    return [
        Problem(entry.file or entry.asset.asset_id, _why(entry, failures))
        for holders in left.values()
        for entry in holders
    ]


def _lacking(writer: Writer) -> dict[int, list[StoredAsset]]:
    with writer.snapshot() as snapshot:
        return assets.holding(snapshot, embeddings.lacking(snapshot, writer.space.stored), Filter())


def _unchanged(scanner: Scanner, entry: StoredAsset) -> File | None:
    with contextlib.suppress(VindexError):
        file = scanner.named(entry.file_as_indexed())
        return file if file.stamp == entry.stamp else None
    return None


def _why(entry: StoredAsset, failures: _Failures) -> str:
    if entry.file is None:
        return "it was imported as features, so there is no footage to embed"
    unreachable = "its file cannot be reached, or has changed since the last build"
    return failures.reasons.get(entry.file, unreachable)
