"""What an index holds: its totals and faults, and a video's events and shots."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from vindex.models.backbone import DEFAULT_MODEL
from vindex.models.backbone.devices import best_guess
from vindex.models.grounder import files
from vindex.query.visual.embedding import embedding_of
from vindex.records import Event, Shot, Status
from vindex.store import Snapshot
from vindex.store.assets import assets
from vindex.store.assets.assets import StoredAsset
from vindex.store.content import checkpoints, contents
from vindex.store.db import check
from vindex.store.vectors import embeddings, frames, spaces, vector_file
from vindex.store.vectors import events as stored_events
from vindex.store.vectors.spaces import StoredSpace

_MOST_FAULTS = 100


def status(snapshot: Snapshot, folder: Path) -> Status:
    current, counts = spaces.current(snapshot), assets.counts(snapshot)
    advice = {
        "failed": "{} failed. See why: vindex list --state failed",
        "partial": "{} can be read only in part: vindex list --state partial",
        "offline": "{} offline: vindex list --state offline",
    }
    attention = [advice[state].format(count) for state, count in counts.items() if state in advice]
    sizes = []
    for entry in os.scandir(folder):
        with contextlib.suppress(FileNotFoundError):  # A writer may be replacing it.
            sizes.append(entry.stat().st_size)
    return Status(
        str(folder),
        current.definition.model,
        current.definition.grounder_name,
        best_guess(),
        counts,
        assets.total_seconds(snapshot),
        assets.total_events(snapshot),
        sum(sizes),
        [*attention, *_about_spaces(snapshot, current, folder)],
    )


def _about_spaces(snapshot: Snapshot, current: StoredSpace, folder: Path) -> Iterator[str]:
    if checkpoints.paths(snapshot, current):
        yield "A build is under way or was interrupted. Running it again finishes it."
    if current.vector_file and not vector_file.seems_whole(folder, current.vector_file):
        yield "The FAISS file is missing or damaged. Search is slower until the next build."
    has_files = assets.any_has_a_file(snapshot)  # Imported features cannot be embedded again.
    coming = spaces.at_stage(snapshot, "next")
    for space in coming:
        if has_files or current.definition.shares_features_with(space.definition):
            left, model = len(embeddings.lacking(snapshot, space)), space.definition.model
            videos = f"{left:,} video{'s' * (left != 1)}"
            yield f"A move to {model} has {videos} to go: vindex upgrade --model {model}"
    if has_files and not coming and current.definition.backbone != files.default_backbone():
        yield f"The default model, {DEFAULT_MODEL}, may find more. To move to it: vindex upgrade"
    elif sparse := len(contents.sparse(snapshot)):
        yield (
            f"An older version indexed {sparse:,} of the videos, with too few pictures to show "
            f"brief actions. To add them: vindex upgrade --model {current.definition.model}"
        )


def faults(snapshot: Snapshot, folder: Path) -> list[str]:
    found = itertools.chain(check.database_faults(snapshot), check.space_faults(snapshot, folder))
    return list(itertools.islice(found, _MOST_FAULTS))


def events(snapshot: Snapshot, space: StoredSpace, entry: StoredAsset) -> list[Event]:
    video = embedding_of(snapshot, space, entry)
    firsts, _ = stored_events.frames_of(stored_events.read(snapshot, space, [video.id]).ids)
    edges = frames.read_times(snapshot, video)[0][[*firsts, -1]].round(3)
    return [Event(start, end) for start, end in itertools.pairwise(edges.tolist())]


def shots(snapshot: Snapshot, space: StoredSpace, entry: StoredAsset) -> list[Shot]:
    edges = frames.shot_edges(snapshot, embedding_of(snapshot, space, entry)).round(3)
    return [Shot(start, end) for start, end in itertools.pairwise(edges.tolist())]
