"""`import`: indexes features that were made elsewhere."""

from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from vindex.errors import NotFoundError, UnreadableError
from vindex.indexer import editing
from vindex.indexer.writer import Writer
from vindex.media.types import VideoInfo, second_count
from vindex.models.grounder.segmentation import likely_cuts, steps_between
from vindex.records import Problem, Progress, Report
from vindex.store import Transaction
from vindex.store.assets import assets, edits
from vindex.store.content import contents
from vindex.store.vectors.spaces import Definition
from vindex.system import disk, limits
from vindex.vectors import packing
from vindex.vectors.frames import Frames
from vindex.vectors.packing import Packed

_ROWS_AT_ONCE = 4096


def feature_files(folder: Path) -> list[Path]:
    files = sorted(path for path in folder.rglob("*.npy") if not path.name.startswith("."))
    if not files:
        raise NotFoundError(
            f"There are no .npy files in {folder}. Give a folder with one <asset id>.npy for each "
            "video."
        )
    return files


def import_features(writer: Writer, folder: Path, files: list[Path], fps: float) -> Report:
    report = Report()
    for done, path in enumerate(files):
        writer.reporter.report(
            Progress("indexing", done, len(files), done / len(files), report.seconds, str(path))
        )
        asset_id = path.relative_to(folder).with_suffix("").as_posix()
        stamp = f"{disk.current_stamp(str(path))} {fps}"
        with writer.snapshot() as snapshot:
            entry = assets.with_id(snapshot, asset_id)
        if entry and entry.asset.state != "failed" and entry.stamp == stamp:
            report.unchanged += 1
            continue
        try:
            if entry and entry.file:
                raise UnreadableError(f"the id {asset_id!r} already belongs to {entry.file}")
            features, duration = _read(path, fps, writer.space.stored.definition)
        except UnreadableError as error:
            report.failed.append(Problem(str(path), str(error)))
            if entry is None or not (entry.content or entry.file):  # What was good stays.
                with writer.transaction() as transaction:
                    _record(writer, transaction, asset_id, failure=str(error))
            continue
        digest = f"{xxhash.xxh3_128_hexdigest(features.view(np.uint8).data)} {duration}"
        edges = np.append(np.arange(len(features), dtype=np.float64), duration)
        cuts = likely_cuts(steps_between(features, writer.space.reference.spread))
        analysis = writer.space.analyse(
            Frames(features, edges, cuts), writer.reporter.check_cancelled
        )
        with writer.transaction() as transaction:
            content = contents.find(transaction, digest)
            content = content or contents.add(transaction, digest, VideoInfo(round(duration, 3)))
            writer.publish(transaction, content, analysis)
            _record(writer, transaction, asset_id, content=content, stamp=stamp, failure=None)
        report.added += [] if entry else [asset_id]
        report.indexed += 1
        report.seconds += duration
    editing.reclaim(writer.access)
    writer.compact()
    return report


def _record(writer: Writer, transaction: Transaction, asset_id: str, **columns: Any) -> None:
    """Updates or makes the asset, unless a user has removed it since this import began."""
    if entry := assets.with_id(transaction, asset_id):
        assets.update(transaction, entry.number, **columns)
    elif not edits.was_removed(transaction, writer.last_edit, asset_id=asset_id):
        assets.update(transaction, assets.create(transaction, asset_id), **columns)


def _read(path: Path, fps: float, space: Definition) -> tuple[Packed, float]:
    """Returns the row at the middle of each second, and the duration."""
    try:
        if path.stat().st_size > limits.FEATURE_FILE_BYTES:
            raise UnreadableError(f"it is over the limit of {limits.FEATURE_FILE_BYTES >> 30} GB")
        rows = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise UnreadableError(f"it is not a NumPy array of numbers ({error})") from None
    if rows.ndim != 2 or rows.shape[1] != space.dimension or not len(rows):
        raise UnreadableError(
            f"its shape is {rows.shape}, and this index needs (frames, {space.dimension}) from "
            f"{space.model}. Features of another model need another --index, and that --model"
        )
    if rows.dtype.kind not in "fi":
        raise UnreadableError(f"it holds {rows.dtype} values, not real numbers")
    duration = len(rows) / fps
    if duration > limits.DURATION_SECONDS:
        raise UnreadableError(
            f"at {fps:g} frames a second it lasts over the limit of "
            f"{limits.DURATION_SECONDS // 3600} hours"
        )
    wanted = ((np.arange(second_count(duration)) + 0.5) * fps).astype(int).clip(max=len(rows) - 1)
    parts = []
    for at in range(0, len(rows), _ROWS_AT_ONCE):
        with np.errstate(over="ignore"):
            block = rows[at : at + _ROWS_AT_ONCE].astype(np.float32)
            norms = np.linalg.norm(block, axis=1, keepdims=True)
        for fault, is_bad in (("NaN or infinity", ~np.isfinite(norms)), ("only zeros", norms == 0)):
            if is_bad.any():
                raise UnreadableError(f"row {at + int(is_bad.argmax())} holds {fault}")
        here = wanted[slice(*np.searchsorted(wanted, [at, at + len(block)]))] - at
        parts.append(packing.pack(block[here] / norms[here]))
    return np.concatenate(parts), duration
