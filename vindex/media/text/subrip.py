"""Parses SubRip and WebVTT. The libraries stop at, or misread, slips that players forgive."""

import html
import itertools
import re
from collections.abc import Iterator

from vindex.media.types import Cue

_TIME = r"(?:(\d{1,4}): *)?(\d{1,2}): *(\d{1,2})(?:[.,:] *(\d{1,9}))?"
_ARROW = r"[ \t]*(?:-+ ?>|[\u2013\u2014]>|\u2192)[ \t]*"
_TIMING_LINE = re.compile(rf"^[ \t]*(?:\d+[ \t]+)?{_TIME}{_ARROW}{_TIME}.*", re.M)
_NOT_A_CUE = re.compile(r"(NOTE|STYLE|REGION|WEBVTT)(\s|$)")
_LINE_BREAK = re.compile(r"<br\s*/?>|\\[Nn]", re.I)
_MARKUP = re.compile(r"<rt>[^<]*|</?[a-z][^<>\n]*>|<\d[\d:.,]+>|\{\\[^{}\n]*\}", re.I)


def cues(text: str) -> Iterator[Cue]:
    """A cue is a line with two times, and all the text up to the next such line."""
    is_webvtt, is_numbered = text.startswith("WEBVTT"), None
    timings = itertools.chain(_TIMING_LINE.finditer(text), [None])
    for timing, following in itertools.pairwise(timings):
        assert timing is not None
        if is_numbered is None:
            is_numbered = text[: timing.start()].strip().rpartition("\n")[2].strip().isdecimal()
        body = text[timing.end() + 1 : following.start() - 1 if following else None]
        lines = [line.strip() for line in body.split("\n")]
        if following:
            lines = _without_label(lines, is_webvtt, is_numbered)
        first, *blocks = "\n".join(lines).split("\n\n")
        kept = [first, *(block for block in blocks if not _NOT_A_CUE.match(block.lstrip()))]
        times = timing.groups()
        yield Cue(seconds(*times[:4]), seconds(*times[4:]), plain_text("\n".join(kept)).strip())


def plain_text(payload: str) -> str:
    """A cue's text without its tags, character references and ASS style codes."""
    return html.unescape(_MARKUP.sub("", _LINE_BREAK.sub("\n", payload))).replace("\\h", " ")


def seconds(hours: str | None, minutes: str, whole: str, fraction: str | None) -> float:
    return 3600 * int(hours or 0) + 60 * int(minutes) + float(f"{whole}.{fraction or 0}")


def _without_label(lines: list[str], is_webvtt: bool, is_numbered: bool) -> list[str]:
    """Removes the next cue's number or name, but keeps a last line such as "1984" that is said.

    A label normally has a blank line before it and its times right after it. In a file that numbers
    its cues, one of the two is enough, since files lose blank lines and gain them.
    """
    touches_times = bool(lines[-1])
    while lines and not lines[-1]:
        lines.pop()
    follows_blank = len(lines) > 1 and not lines[-2]
    is_number = bool(lines) and lines[-1].isdecimal()
    if touches_times and follows_blank:
        is_label = is_number or is_webvtt
    else:
        is_label = is_number and is_numbered and (touches_times or follows_blank)
    return lines[:-1] if is_label else lines
