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
    has_subject: bool = True  # False if only framings are wanted
    is_still: bool = False  # The source of one picture is wanted, so an event's best frame counts.

    @property
    def is_plain(self) -> bool:
        return self.has_subject and not (self.required or self.excluded)

    def logits(self, vectors: NDArray[np.int8]) -> Vectors:
        """Of stored events. Those that are ruled out get minus infinity."""
        wanted = [logits_of(self.space, query, vectors) for query in (self.query, *self.required)]
        return np.where(self.unwanted(vectors) > 0, -np.inf, np.min(wanted, axis=0))

    def unwanted(self, vectors: NDArray[np.int8]) -> Vectors:
        """Above 0 for the events in which something excluded is present."""
        logits = [logits_of(self.space, query, vectors) for query in self.excluded]
        return np.asarray(np.max([np.full(len(vectors), -np.inf), *logits], axis=0), np.float32)


def criteria_of(snapshot: Snapshot, space: Space, workers: WorkerPool, step: Step) -> Criteria:
    def embedded(conditions: Sequence[Condition], share: float) -> list[Query]:
        """A query for each text, and then one for all the examples together."""
        texts = [condition for condition in conditions if isinstance(condition, str)]
        looks = [
            pictures.looks_of(snapshot, space, workers, condition)[-1]
            for condition in conditions
            if isinstance(condition, bytes | Example)
        ]
        queries = space.embed_texts(texts) if texts else []
        return [*queries, pictures.kind_query(space.reference, looks, share)] if looks else queries

    def framed(conditions: Sequence[Condition]) -> list[Query]:
        return [framings.query_of(space, part) for part in conditions if isinstance(part, Framing)]

    def lowered(query: Query, logits: float) -> Query:
        cut_off = query.cut_off - logits / space.reference.calibration.gain
        return dataclasses.replace(query, cut_off=cut_off)

    subjects, wanted_framings = embedded(step.wanted, PARAMETERS.like_from), framed(step.wanted)
    slack = PARAMETERS.weakest_slack if len(subjects) > 1 else PARAMETERS.framed_slack
    required = [*(lowered(subject, slack) for subject in subjects), *wanted_framings]
    excluded = framed(step.unwanted)
    for condition in step.unwanted:
        lower_by = -PARAMETERS.present_from if isinstance(condition, str) else 0
        queries = embedded([condition], PARAMETERS.unlike_from)
        excluded += [lowered(query, lower_by) for query in queries]
    query = _mean([*subjects, *wanted_framings])
    caps = tuple(required) if len(required) > 1 else ()  # A single one would equal `query`.
    return Criteria(space, query, caps, tuple(excluded), has_subject=bool(subjects))


def readings_of(
    snapshot: Snapshot, space: Space, workers: WorkerPool, step: Step
) -> list[Criteria]:
    """For a query of one step. A moment may meet any one of these.

    One picture alone asks where it came from, and a screenshot may be of a whole frame or hold one.
    Any other use of examples asks for footage of their kind.
    """
    match step.wanted:
        case [bytes() as still] if not step.unwanted:
            looks = pictures.looks_of(snapshot, space, workers, still)
            queries = (pictures.source_query(space.reference, look) for look in looks)
            return [Criteria(space, query, is_still=True) for query in queries]
    return [criteria_of(snapshot, space, workers, step)]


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
