"""The layout of text in the picture: repeated readings of a line, reading order, and logos."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

GAP_SECONDS = 2.5  # A line that is missed or hidden for less than this counts as still showing.
_LETTERS_PER_MISREAD = 5
_RUN_LINES = 4  # how many lines a phrase may run across
_RUN_REACH = 3.0  # how far off the next line may be, in line heights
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
    """Joins successive readings of a line, keeping the most confident text. In order of time."""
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
            surest = max(before, line, key=lambda reading: reading.confidence)
            end = max(before.end, line.end)
            found[same] = dataclasses.replace(surest, start=before.start, end=end)
    return found


def runs(lines: Sequence[TextLine]) -> Iterator[list[TextLine]]:
    """Each line, followed by those that a reader would read next. `lines` are in order of time."""
    waiting, showing = list(reversed(lines)), list[TextLine]()
    for line in sorted(lines, key=lambda line: line.start + line.end):
        middle, run = (line.start + line.end) / 2, [line]
        while waiting and waiting[-1].start <= middle:
            showing.append(waiting.pop())
        showing = [other for other in showing if other.end >= middle]
        while len(run) < _RUN_LINES and (after := _following(run, showing)):
            run.append(after)
        yield run


def _following(run: list[TextLine], lines: list[TextLine]) -> TextLine | None:
    """The nearest line to the right on the same row, or else the first line of the row below."""
    left, top, right, bottom = run[-1].box
    left, reach = min(line.box[0] for line in run), _RUN_REACH * (bottom - top)
    near = [
        line
        for line in lines
        if line not in run and left < line.box[2] and line.box[0] < right + reach
    ]
    beside = [line for line in near if top < line.centre[1] < bottom and line.centre[0] > right]
    below = [line for line in near if bottom <= line.centre[1] and line.box[1] < bottom + reach]
    floor = min((line.box[3] for line in below), default=0)
    row = beside or [line for line in below if line.centre[1] < floor]
    return min(row, key=lambda line: line.box[0], default=None)


def logos(lines: Sequence[TextLine], duration: float) -> set[TextLine]:
    """The lines at a place in a corner where one short line shows for most of the video.

    Going by the place also catches the seconds in which the logo was misread.
    """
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


def _is_same(earlier: TextLine, later: TextLine) -> bool:
    """Whether a difference is only a misreading, and not a score or a name that has changed."""
    from rapidfuzz.distance import Levenshtein

    first, second = earlier.letters, later.letters
    if first == second:
        return True
    is_sure = min(earlier.confidence, later.confidence) > 0.98
    digits = {"".join(filter(str.isdigit, letters)) for letters in (first, second)}
    most = min(len(first), len(second)) // _LETTERS_PER_MISREAD
    return (
        not is_sure
        and len(digits - {""}) < 2
        and earlier.end <= later.start
        and Levenshtein.distance(first, second, score_cutoff=most) <= most
    )
