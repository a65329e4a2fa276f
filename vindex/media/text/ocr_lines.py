"""Lines of text in the picture: which are one line, which belong together, which are logos."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

GAP_SECONDS = 2.5  # A line that is missed, or hidden, for less than this has stayed.
_LETTERS_PER_MISREAD = 5
_RUN_LINES, _RUN_REACH = 4, 3.0  # the reach is in heights of a line
_LOGO_SHARE, LOGO_LETTERS = 0.5, 24


@dataclass(frozen=True)
class TextLine:
    start: float
    end: float
    text: str
    confidence: float
    box: tuple[float, float, float, float]  # left, top, right, bottom, as shares of the picture

    @property
    def centre(self) -> tuple[float, float]:
        return (self.box[0] + self.box[2]) / 2, (self.box[1] + self.box[3]) / 2

    @property
    def letters(self) -> str:
        return "".join(filter(str.isalnum, self.text.casefold()))


def joined(lines: Iterable[TextLine]) -> list[TextLine]:
    """In order of time. Of several readings of a line, the surest is kept."""
    found: list[TextLine] = []
    recent: list[int] = []
    for line in sorted(lines, key=lambda line: line.start):
        recent = [at for at in recent if line.start - found[at].end < GAP_SECONDS]
        same = next((at for at in recent if _is_same(found[at], line)), None)
        if same is None:
            recent.append(len(found))
            found.append(line)
        else:
            before = found[same]
            surest = max(before, line, key=lambda one: one.confidence)
            end = max(before.end, line.end)
            found[same] = dataclasses.replace(surest, start=before.start, end=end)
    return found


def runs(lines: Sequence[TextLine]) -> Iterator[list[TextLine]]:
    """Each line, with those that a reader goes on to. The lines are in order of time."""
    waiting, showing = list(reversed(lines)), list[TextLine]()
    for line in sorted(lines, key=lambda line: line.start + line.end):
        middle, run = (line.start + line.end) / 2, [line]
        while waiting and waiting[-1].start <= middle:
            showing.append(waiting.pop())
        showing = [one for one in showing if one.end >= middle]
        while len(run) < _RUN_LINES and (after := _following(run, showing)):
            run.append(after)
        yield run


def _following(run: list[TextLine], lines: list[TextLine]) -> TextLine | None:
    """The nearest to the right on the same row or, with none, the first of the row below."""
    left, top, right, bottom = run[-1].box
    left, reach = min(line.box[0] for line in run), _RUN_REACH * (bottom - top)
    near = [
        one for one in lines if one not in run and left < one.box[2] and one.box[0] < right + reach
    ]
    beside = [one for one in near if top < one.centre[1] < bottom and one.centre[0] > right]
    below = [one for one in near if bottom <= one.centre[1] and one.box[1] < bottom + reach]
    floor = min((one.box[3] for one in below), default=0)
    row = beside or [one for one in below if one.centre[1] < floor]
    return min(row, key=lambda one: one.box[0], default=None)


def logos(lines: Sequence[TextLine], duration: float) -> set[TextLine]:
    """A few letters that stay in a corner for most of a video, however they were read."""
    seconds, boxes = defaultdict[str, float](float), {}
    for line in lines:
        across, down = (abs(share - 0.5) for share in line.centre)
        if across > 0.2 and down > 0.3 and len(line.letters) <= LOGO_LETTERS:
            seconds[line.letters] += line.end - line.start
            boxes[line.letters] = line.box
    places = [box for letters, box in boxes.items() if seconds[letters] > _LOGO_SHARE * duration]
    return {
        line
        for line in lines
        for left, top, right, bottom in places
        if left < line.centre[0] < right and top < line.centre[1] < bottom
    }


def _is_same(one: TextLine, other: TextLine) -> bool:
    """Two sure readings that differ are two lines: a score has changed, or a name."""
    from rapidfuzz.distance import Levenshtein

    first, second = one.letters, other.letters
    if first == second:
        return True
    is_sure = min(one.confidence, other.confidence) > 0.98
    digits = {"".join(filter(str.isdigit, letters)) for letters in (first, second)}
    most = min(len(first), len(second)) // _LETTERS_PER_MISREAD
    return (
        not is_sure
        and len(digits - {""}) < 2
        and one.end <= other.start
        and Levenshtein.distance(first, second, score_cutoff=most) <= most
    )
