"""`build` and `add`: compare the disk with the index, and do only what differs."""

import contextlib
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from vindex.errors import VindexError
from vindex.indexer import editing
from vindex.indexer.embed.backfill import fill
from vindex.indexer.embed.pipeline import Pipeline, extractor_for
from vindex.indexer.options import Options
from vindex.indexer.reconcile.explicit_add import Claim, ClaimLedger
from vindex.indexer.reconcile.ledger import Ledger
from vindex.indexer.scan import walk
from vindex.indexer.scan.walk import File, Scanner
from vindex.indexer.spaces.old_facts import complete_facts
from vindex.indexer.spaces.old_pictures import complete_pictures
from vindex.indexer.spaces.opening import free_retired
from vindex.indexer.text.recognition import recognise
from vindex.indexer.text.subtitle_files import read_subtitles, unused_warnings
from vindex.indexer.writer import Writer
from vindex.records import Problem, Progress, Report
from vindex.store import Transaction
from vindex.store.assets import assets, locations, tombstones, volumes
from vindex.store.content import checkpoints


@dataclass
class _Differences:
    new: list[File] = field(default_factory=list)
    changed: list[File] = field(default_factory=list)
    returned: list[File] = field(default_factory=list)  # unchanged, but offline or just migrated
    renumbered: list[File] = field(default_factory=list)  # unchanged, on a drive mounted anew
    subtitled: list[File] = field(default_factory=list)  # Only their subtitles changed.


def build(writer: Writer, roots: Sequence[str], options: Options) -> Report:
    report = Report()
    scanner = Scanner(
        options.include,
        options.exclude,
        options.confine,
        lambda: writer.observer.report(Progress("scanning")),
    )
    known, ignored, files = dict[str, Any](), dict[str, Any](), dict[str, File]()
    with writer.snapshot() as snapshot:
        for root in roots:
            known |= locations.stamps_under(snapshot, root)
            ignored |= locations.ignored_under(snapshot, root)
    for root in roots:
        found = [scanner.single(root)] if os.path.isfile(root) else scanner.walk(root)
        files |= {file.path: file for file in found}
    report.warnings += [Problem(path, reason) for path, reason in scanner.unreadable.items()]
    report.warnings += unused_warnings(scanner.pairing.unused())

    ledger = Ledger(writer.access, report, files.values())
    differences = _compare(files, known, ignored, ledger, report, options)
    writer.access.each(differences.returned, ledger.refresh)
    writer.access.each(((f.path, f.inode) for f in differences.renumbered), locations.renumber)
    unseen = known.keys() - files.keys()
    _index(writer, ledger, report, differences, lambda: ledger.settle(roots, unseen), options)
    read_subtitles(writer, report, [*differences.subtitled, *differences.new, *differences.changed])

    writer.access.each(ignored.keys() - files.keys(), locations.stop_ignoring)
    _discard_pieces(writer, ledger, files)
    _finish(writer, report, list(files), options)
    return report


def add(
    writer: Writer, claims: Sequence[Claim], options: Options, report: Report
) -> dict[str, VindexError]:
    """Returns the error of each path that could not be added."""
    scanner, files, errors = Scanner(confine=options.confine), list[File](), {}
    for claim in claims:
        writer.observer.report(Progress("scanning"))
        try:
            files.append(scanner.named(claim.path))
        except VindexError as error:
            errors[claim.path] = error
    ledger = ClaimLedger(writer.access, report, files, {claim.path: claim for claim in claims})
    differences = _Differences()

    def compare(transaction: Transaction, file: File) -> None:
        here = assets.at_path(transaction, file.path)
        if here and here.content and here.stamp == file.stamp:
            ledger.attach(transaction, file, here.content)
        else:
            (differences.changed if here else differences.new).append(file)

    writer.access.each(files, compare)
    _index(writer, ledger, report, differences, lambda: ledger.settle((), ()), options)
    files = [file for file in files if file.path not in ledger.errors]
    read_subtitles(writer, report, files)
    _finish(writer, report, [file.path for file in files], options)
    return errors | ledger.errors


def _finish(writer: Writer, report: Report, paths: Sequence[str], options: Options) -> None:
    """What ends both `build` and `add`, once the assets at these paths are true to their files."""
    with writer.transaction() as transaction:
        tombstones.expire(transaction, time.time())
        volumes.remove_empty(transaction)
    editing.reclaim(writer.access)
    complete_facts(writer, set(paths))
    free_retired(writer)
    fill(writer, report, options, set(paths))
    writer.compact()
    complete_pictures(writer, set(paths))
    recognise(writer, report, paths, options)


def _compare(
    files: dict[str, File],
    known: dict[str, Any],
    ignored: dict[str, Any],
    ledger: Ledger,
    report: Report,
    options: Options,
) -> _Differences:
    found, unknown = _Differences(), (None,) * 5
    for path, file in files.items():
        stamp, subtitle_stamp, inode, offline, failure = known.get(path, unknown)
        if stamp != file.stamp or (failure and options.retry_failed):
            if options.settle_seconds and walk.changed_within(file, options.settle_seconds):
                ledger.postpone(file)
            elif path in known:
                found.changed.append(file)
            elif ignored.get(path) != (file.stamp,):
                found.new.append(file)
            continue
        if offline or not inode:
            found.returned.append(file)
        elif inode != file.inode:
            found.renumbered.append(file)
        if failure:
            report.failed.append(Problem(path, failure))
        else:
            report.unchanged += 1
        if subtitle_stamp != file.subtitle_stamp:
            found.subtitled.append(file)
    return found


def _index(
    writer: Writer,
    ledger: Ledger,
    report: Report,
    differences: _Differences,
    settle: Callable[[], None],
    options: Options,
) -> None:
    """Files that may hold known bytes come first, so that moves do not wait for a long build."""
    files = [*differences.new, *differences.changed]
    if not files:
        settle()
        return ledger.finish()
    with writer.snapshot() as snapshot:
        sizes = locations.sizes(snapshot)
    with contextlib.closing(extractor_for(writer, files, options)) as extractor:
        pipeline = Pipeline(writer, extractor, ledger, report, files)
        pipeline.run([*(one for one in differences.new if one.size in sizes), *differences.changed])
        settle()
        pipeline.run([one for one in differences.new if one.size not in sizes])
    report.warnings += extractor.warnings
    return ledger.finish()


def _discard_pieces(writer: Writer, ledger: Ledger, files: dict[str, File]) -> None:
    """What is left of a file that was dealt with, or of one that is gone, is of no more use."""
    space = writer.space.stored
    with writer.snapshot() as snapshot:
        staged = checkpoints.paths(snapshot, space)
    folders = {os.path.dirname(path) for path in files} if staged else set()
    useless = [
        digest
        for digest, path in staged.items()
        if (path in files and not ledger.awaits(files[path]))
        or (not os.path.exists(path) and os.path.dirname(path) in folders)
    ]
    writer.access.each(
        useless, lambda transaction, one: checkpoints.discard(transaction, space, one)
    )
