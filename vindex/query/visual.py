"""Searches the pictures: grounds the best leads until no other could change the answer."""

import itertools
from collections.abc import Callable, Iterator

from vindex.query.grounding import Grounding, Key
from vindex.query.ranking import Hit, Ranking
from vindex.query.shortlist import Lead

_FIRST_WINDOWS, _WINDOWS_PER_HIT = 4, 1.2
_MOST_ROUNDS = 3  # once there are enough hits
_SLACK = 0.0  # logits by which a moment may beat its best event


def best_hits(
    leads: Iterator[Lead],
    grounding: Grounding,
    ranking: Ranking,
    count: int,
    least_logit: float,
    wanted: Callable[[int, int, int], bool],
    exhaustive: bool = False,
) -> list[Hit]:
    """Up to `count`. Some may be under `least_logit`, but no effort is spent on finding those."""
    batch, hits, rounds = round(_FIRST_WINDOWS + _WINDOWS_PER_HIT * count), list[Hit](), 0
    while True:
        floor = least_logit if grounding.grounded else float("-inf")
        if len(hits) == count and not exhaustive:
            floor, rounds = max(floor, hits[-1].seed.logit), rounds + 1
        keys: set[Key] = set()
        for lead in leads:
            if exhaustive:
                grounding.frames[lead.content] = lead.frames
                keys.update(grounding.windows_over(lead.content, lead.first, lead.stop))
                continue
            if lead.logit + _SLACK < floor:
                break
            if wanted(lead.content, lead.first, lead.stop) and not any(
                _holds(hit, lead) for hit in hits
            ):
                grounding.frames[lead.content] = lead.frames
                keys.add(grounding.window_around(lead.content, (lead.first + lead.stop) // 2))
                keys -= grounding.grounded
                if len(keys) >= batch:
                    break
        is_last = len(keys) < batch or rounds + 1 >= _MOST_ROUNDS or exhaustive
        # Every window that sees a hit has its say, so a score does not depend on the shortlist.
        while keys:
            grounding.ground(keys)
            hits = list(
                itertools.islice(
                    ranking.hits(grounding.candidates(), grounding.frames, wanted), count
                )
            )
            keys = {
                key
                for hit in hits
                for key in grounding.windows_over(hit.content, hit.seed.first, hit.seed.stop)
            } - grounding.grounded
        if is_last:
            return hits


def _holds(hit: Hit, lead: Lead) -> bool:
    return hit.content == lead.content and hit.first <= lead.first and lead.stop <= hit.stop
