"""Pictures and indexed moments as queries."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from vindex.media import tasks
from vindex.models.grounder.runtime import evidence_of
from vindex.models.reference import Query, Reference
from vindex.models.space import Space
from vindex.query.types import Candidate, Example
from vindex.query.visual.embedding import embedding_of
from vindex.query.visual.shortlist import score_of
from vindex.store import Snapshot
from vindex.store.vectors import frames
from vindex.system.workers import WorkerPool
from vindex.vectors import packing
from vindex.vectors.floats import Vectors, unit

# For the source of a still. Its evidence is 6 for the very picture, and about 0 for unrelated
# footage. The cut-off refuses nine in ten stills of training clips that are not in the index.
_OWN_EVIDENCE, _SOURCE_CUT_OFF = 6.0, 2.2
# A frame counts for at most this much more than its event, so that only events near the top of the
# shortlist need their frames read. Twice as much finds hardly any more sources.
_FRAME_HEADROOM = 1.0
_NOISE_FLOOR = 1.5  # times the mean variance of a dimension. Whitening stops there.
# For footage of an example's kind, in deviations over the reference footage. Of the training
# clips above it, four in ten have captions like the example's.
_LEAST_KIND_CUT_OFF = 3.0


def looks_of(
    snapshot: Snapshot, space: Space, workers: WorkerPool, example: bytes | Example
) -> list[Vectors]:
    """The example's embedding. A screenshot has a second one, of the picture within it."""
    if isinstance(example, Example):
        return [mean_look(snapshot, space, example)]
    # Adding its mirror image takes some noise out of a picture's embedding.
    return [
        unit(space.backbone.embed_views(np.concatenate([views, views[:, :, ::-1]])).sum(axis=0))
        for views in workers.call(tasks.query_image.views, example, space.backbone.size)
    ]


def mean_look(snapshot: Snapshot, space: Space, example: Example) -> Vectors:
    """The mean embedding of a stretch of video, each frame weighted by its time on screen."""
    video = embedding_of(snapshot, space.stored, example.entry)
    first, stop = frames.frames_during(snapshot, space.stored, video.id, example.start, example.end)
    shown = frames.read(snapshot, space.stored, video.id, first, max(first + 1, stop))
    seconds = np.diff(shown.edges.clip(example.start, example.end)).clip(1e-6).astype(np.float32)
    return unit(seconds @ unit(packing.unpack(shown.features)))


def source_query(reference: Reference, look: Vectors) -> Query:
    """Finds the footage that a still came from, though it was cropped or compressed.

    The embedding is whitened. That plays down what much footage shares, such as "a person
    indoors", which cropping also changes most, and keeps what is particular to this picture.
    """
    centred, axes = reference.standardised(look) - reference.centre, reference.footage_axes
    variances = np.vecdot(axes, axes) + _NOISE_FLOOR * reference.spread / len(centred)
    whitened = centred - np.vecdot(axes.T, np.vecdot(axes, centred) / variances)
    direction = _OWN_EVIDENCE * whitened / (whitened @ centred)
    return _query(reference, direction, _SOURCE_CUT_OFF - _FRAME_HEADROOM)


def by_best_frame(snapshot: Snapshot, space: Space, query: Query, event: Candidate) -> Candidate:
    """Scores an event of a `source_query` by its best frame, since a still shows only one.

    The event's own vector is a mean, which is much the same all through a calm take.
    """
    shown = frames.read(
        snapshot, space.stored, event.embedding.id, event.first_frame, event.stop_frame
    )
    best = float(evidence_of(shown.features, query).max())
    score = score_of(space.reference.calibration.gain * (best - _SOURCE_CUT_OFF))
    return dataclasses.replace(event, score=min(event.score, score))


def kind_query(reference: Reference, looks: Sequence[Vectors], share: float) -> Query:
    """Finds footage that has this `share` of some examples' own evidence.

    It keeps the part of their mean embedding that words can describe, and so leaves out what is
    particular to one camera or place.
    """
    centred = reference.standardised(np.stack(looks)).mean(axis=0) - reference.centre
    axes = unit(reference.text_axes)
    direction = np.vecdot(axes.T, np.vecdot(axes, centred))
    direction /= np.linalg.norm(np.vecdot(reference.footage_axes, direction))
    return _query(
        reference, direction, max(_LEAST_KIND_CUT_OFF, share * float(direction @ centred))
    )


def _query(reference: Reference, direction: Vectors, cut_off: float) -> Query:
    """With a fullness of 1, as for a sentence, a brief shot counts as much as a long one."""
    direction = direction.astype(np.float32)
    return Query(direction, float(direction @ reference.centre), 1, cut_off, fullness=1)
