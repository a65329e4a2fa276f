"""Pictures and indexed moments as queries."""

from collections.abc import Sequence

import numpy as np

from vindex.media import tasks
from vindex.models.reference import Query, Reference
from vindex.models.space import Space
from vindex.query.types import Example
from vindex.query.visual.embedding import embedding_of
from vindex.store import Snapshot
from vindex.store.vectors import frames
from vindex.system.workers import WorkerPool
from vindex.vectors import packing
from vindex.vectors.floats import Vectors, unit

# For the source of a still. Its evidence is 6 for the very picture, and about 0 for unrelated
# footage. The cut-off refuses nine in ten stills of training clips that are not in the index.
_OWN_EVIDENCE, _SOURCE_CUT_OFF = 6.0, 2.2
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
    return _query(reference, _OWN_EVIDENCE * whitened / (whitened @ centred), _SOURCE_CUT_OFF)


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
