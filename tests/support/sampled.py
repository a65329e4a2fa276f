"""What the indexer takes from a file, without a model."""

from dataclasses import dataclass

import numpy as np

from vindex.media.container.survey import survey
from vindex.media.shots.split import runs


@dataclass
class Sampled:
    pictures: list  # for each frame
    edges: list
    cuts: list  # times
    embedded: list  # the frames at which a new picture's run begins
    damaged: list  # times


def sampled(path, size=96, detail="full", gpu=None):
    found = Sampled([], [0.0], [], [], [])
    for segment in next(filter(None, survey(str(path)))).segments:
        *tiling, _album = filter(None, runs(str(path), segment, (size, size), detail, gpu))
        for run in tiling:
            found.embedded += [len(found.pictures)] * (run.views is not None)
            picture = found.pictures[-1] if run.views is None else run.views.astype(int)
            found.pictures += [picture] * len(run.ends)
            found.edges += run.ends
            found.cuts += [run.ends[-1]] * run.ends_at_cut
            found.damaged += [run.damaged_at] * (run.damaged_at is not None)
    assert (np.diff(found.edges) > 0).all()
    return found
