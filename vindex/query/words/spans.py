"""The parts of one video that hits have already covered."""

import bisect


class Spans:
    def __init__(self) -> None:
        self._edges: list[float] = []  # a start, its end, the next start, and so on

    def hold(self, start: float, end: float) -> bool:
        """Whether the middle of this stretch is covered."""
        return bisect.bisect(self._edges, (start + end) / 2) % 2 == 1

    def add(self, start: float, end: float) -> None:
        first, stop = bisect.bisect_left(self._edges, start), bisect.bisect(self._edges, end)
        self._edges[first:stop] = [start] * (first % 2 == 0) + [end] * (stop % 2 == 0)
