"""Whether a hit lasts as long as the thing does, in videos simulated from the training clips."""

import collections

import numpy as np
from vindex.models.grounder.reference import Reference

import vindex
from benchmarks.measure import show
from vindex.models.backbone import DEFAULT_MODEL
from vindex.models.backbone.runtime import Backbone
from vindex.models.compiled import ModelFolder
from vindex.models.grounder.runtime import DEFAULT_FOLDER, REFERENCE_FILE
from vindex.training.clips import read_clips
from vindex.training.simulate import Simulator

_VIDEOS = 300  # of each kind


def main(bench):
    clips = read_clips(bench.kit / "data/clips", Backbone(DEFAULT_MODEL, ModelFolder.default()))
    captions = [row["captions"][0] for row in bench.lines("clips/captions.jsonl")]
    reference = Reference.from_bytes((DEFAULT_FOLDER / REFERENCE_FILE).read_bytes())
    simulator, random = Simulator(clips, reference), np.random.default_rng(1)
    folder, questions = bench.fresh("scenes"), []
    folder.mkdir()

    def others():
        chosen = random.integers(len(clips), size=3)
        return np.concatenate([simulator.excerpt(clip, random) for clip in chosen])

    def ask(kind, frames, clip, spans):
        np.save(folder / f"{len(questions)}.npy", frames)
        questions.append((kind, captions[clip], spans))

    for clip in random.permutation(len(clips))[:_VIDEOS]:
        frames, before, length = clips[clip].frames, others(), random.integers(60, 200)
        scene = np.resize(np.concatenate([frames, frames[::-1]]), (length, frames.shape[1]))
        has_cuts = np.diagonal(reference.distances(frames), 1).max() > 0.5
        kind = f"a scene of 1 to 3 minutes, {'with cuts' if has_cuts else 'in one shot'}"
        spans = [(len(before), len(before) + length)]
        ask(kind, np.concatenate([before, scene, others()]), clip, spans)

        feed = simulator.visits(150, random)
        subject = feed.appearances[0][0]
        spans = [(first, stop) for who, first, stop in feed.appearances if who == subject]
        ask("one of many visits to a fixed camera", feed.frames, subject, spans)

        order = [one for other in random.integers(len(clips), size=6) for one in (other, clip)]
        parts = [simulator.excerpt(one, random) for one in order]
        edges = np.cumsum([len(part) for part in parts])
        ask("one of many returns in an edit", np.concatenate(parts), clip, edges.reshape(-1, 2))

    right = collections.defaultdict(list)
    with vindex.Library(bench.fresh("index")) as library:
        library.import_features(folder, fps=1)
        for number, (kind, caption, spans) in enumerate(questions):
            for hit in library.search(caption, k=1, within=[str(number)]):
                right[kind].append(max(_iou(hit, *span) for span in spans) >= 0.7)
    for kind, values in sorted(right.items()):
        show(kind, f"{np.mean(values):.0%} of {len(values)} first hits right at 0.7")


def _iou(hit, start, end):
    return (min(hit.end, end) - max(hit.start, start)) / (max(hit.end, end) - min(hit.start, start))
