"""Keeps one hit of each group that look alike."""

from collections.abc import Iterable, Iterator

import numpy as np

from vindex.models.space import Space
from vindex.query.compose.pictures import mean_look
from vindex.query.types import Example, Hit
from vindex.store import Snapshot

# Two hits are alike within this distance, where 1 lies between unrelated frames. In the training
# clips, shots this near are of one set-up. At 0.25 they are often only of one kind.
_ALIKE_WITHIN = 0.15


def distinct(snapshot: Snapshot, space: Space, hits: Iterable[Hit]) -> Iterator[Hit]:
    """Those that look unlike every better one that was kept, in any video."""
    kept = np.empty((0, len(space.reference.centre)), np.float32)
    for hit in hits:
        look = mean_look(snapshot, space, Example(hit.holders[0], hit.start, hit.end))
        if not (1 - np.vecdot(kept, look) < _ALIKE_WITHIN * space.reference.spread).any():
            kept = np.vstack([kept, look])
            yield hit
