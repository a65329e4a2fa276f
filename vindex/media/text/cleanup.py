"""Makes cues into speech: each line once, and none from a log of readings."""

import math
import re
from collections import Counter

from vindex.media.types import Cue

_TOUCHING_SECONDS, _ROLLING_LINES = 0.05, 4
_NUMBER = re.compile(r"(?<![^\W_])[-+]?\d+(?:\.\d+)?")
_INSTRUMENT = re.compile(
    r"\b(gps|iso|ev|ss|fnum|shutter|barometer|lat|lon|latitude|longitude|altitude|\w+cnt)\b", re.I
)
_LOG_NUMBERS, _LOG_CUES, _LOG_SHARE = 3, 4, 0.8


def spoken(cues: list[Cue]) -> tuple[Cue, ...]:
    """In order of time, on one line each, without the empty and the never shown.

    Rolling captions carry a line over into the next cue, where it is not said again.
    """
    tidy, shown, until = [], list[str](), -math.inf
    for cue in sorted(cues, key=lambda cue: cue.start):
        lines = [" ".join(line.split()) for line in cue.text.splitlines() if line.strip()]
        start, carried = max(0.0, cue.start), 0
        if abs(cue.start - until) < _TOUCHING_SECONDS:
            counts = range(min(len(lines), len(shown), _ROLLING_LINES), 0, -1)
            carried = next((count for count in counts if lines[:count] == shown[-count:]), 0)
            if carried == len(lines) and cue.end - cue.start > _TOUCHING_SECONDS:
                carried = 0  # Nothing rolls in, so it is said twice.
        if lines[carried:] and cue.end > start:
            tidy.append(Cue(start, cue.end, " ".join(lines[carried:])))
        shown, until = lines, cue.end
    return () if _is_log([cue.text for cue in cues if cue.text.strip()]) else tuple(tidy)


def _is_log(texts: list[str]) -> bool:
    """Drones and dashboard cameras save readings as subtitles: one form, filled in many times."""
    readings = [text for text in texts if len(_NUMBER.findall(text)) >= _LOG_NUMBERS]
    named = sum(len(_INSTRUMENT.findall(text)) > 1 for text in readings)
    forms = Counter("".join(filter(str.isalpha, text)) for text in readings)
    repeated = max((count for count in forms.values() if count >= _LOG_CUES), default=0)
    return max(named, repeated) > _LOG_SHARE * len(texts)
