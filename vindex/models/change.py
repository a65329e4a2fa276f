"""What a mean of pictures cannot show: the way in which a shot changes.

A frame's *change* is the mean of the next few frames of its shot less the mean of the last few.
Sitting down and standing up look alike, but their changes point in opposite directions. A query
that names a change gets a direction to match: the state after less the state before, and its own
embedding less its opposite's.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vindex.models import verbs
from vindex.models.reference import ChangeQuery, Embed, Query, Reference, Texts
from vindex.vectors.floats import Vectors, unit

REACH_FRAMES = 4  # on each side
CHANGE_WEIGHT = 0.5  # of the change evidence, beside that of the look
# A change is divided by its own size plus this, where unrelated frames are 1.4 apart. So a small,
# clean change in a still scene counts for nearly as much as a large one, and a fast pan for less.
_SOFTENING = 0.25
_STATES_WEIGHT = 2  # beside the query less its opposite


def frame_changes(
    frames: Vectors, cuts: NDArray[np.bool_], reference: Reference, reach: int = REACH_FRAMES
) -> Vectors:
    """(frame, dimension). At either end of a shot, the frame stands in for what is beyond."""
    numbers = np.arange(len(frames))
    shots = np.append(0, cuts[:-1].cumsum())
    first = np.maximum(np.searchsorted(shots, shots, "left"), numbers - reach)
    stop = np.minimum(np.searchsorted(shots, shots, "right"), numbers + 1 + reach)
    sums = np.pad((frames - frames[:1]).cumsum(axis=0), ((1, 0), (0, 0)))

    def mean(first: NDArray[np.int64], stop: NDArray[np.int64]) -> Vectors:
        return np.asarray((sums[stop] - sums[first]) / (stop - first)[:, None], np.float32)

    before = mean(first, np.maximum(numbers, first + 1))
    after = mean(np.minimum(numbers + 1, stop - 1), stop)
    sizes = np.linalg.norm(after - before, axis=1, keepdims=True) / reference.spread**0.5
    return np.asarray((after - before) / (sizes + _SOFTENING), np.float32)


def text_queries(texts: Sequence[str], reference: Reference, embed: Embed) -> list[Query]:
    """Each with the direction of the change that it names, if it names one."""
    changes = {text: change for text in texts if (change := verbs.change_in(text))}
    more = (text for c in changes.values() for text in (c.said, c.opposite, c.before, c.after))
    as_typed = (text for text in texts if not (text in changes and changes[text].is_required))
    rows = {text: row for row, text in enumerate(dict.fromkeys([*as_typed, *more]))}
    embedded = Texts.of(list(rows), embed)

    def vector(text: str) -> Vectors:
        return np.asarray(embedded.vectors[rows[text]])

    def look(text: str) -> Vectors:
        change = changes.get(text)
        views = change.views if change and change.is_required else [text]
        return unit(np.sum([vector(view) for view in views], axis=0))

    def direction(text: str) -> ChangeQuery | None:
        if not (change := changes.get(text)):
            return None
        states = unit(vector(change.after) - vector(change.before))
        towards = unit(vector(change.said) - vector(change.opposite)) + _STATES_WEIGHT * states
        return change_query(towards, reference, change.is_required)

    # However few its words, a change is scored as a sentence is, which may be over in a moment.
    fullness = [1 if text in changes else embedded.fullness[rows[text]] for text in texts]
    looks = Texts(np.stack(list(map(look, texts))), np.array(fullness, np.float32))
    return [
        dataclasses.replace(query, change=direction(text), is_brief=verbs.names_brief_action(text))
        for text, query in zip(texts, reference.queries(looks), strict=True)
    ]


def change_query(direction: Vectors, reference: Reference, is_required: bool) -> ChangeQuery:
    """Scaled so that the changes of unrelated footage have a deviation of about 1 along it."""
    deviation = max(1e-9, float(np.linalg.norm(np.vecdot(reference.footage_axes, direction))))
    return ChangeQuery(np.asarray(direction / deviation, np.float32), is_required)
