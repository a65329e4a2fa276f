"""Parses TTML, which includes DFXP, IMSC and Final Cut's iTT.

pysubs2 reads only the `begin` and `end` of a paragraph, and no times in frames or ticks.
"""

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from vindex.errors import UnreadableError
from vindex.media.types import Cue

NAMESPACE = re.compile(r"http://www\.w3\.org/(ns/ttml|2006/\d\d/ttaf1)")
_OFFSET_TIME = re.compile(r"(\d+(?:\.\d+)?)(h|m|s|ms|f|t|)")
_CLOCK_TIME = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)(?:[:;](\d+)(?:\.\d+)?)?")
_DIVISIONS = {"body", "div"}
_CHARACTERS_AT_ONCE = 1 << 16
_RUBY_ANNOTATIONS = {"text", "textContainer", "delimiter"}  # They spell out how a word sounds.

Interval = tuple[float, float]
Events = Iterator[tuple[str, Element]]


@dataclass(frozen=True)
class Document:
    cues: list[Cue]  # One that nothing ends lasts until the next begins.
    pace: float  # how many real seconds a second of its clock lasts


def parse(text: str) -> Document:
    events = _events(text)
    try:
        _, root = next(events)
        clock = _Clock(_attributes(root))
        cues = list(_cues_within(clock, events, root, (0, math.inf)))
        next(events, None)  # Anything after the root is an error.
    except ElementTree.ParseError as error:
        raise UnreadableError(f"it is not well-formed XML ({error})") from None
    return Document(_closed(cues), clock.pace)


def _events(text: str) -> Events:
    """The start and the end of each element. A whole tree would take ten times the text's size."""
    parser: Any = ElementTree.XMLPullParser(["start", "end"])
    for offset in range(0, len(text), _CHARACTERS_AT_ONCE):
        parser.feed(text[offset : offset + _CHARACTERS_AT_ONCE])
        yield from parser.read_events()
    parser.close()
    yield from parser.read_events()


class _Clock:
    def __init__(self, settings: dict[str, str]) -> None:
        def setting(name: str, default: Fraction | int) -> Fraction:
            given = re.fullmatch(r"([1-9][\d.]*)(?:\s+([1-9]\d*))?", settings.get(name, ""))
            return Fraction(given[1]) / int(given[2] or 1) if given else Fraction(default)

        nominal_rate, multiplier = setting("frameRate", 30), setting("frameRateMultiplier", 1)
        # Only SMPTE timecode counts frames at the nominal rate, and so runs slow at 29.97.
        is_timecode = settings.get("timeBase") == "smpte"
        is_slow = is_timecode and settings.get("dropMode", "nonDrop") == "nonDrop"
        self.pace = float(1 / multiplier) if is_slow else 1.0
        frame_rate = nominal_rate if is_slow else nominal_rate * multiplier
        tick_rate = setting("tickRate", frame_rate if "frameRate" in settings else 1)
        self._seconds_in = {"h": 3600, "m": 60, "s": 1, "": 1, "ms": 0.001}
        self._seconds_in |= {"f": float(1 / frame_rate), "t": float(1 / tick_rate)}
        self._are_labels = is_timecode and settings.get("markerMode") == "discontinuous"

    def interval(self, element: Element, origin: float, parent: Interval) -> Interval:
        """When an element shows. Its times count from `origin`, and it ends with its parent."""
        begin, end, duration = map(element.get, ("begin", "end", "dur"))
        offset = self._seconds(begin) if begin else 0
        # Some programs count nested times from the start of the video. Read by the standard, they
        # would often fall after the parent's end, and their words would never show.
        if begin and (self._are_labels or parent[0] <= offset < parent[1] <= origin + offset):
            origin = 0
        start = origin + offset
        return start, min(
            parent[1],
            origin + self._seconds(end) if end else math.inf,
            start + self._seconds(duration) if duration else math.inf,
        )

    def _seconds(self, time: str) -> float:
        if match := _OFFSET_TIME.fullmatch(time.strip()):
            return float(match[1]) * self._seconds_in[match[2]]
        if match := _CLOCK_TIME.fullmatch(time.strip()):
            hours, minutes, seconds, frames = (
                float(n.replace(",", ".")) for n in match.groups("0")
            )
            return 3600 * hours + 60 * minutes + seconds + frames * self._seconds_in["f"]
        raise UnreadableError(f"{time!r} is not a time")


def _cues_within(
    clock: _Clock, events: Events, division: Element, interval: Interval
) -> Iterator[Cue]:
    """Reads on to the end of an element that has just started, and drops each child once read."""
    origin = interval[0]
    for _, child in itertools.takewhile(lambda event: event[0] == "start", events):
        name, cues = _name(child.tag), list[Cue]()
        if name not in _DIVISIONS:
            next(event for event in events if event[1] is child)  # Its contents are now parsed.
        if name == "p" or name in _DIVISIONS:
            own = clock.interval(child, origin, interval)
            if name == "p":
                cues += _cues(clock, child, own)
            else:
                cues += _cues_within(clock, events, child, own)
            origin = _next_origin(division, origin, child, own, cues)
        division.remove(child)
        yield from cues


def _cues(clock: _Clock, element: Element, interval: Interval) -> Iterator[Cue]:
    """A cue for a paragraph, or for each part of it that has times of its own."""
    runs: list[Cue] = []
    for piece in _pieces(clock, element, interval):
        if runs and (runs[-1].start, runs[-1].end) == (piece.start, piece.end):
            runs[-1] = Cue(piece.start, piece.end, runs[-1].text + piece.text)
        elif runs and piece.text.isspace():
            runs[-1] = Cue(runs[-1].start, runs[-1].end, runs[-1].text + piece.text)
        elif piece.text.strip():
            runs.append(piece)
    yield from runs


def _pieces(clock: _Clock, element: Element, interval: Interval) -> Iterator[Cue]:
    """The text inside a paragraph or a span, in order. Only a `br` breaks a line."""
    timed = dict(_timed_spans(clock, element, interval))
    yield Cue(*interval, (element.text or "").replace("\n", " "))
    for child in element:
        if _name(child.tag) == "br":
            yield Cue(*interval, "\n")
        elif child in timed and _attributes(child).get("ruby") not in _RUBY_ANNOTATIONS:
            yield from _pieces(clock, child, timed[child])
        yield Cue(*interval, (child.tail or "").replace("\n", " "))


def _timed_spans(
    clock: _Clock, element: Element, interval: Interval
) -> Iterator[tuple[Element, Interval]]:
    origin = interval[0]
    for child in element:
        if _name(child.tag) == "span":
            yield child, (own := clock.interval(child, origin, interval))
            origin = _next_origin(element, origin, child, own, _cues(clock, child, own))


def _next_origin(
    parent: Element, origin: float, child: Element, own: Interval, cues: Iterable[Cue]
) -> float:
    """Children are timed from their parent's start or, in a sequence, from the end of the last."""
    if parent.get("timeContainer") != "seq":
        return origin
    if child.get("end") or child.get("dur"):
        return own[1]
    return max((cue.end for cue in cues), default=own[0])


def _closed(cues: list[Cue]) -> list[Cue]:
    starts = sorted({cue.start for cue in cues})
    following = dict(zip(starts, [*starts[1:], math.inf], strict=False))
    if len(starts) == 1 and (cues[0].start, cues[0].end) == (0, math.inf):
        return []  # Nothing is timed at all.
    return [Cue(c.start, following[c.start], c.text) if c.end == math.inf else c for c in cues]


def _attributes(element: Element) -> dict[str, str]:
    return {_name(name): value for name, value in element.items()}


def _name(qualified: str) -> str:
    """Without its namespace, which differs between TTML's versions."""
    return qualified.rpartition("}")[2]
