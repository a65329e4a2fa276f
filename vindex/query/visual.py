"""Searches the pictures: grounds the best leads until no other is likely to change the answer."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from vindex.query.grounding import Grounding, Key
from vindex.query.ranking import Hit, Ranking
from vindex.query.shortlist import Lead

_FIRST_WINDOWS, _WINDOWS_PER_HIT = 4, 1.2
_MOST_ROUNDS = 8  # once there are enough hits
_RUNNERS_UP = 2  # Another window's view of one of these may yet lift it into the answer.


@dataclass
class VisualSearch:
    leads: Iterator[Lead]
    grounding: Grounding
    ranking: Ranking
    wanted: Callable[[int, int, int], bool]  # content, first frame, stop

    def best(self, count: int, least_logit: float) -> list[Hit]:
        """Some may be under `least_logit`, but no effort is spent on finding those."""
        batch = round(_FIRST_WINDOWS + _WINDOWS_PER_HIT * count)
        hits = list[Hit]()
        rounds = 0
        keys = self._next_windows(batch, -math.inf, hits)
        while keys:
            hits = self._ground(keys, count + _RUNNERS_UP)
            is_full = len(hits) >= count
            rounds += is_full
            floor = max(least_logit, hits[count - 1].seed.logit) if is_full else least_logit
            keys = self._next_windows(batch, floor, hits) if rounds < _MOST_ROUNDS else set()
            if len(keys) < batch:
                # Every window that sees a hit has its say, so no score depends on the shortlist.
                keys.update(key for hit in hits for key in self.grounding.rivals(hit.seed))
                keys -= self.grounding.grounded
        return hits[:count]

    def best_of_all(self, count: int) -> list[Hit]:
        """Without a shortlist."""
        keys: set[Key] = set()
        for lead in self.leads:
            self.grounding.frames[lead.content] = lead.frames
            keys.update(self.grounding.windows_over(lead.content, lead.first, lead.stop))
        return self._ground(keys, count)

    def _ground(self, keys: set[Key], count: int) -> list[Hit]:
        self.grounding.ground(keys)
        ranked = self.ranking.hits(self.grounding.candidates(), self.grounding.frames, self.wanted)
        return list(itertools.islice(ranked, count))

    def _next_windows(self, batch: int, floor: float, hits: list[Hit]) -> set[Key]:
        keys: set[Key] = set()
        while len(keys) < batch and (lead := next(self.leads, None)):
            if lead.logit < floor:
                self.leads = itertools.chain([lead], self.leads)  # The floor may yet fall.
                break
            if not any(_holds(hit, lead) for hit in hits) and self.wanted(
                lead.content, lead.first, lead.stop
            ):
                self.grounding.frames[lead.content] = lead.frames
                key = self.grounding.window_around(lead.content, lead.centre)
                keys |= {key} - self.grounding.grounded
        return keys


def _holds(hit: Hit, lead: Lead) -> bool:
    return hit.content == lead.content and hit.first <= lead.first and lead.stop <= hit.stop
