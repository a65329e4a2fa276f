"""Search quality through the command line, and what the decoder adds to the stored events."""

import json
import shlex
import subprocess
import zlib

import numpy as np

import vindex
from benchmarks.measure import VINDEX, run, show
from vindex.models.grounder.runtime import event_dimension
from vindex.store import assets, contents, events, packing, settings
from vindex.store.filters import Filter


def charades_index(bench):
    run(
        *VINDEX,
        "import",
        bench.kit / "data/charades/features",
        "--fps",
        1,
        "--index",
        bench.fresh("charades"),
    )
    return bench.work / "charades"


def overlap(start, end, spans):
    return max(
        max(0, min(end, b) - max(start, a)) / (max(end, b) - min(start, a)) for a, b in spans
    )


def main(bench):
    run(*VINDEX, "build", bench.kit / "data/reels/videos", "--index", bench.fresh("reels"))
    for name, index in (("reels", bench.work / "reels"), ("charades", charades_index(bench))):
        rows = bench.lines(f"{name}/queries.jsonl")
        show(name, _score(bench, index, rows))
        if name == "charades":
            unseen = [row for row in rows if zlib.crc32(row["video"].encode()) % 2]
            show("  the half that shaped nothing", _score(bench, index, unseen))
        show("  the best stored event alone", json.dumps(_events_alone(index, rows)))


def _score(bench, index, rows):
    queries = bench.work / "queries.jsonl"
    queries.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    command = [*bench.tool("score"), index, queries, "--command", shlex.join(VINDEX)]
    return subprocess.check_output(command, text=True).strip()


def _events_alone(index, rows):
    with vindex.Library(index) as library, library._database.snapshot() as snapshot:
        current = settings.read(snapshot)
        rows = [row for row in rows if row["video"]]
        grounder = library._models.grounder(snapshot, current.generation)
        stored = events.read(
            snapshot, contents.all_ids(snapshot), event_dimension(current.dimension)
        )
        owners = events.content_of(stored.ids)
        (firsts, stops) = events.frames_of(stored.ids)
        vectors = packing.unpack(stored.vectors)
        videos = {
            (entry.asset.path or entry.asset.asset_id)
            .rpartition("/")[2]
            .removesuffix(".mp4"): entry.content
            for entry in assets.listing(snapshot, Filter())
        }
        texts = library._models.backbone(current.model).embed_texts([row["query"] for row in rows])
        overlaps = {"video": [], "corpus": []}
        for row, probes in zip(rows, grounder.reference.sentence_probes(texts), strict=True):
            scores = grounder.event_logits(vectors @ grounder.event_probe(probes), stops - firsts)
            is_right = owners == videos[row["video"]]
            for scope, best in (
                ("video", np.where(is_right, scores, -np.inf).argmax()),
                ("corpus", scores.argmax()),
            ):
                times = (
                    contents.read_edge(snapshot, int(owners[best]), int(frames[best]))
                    for frames in (firsts, stops)
                )
                overlaps[scope].append(overlap(*times, row["spans"]) * is_right[best])
    return {
        f"{scope}_r1_{iou}": round(100 * float(np.mean(np.array(values) >= iou / 100)), 1)
        for scope, values in overlaps.items()
        for iou in (50, 70)
    }
