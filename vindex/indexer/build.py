"""`build` and `add`: compare the disk with the index, and do only what differs."""

import contextlib
import os
from collections.abc import Sequence
from typing import Any

from vindex.errors import NotFoundError
from vindex.indexer import scan
from vindex.indexer.extraction import Extractor, LocalExtractor
from vindex.indexer.ledger import ClaimLedger, Details, Ledger
from vindex.indexer.options import Options
from vindex.indexer.pipeline import Pipeline
from vindex.indexer.scan import File, Scanner
from vindex.indexer.subtitle_files import read_subtitles, unused_warnings
from vindex.indexer.transcription import transcribe
from vindex.indexer.writer import Writer
from vindex.records import Problem, Progress, Report
from vindex.store import Transaction, assets, contents

_BYTES_WORTH_A_GPU = 50 << 20  # Up to here, a CPU is done about as soon as a GPU has started.


def build(writer: Writer, roots: Sequence[str], options: Options) -> Report:
    report = Report()
    ledger = Ledger(report)
    scanner = Scanner(
        options.include,
        options.exclude,
        options.confine,
        lambda: writer.observer.report(Progress("scanning")),
    )
    known, ignored, files = dict[str, Any](), dict[str, Any](), dict[str, File]()
    with writer.transaction() as transaction:
        for root in roots:
            known |= assets.known_under(transaction, root)
            ignored |= assets.ignored_under(transaction, root)
    for root in roots:
        found = [scanner.single(root)] if os.path.isfile(root) else scanner.walk(root)
        files |= {file.path: file for file in found}
    report.warnings += [Problem(path, reason) for path, reason in scanner.unreadable.items()]
    report.warnings += unused_warnings(scanner.pairing.unused())

    with writer.transaction() as transaction:
        new, changed, subtitled = _compare(
            transaction, files, known, ignored, ledger, report, options
        )
    _index(writer, ledger, report, new, changed, options)
    read_subtitles(writer, report, [*subtitled, *new, *changed])

    with writer.transaction() as transaction:
        ledger.settle_unseen(transaction, known.keys() - files.keys())
        for path in ignored.keys() - files.keys():
            assets.stop_ignoring(transaction, path)
        staged = contents.staged_paths(transaction)
        folders = {os.path.dirname(path) for path in files} if staged else set()
        for digest, path in staged.items():
            # What is left of a file that was dealt with, or of one that is gone, is of no more use.
            if (path in files and not ledger.awaits(files[path])) or (
                not os.path.exists(path) and os.path.dirname(path) in folders
            ):
                contents.discard_pieces(transaction, digest)
        contents.remove_unused(transaction)
    writer.compact()
    transcribe(writer, report, list(files), options)
    return report


def add(
    writer: Writer, path: str, asset_id: str | None, details: Details, options: Options
) -> None:
    report = Report()
    file = Scanner(confine=options.confine).single(path)
    ledger = ClaimLedger(report, asset_id, details)
    with writer.transaction() as transaction:
        ledger.check(transaction, path)
        here = assets.at_path(transaction, path)
        content = here.content if here and here.stamp == file.stamp else None
        if content:
            ledger.attach(transaction, file, content)
    _index(writer, ledger, report, [] if content else [file], [], options)
    read_subtitles(writer, report, [file])
    with writer.transaction() as transaction:
        ledger.collect(
            transaction,
        )
    writer.compact()
    transcribe(writer, report, [path], options)


def missing(path: str) -> NotFoundError:
    return NotFoundError(
        f"There is no file or folder at {path}. "
        "Check the spelling, and that its drive is plugged in."
    )


def _compare(
    transaction: Transaction,
    files: dict[str, File],
    known: dict[str, Any],
    ignored: dict[str, Any],
    ledger: Ledger,
    report: Report,
    options: Options,
) -> tuple[list[File], list[File], list[File]]:
    """The files that are new, those that changed, and those whose subtitles alone did."""
    new, changed, subtitled = [], [], []
    for path, file in files.items():
        stamp, subtitle_stamp, offline, failure = known.get(path, (None, None, False, None))
        if stamp != file.stamp or (failure and options.retry_failed):
            if options.settle_seconds and scan.changed_within(file, options.settle_seconds):
                ledger.postpone(file)
            elif path in known:
                changed.append(file)
            elif ignored.get(path) != (file.stamp,):
                new.append(file)
            continue
        if offline:
            failure = ledger.set_online(transaction, path)
        if failure:
            report.failed.append(Problem(path, failure))
        else:
            report.unchanged += 1
        if subtitle_stamp != file.subtitle_stamp:
            subtitled.append(file)
    return new, changed, subtitled


def _index(
    writer: Writer,
    ledger: Ledger,
    report: Report,
    new: list[File],
    changed: list[File],
    options: Options,
) -> None:
    if not new and not changed:
        return
    extractor: Extractor
    if options.scheduler:
        from vindex.indexer.cluster import ClusterExtractor

        extractor = ClusterExtractor(options.scheduler, writer.backbone, options.device)
    else:
        is_brief = sum(file.size for file in (*new, *changed)) < _BYTES_WORTH_A_GPU
        extractor = LocalExtractor(writer.backbone, options.device or ("cpu" if is_brief else None))
    with contextlib.closing(extractor):
        Pipeline(writer, extractor, ledger, report).run(new, changed)
    report.warnings += extractor.warnings
