"""`build` and `add`: compare the disk with the index, and do only what differs.

Both go through the same steps: scan, observe, plan, apply, decode what is new, and finish.
"""

import contextlib
import logging
import os
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from vindex.errors import UnreadableError, VindexError
from vindex.indexer import editing
from vindex.indexer.embed.backfill import fill
from vindex.indexer.embed.pipeline import Pipeline, Recorder, extractor_for
from vindex.indexer.options import Options
from vindex.indexer.reconcile.apply import AssetRecorder
from vindex.indexer.reconcile.explicit_add import Claim, ClaimRecorder
from vindex.indexer.reconcile.observe import Differences, Snapshots, observe
from vindex.indexer.reconcile.plan import AddOffline, Move, Offline, Update, Vacate, change_of, plan
from vindex.indexer.scan import walk
from vindex.indexer.spaces import older_formats
from vindex.indexer.spaces.opening import free_retired
from vindex.indexer.text.recognition import recognise
from vindex.indexer.text.subtitle_files import read_subtitles, unused_warnings
from vindex.indexer.writer import ProgressReporter, Writer
from vindex.records import Problem, Progress, Report
from vindex.store.assets import assets, jobs, locations, tombstones, volumes
from vindex.store.content import checkpoints
from vindex.system import disk
from vindex.system.disk import File

log = logging.getLogger(__name__)


@dataclass
class _Scan:
    files: dict[str, File]
    differences: Differences
    retried: list[File] = field(default_factory=list)  # unchanged, but failed and to be read again
    renumbered: list[File] = field(default_factory=list)  # unchanged, on a drive mounted anew
    subtitled: list[File] = field(default_factory=list)  # Their subtitle files have changed.
    no_longer_ignored: Collection[str] = ()


def build(writer: Writer, roots: Sequence[str], options: Options, report: Report) -> None:
    scan = _scan(writer.snapshot, roots, options, report, writer.reporter)
    recorder = AssetRecorder(writer.access, report, scan.files.values(), writer.last_edit)
    writer.access.each(((file.path, file.inode) for file in scan.renumbered), locations.renumber)
    unknown = _reconcile(writer, recorder, recorder, scan.differences)
    # Before the decoding, which may take days: a moved file must not be without its words.
    undecoded = {file.path for file in unknown}
    identified = [file for file in scan.differences.changed if file.path not in undecoded]
    read_subtitles(writer, report, [*scan.subtitled, *identified])
    _decode(writer, recorder, report, [*unknown, *scan.retried], options)
    read_subtitles(writer, report, [*unknown, *scan.retried])

    writer.access.each(scan.no_longer_ignored, locations.stop_ignoring)
    waiting = recorder.unreachable | {file.path for file in scan.differences.unread}
    _discard_checkpoints(writer, scan.files, waiting)
    _finish(writer, report, list(scan.files), options)


def dry_run(
    snapshots: Snapshots, roots: Sequence[str], options: Options, reporter: ProgressReporter
) -> Report:
    """What `build` would do. Only decoding could tell which of the new files would fail."""
    report = Report()
    scan = _scan(snapshots, roots, options, report, reporter)
    observation = observe(snapshots, scan.differences, reporter)
    planned = plan(observation.known, observation.seen)
    report.warnings += planned.warnings
    report.failed += [Problem(file.path, str(error)) for file, error in observation.unreachable]
    with snapshots() as snapshot:
        failed = locations.at_paths(snapshot, (file.path for file in scan.retried))
    retries = [Update(asset, scan.files[asset.path], None) for asset in failed]
    for action in (*planned.actions, *retries):
        change = change_of(action)
        report.changes += [change] if change else []
        report.unchanged += isinstance(action, Update) and not change
        report.offline += isinstance(action, Offline | AddOffline)
        report.offline += isinstance(action, Vacate) and not action.is_moving
    kinds = [change.action for change in report.changes]
    report.indexed = kinds.count("add") + kinds.count("update")
    report.moved, report.removed = kinds.count("move"), kinds.count("remove")
    return report


def add(
    writer: Writer, claims: Sequence[Claim], options: Options, report: Report, job: str | None
) -> dict[str, str | VindexError]:
    """Returns each path's asset id, or why it has none. What `job` did before is not done again."""
    scanner, files = walk.Scanner(confine=options.confine), dict[str, File]()
    results = dict[str, str | VindexError]()
    for claim in claims:
        writer.reporter.report(Progress("scanning"))
        try:
            file = scanner.named(claim.path)
            files[claim.path] = _downloaded(file, writer.reporter) if file.is_placeholder else file
        except VindexError as error:
            results[claim.path] = error
    with writer.snapshot() as snapshot:
        done = jobs.done(snapshot, job) if job else {}
        present = {asset.path: asset for asset in locations.at_paths(snapshot, files)}
    report.unchanged += len(done)
    due = {claim.path: claim for claim in claims if claim.path in files and claim.path not in done}

    recorder = AssetRecorder(writer.access, report, files.values(), writer.last_edit)
    claimed = ClaimRecorder(recorder, report, due, writer.last_edit, job)
    unchanged, named, unnamed = list[tuple[File, int]](), list[File](), Differences()
    for path, claim in due.items():
        file, here = files[path], present.get(path)
        if here and here.video and not here.failed and here.stamp == file.stamp:
            unchanged.append((file, here.video))
        elif claim.asset_id or (here and here.stamp == file.stamp):
            named.append(file)
        else:  # It may be an asset that has moved.
            unnamed.changed.append(file)
    writer.access.each(unchanged, lambda transaction, pair: claimed.attach(transaction, *pair))
    unknown = _reconcile(writer, recorder, claimed, unnamed)
    _decode(writer, claimed, report, [*named, *unknown], options)

    results |= claimed.results | done
    added = [file for path, file in files.items() if isinstance(results.get(path), str)]
    read_subtitles(writer, report, added)
    _finish(writer, report, [file.path for file in added], options)
    with writer.snapshot() as snapshot:
        left = assets.with_ids(
            snapshot, (name for name in results.values() if isinstance(name, str))
        )
    for claim in claims:
        result = results.get(claim.path)
        if not isinstance(result, VindexError) and result not in left:
            results[claim.path] = VindexError("It was removed while it was being added.")
    return results


def _scan(
    snapshots: Snapshots,
    roots: Sequence[str],
    options: Options,
    report: Report,
    reporter: ProgressReporter,
) -> _Scan:
    """Walks the roots, and sorts the files by how their stamps compare with the index's."""
    known, ignored = dict[str, locations.Stamps](), dict[str, tuple[str]]()
    with snapshots() as snapshot:
        for root in roots:
            known |= locations.stamps_under(snapshot, root)
            ignored |= locations.ignored_under(snapshot, root)
    scanner = walk.Scanner(
        options.include,
        options.exclude,
        options.confine,
        lambda: reporter.report(Progress("scanning")),
    )
    files = scanner.scan(roots)
    report.warnings += scanner.notices + unused_warnings(scanner.pairing.unused())
    log.info("Found %d files under %s", len(files), ", ".join(roots))

    differences = Differences(roots)
    for file in [file for file in files.values() if file.is_placeholder]:
        if options.download and not file.is_proxy:
            try:
                files[file.path] = _downloaded(file, reporter)
                continue
            except UnreadableError as error:
                report.failed.append(Problem(file.path, str(error)))
        differences.unread.append(files.pop(file.path))
        report.online_only += file.placeholder_reason == disk.ONLINE_ONLY
    report.online_only += len(scanner.icloud_stubs)
    if report.online_only:
        reason = f"{report.online_only:,} online-only files were left alone. --download reads them"
        report.warnings.append(Problem(", ".join(roots), reason))

    differences.unseen = known.keys() - files.keys()
    scan = _Scan(files, differences, no_longer_ignored=ignored.keys() - files.keys())
    for path, file in files.items():
        stamp, subtitle_stamp, inode, offline, failure = known.get(path, (None,) * 5)
        if stamp != file.stamp:
            if options.settle_seconds and walk.changed_within(file, options.settle_seconds):
                differences.unread.append(file)
            elif path in known or ignored.get(path) != (file.stamp,):
                differences.changed.append(file)
            continue
        if failure and options.retry_failed:
            scan.retried.append(file)
            continue
        if offline or not inode or file.is_proxy:  # The plan may change its asset.
            differences.returned.append(file)
        elif inode != file.inode:
            scan.renumbered.append(file)
        if failure:
            report.failed.append(Problem(path, failure))
        else:
            report.unchanged += 1
        if subtitle_stamp != file.subtitle_stamp:
            scan.subtitled.append(file)
    return scan


def _downloaded(placeholder: File, reporter: ProgressReporter) -> File:
    """Downloading changes a file's stamp, so it is finished before anything is read from it."""
    progress = Progress("scanning", path=placeholder.path)
    try:
        disk.digest_of(placeholder.path, lambda: reporter.report(progress))
    except OSError as error:
        raise UnreadableError(f"it could not be downloaded: {disk.reason_of(error)}") from None
    file = walk.Scanner().named(placeholder.path)
    file.anchor, file.is_named = placeholder.anchor, placeholder.is_named
    file.subtitles = placeholder.subtitles
    return walk.with_subtitle_stamp(file)


def _reconcile(
    writer: Writer, recorder: AssetRecorder, receiver: Recorder, differences: Differences
) -> list[File]:
    """Does all that needs no decoding, and returns the files that do need it."""
    observation = observe(writer.snapshot, differences, writer.reporter)
    planned = plan(observation.known, observation.seen)
    log.info("The plan has %d actions", len(planned.actions))
    left = recorder.apply(planned)
    identified = [(action.file, action.video) for action in left if action.video]
    if receiver is not recorder:  # The claim on a moved file has yet to be recorded.
        moves = (action for action in planned.actions if isinstance(action, Move))
        identified += [(move.file, move.asset.video) for move in moves if move.asset.video]
    writer.access.each(identified, lambda transaction, pair: receiver.attach(transaction, *pair))
    writer.access.each(
        observation.unreachable, lambda transaction, pair: receiver.fail(transaction, *pair)
    )
    return [action.file for action in left if not action.video]


def _decode(
    writer: Writer, recorder: Recorder, report: Report, files: Sequence[File], options: Options
) -> None:
    if files:
        with contextlib.closing(extractor_for(writer, files, options)) as extractor:
            Pipeline(writer, extractor, recorder, report).run(files)
        report.warnings += extractor.warnings


def _finish(writer: Writer, report: Report, paths: Sequence[str], options: Options) -> None:
    """Frees what is no longer used, and derives what the videos at these paths still lack."""
    with writer.transaction() as transaction:
        tombstones.expire(transaction, time.time())
        volumes.remove_empty(transaction)
    editing.reclaim(writer.access)
    older_formats.reread_facts(writer, set(paths))
    free_retired(writer)
    fill(writer, report, options, set(paths))
    writer.compact()
    older_formats.make_thumbnails(writer, set(paths))
    recognise(writer, report, paths, options)


def _discard_checkpoints(
    writer: Writer, files: Mapping[str, File], waiting: Collection[str]
) -> None:
    """Drops the half-done work on files that are now finished, or gone from a scanned folder."""
    space = writer.space.stored
    with writer.snapshot() as snapshot:
        staged = checkpoints.paths(snapshot, space)
    folders = {os.path.dirname(path) for path in files} if staged else set()
    useless = [
        digest
        for digest, path in staged.items()
        if path not in waiting
        and (path in files or (os.path.dirname(path) in folders and not disk.exists(path)))
    ]
    writer.access.each(
        useless, lambda transaction, digest: checkpoints.discard(transaction, space, digest)
    )
