"""Embeds a step's conditions, and judges events by all of them together."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.models.reference import Query
from vindex.models.space import Space
from vindex.query.compose import framings, pictures
from vindex.query.compose.parameters import PARAMETERS
from vindex.query.types import Condition, Example, Framing, Step
from vindex.query.visual.shortlist import logits_of
from vindex.store import Snapshot
from vindex.system.workers import WorkerPool
from vindex.vectors.floats import Vectors


@dataclass(frozen=True)
class Criteria:
    """A step, embedded.

    `query` is the mean of the wanted conditions, so FAISS finds footage that has them all even if
    each alone is common. It drives the shortlist and the decoder. The others can only lower an
    event's score, so the shortlist's scores are upper bounds.
    """

    space: Space
    query: Query
    required: tuple[Query, ...] = ()  # An event scores no more than it does for any of these.
    excluded: tuple[Query, ...] = ()  # An event that reaches the cut-off of one is ruled out.

    @property
    def is_plain(self) -> bool:
        return not (self.required or self.excluded)

    def logits(self, vectors: NDArray[np.int8]) -> Vectors:
        """Of stored events. Those that are ruled out get minus infinity."""
        wanted = [logits_of(self.space, query, vectors) for query in (self.query, *self.required)]
        return np.where(self.rules_out(vectors), -np.inf, np.min(wanted, axis=0))

    def rules_out(self, vectors: NDArray[np.int8]) -> NDArray[np.bool_]:
        present = [logits_of(self.space, query, vectors) > 0 for query in self.excluded]
        return np.any([np.zeros(len(vectors), bool), *present], axis=0)


def criteria_of(
    snapshot: Snapshot, space: Space, workers: WorkerPool, step: Step, is_alone: bool
) -> Criteria:
    """`is_alone`: the query has no other step."""

    def embedded(conditions: Sequence[Condition], cut_off: float) -> list[Query]:
        """Those of the texts, and then one for all the examples."""
        texts = [condition for condition in conditions if isinstance(condition, str)]
        looks = [
            pictures.look_of(snapshot, space, workers, condition)
            for condition in conditions
            if isinstance(condition, bytes | Example)
        ]
        queries = space.embed_texts(texts) if texts else []
        return [*queries, pictures.query_of(space, looks, cut_off)] if looks else queries

    def framed(conditions: Sequence[Condition]) -> list[Query]:
        return [framings.query_of(space, part) for part in conditions if isinstance(part, Framing)]

    def lowered(query: Query, logits: float) -> Query:
        cut_off = query.cut_off - logits / space.reference.calibration.gain
        return dataclasses.replace(query, cut_off=cut_off)

    # One picture asks where it came from. Any other use of examples asks for footage of their kind.
    is_still = is_alone and len(step.wanted) == 1 and isinstance(step.wanted[0], bytes)
    subjects = embedded(step.wanted, pictures.SOURCE_CUT_OFF if is_still else pictures.KIND_CUT_OFF)
    wanted_framings = framed(step.wanted)
    query = _mean([*subjects, *wanted_framings])
    slack = PARAMETERS.weakest_slack if len(subjects) > 1 else 0
    required = [*(lowered(subject, slack) for subject in subjects), *wanted_framings]
    excluded = framed(step.unwanted)
    for condition in step.unwanted:
        lower_by = -PARAMETERS.present_from if isinstance(condition, str) else 0
        excluded += [lowered(it, lower_by) for it in embedded([condition], pictures.KIND_CUT_OFF)]
    return Criteria(space, query, tuple(required) if len(required) > 1 else (), tuple(excluded))


def score_of(logit: float) -> float:
    return float((1 + np.tanh(np.float64(logit) / 2)) / 2)


def _mean(queries: Sequence[Query]) -> Query:
    """Its logits are the mean of theirs. All else is as in the first, the main subject."""
    if len(queries) == 1:
        return queries[0]
    return dataclasses.replace(
        queries[0],
        direction=np.mean([query.direction for query in queries], axis=0),
        unrelated=float(np.mean([query.unrelated for query in queries])),
        cut_off=float(np.mean([query.cut_off for query in queries])),
        fullness=float(np.mean([query.fullness for query in queries])),
    )
