"""`vindex features`: CLIP features of videos and queries, in the layout that `train` reads."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from vindex.errors import VindexError
from vindex.indexer.scan.walk import Scanner
from vindex.library import Library
from vindex.query.visual.stored_features import by_second
from vindex.training import annotations
from vindex.training.annotations import Annotation
from vindex.training.benchmark import QUERY_KEY, TEXT_KEY, VIDEO_KEY
from vindex.training.indexed import IndexReader
from vindex.vectors.floats import unit


def extract(
    videos: Path,
    truth: Path,
    output: Path,
    model: str,
    clip_length: int,
    device: str | None,
    say: Callable[[str], None],
) -> None:
    """The videos go through an ordinary index in the output folder, so the work can resume."""
    rows, found = annotations.read(truth, Annotation), dict[str, list[str]]()
    for file in Scanner().walk(os.path.abspath(videos)):
        found.setdefault(Path(file.path).stem, []).append(file.path)
    for row in rows:
        if len(found.get(row.vid, ())) != 1:
            raise VindexError(
                f"{row.place}: {videos} has {len(found.get(row.vid, ()))} videos called {row.vid}, "
                "and one is needed."
            )
        if os.path.basename(f"qid{row.qid}") != f"qid{row.qid}":
            raise VindexError(f"{row.place}: qid {row.qid!r} cannot be part of a file's name.")
    paths = {row.vid: found[row.vid][0] for row in rows}
    with Library(output / "index", notify=say) as library:
        for problem in library.build(
            paths.values(), model=model, device=device, detail="full"
        ).failed:
            raise VindexError(f"Cannot read {problem.path}: {problem.reason}.")
    for name in ("video", "text"):
        (output / name).mkdir(exist_ok=True)
    with IndexReader.open(str(output / "index"), say) as index:
        for vid, path in paths.items():
            seconds = by_second(index.frames(path))
            clips = unit(np.add.reduceat(seconds, range(0, len(seconds), clip_length)))
            np.savez(
                output / "video" / f"{vid}.npz",
                allow_pickle=False,
                **{VIDEO_KEY: clips.astype(np.float16)},
            )
        for row in rows:
            words = index.space.backbone.embed_words(row.query).astype(np.float16)
            arrays = {TEXT_KEY: words, QUERY_KEY: np.array(row.query)}
            np.savez(output / "text" / f"qid{row.qid}.npz", allow_pickle=False, **arrays)
    say(f"Wrote features of {len(paths):,} videos and {len(rows):,} queries to {output}.")
    say(
        f"Train with: --set data.video={output / 'video'} --set data.text={output / 'text'} --set "
        f"model.video_dimension={clips.shape[1] + 2} --set model.text_dimension={words.shape[1]}"
    )
