"""Keeps a lazy ranking in order when a closer look lowers some of its scores."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

from vindex.records import DEFAULT_MIN_SCORE

# These bound the time of a query that little or nothing satisfies. It ends when this many items in
# a row have given no result.
_MOST_IN_VAIN = 20_000
# Once no match can come, the best of this many results in hand is given as the next guess.
_GUESSES_COMPARED = 200


class Scored(Protocol):
    @property
    def score(self) -> float: ...


Item = TypeVar("Item", bound=Scored)
Result = TypeVar("Result", bound=Scored)


def rescored(items: Iterable[Item], judge: Callable[[Item], Iterable[Result]]) -> Iterator[Result]:
    """What `judge` makes of the items, best first.

    The items come best first, and no result may score more than its item. So a result is given as
    soon as the items have fallen to its score.
    """
    waiting: list[tuple[float, int, Result]] = []
    arrivals, last_given, in_vain = itertools.count(), math.inf, 0
    for item in items:
        for result in judge(item):
            if result.score <= last_given:
                heapq.heappush(waiting, (-result.score, next(arrivals), result))
        most_waiting = math.inf if item.score >= DEFAULT_MIN_SCORE else _GUESSES_COMPARED
        while waiting and (-waiting[0][0] >= item.score or len(waiting) >= most_waiting):
            result = heapq.heappop(waiting)[2]
            last_given, in_vain = result.score, 0
            yield result
        if (in_vain := in_vain + 1) > _MOST_IN_VAIN:
            break
    while waiting:
        yield heapq.heappop(waiting)[2]
