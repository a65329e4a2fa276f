"""Tidies cues into what was said: each line once, and nothing from an instrument's log."""

import math
import re
from collections import Counter

from vindex.media.types import Cue

_TOUCHING_SECONDS = 0.05
_ROLLING_LINES = 4  # the most that roll-up captions keep on screen
_NUMBER = re.compile(r"(?<![^\W_])[-+]?\d+(?:\.\d+)?")
_INSTRUMENT = re.compile(
    r"\b(gps|iso|ev|ss|fnum|shutter|barometer|lat|lon|latitude|longitude|altitude|\w+cnt)\b", re.I
)
_LOG_NUMBERS, _LOG_REPEATS, _LOG_SHARE = 3, 4, 0.8


def spoken(cues: list[Cue]) -> tuple[Cue, ...]:
    """The cues in order of time, each on one line, without those that are empty or never shown.

    Rolling captions repeat a line at the top of the next cue. It is kept only where it is new.
    """
    if _is_log([cue.text for cue in cues if cue.text.strip()]):
        return ()
    kept, previous_lines, previous_end = [], list[str](), -math.inf
    for cue in sorted(cues, key=lambda cue: cue.start):
        lines = [" ".join(line.split()) for line in cue.text.splitlines() if line.strip()]
        start, repeated = max(0.0, cue.start), 0
        if abs(cue.start - previous_end) < _TOUCHING_SECONDS:
            counts = range(min(len(lines), len(previous_lines), _ROLLING_LINES), 0, -1)
            repeated = next((n for n in counts if lines[:n] == previous_lines[-n:]), 0)
            if repeated == len(lines) and cue.end - cue.start > _TOUCHING_SECONDS:
                repeated = 0  # No new line rolls in, so the words were said twice.
        if lines[repeated:] and cue.end > start:
            tidy = Cue(start, cue.end, " ".join(lines[repeated:]))
            kept.append(cue if tidy == cue else tidy)  # Sharing it saves memory.
        previous_lines, previous_end = lines, cue.end
    return tuple(kept)


def _is_log(texts: list[str]) -> bool:
    """Drones and dashboard cameras save their readings as subtitles.

    Nearly all such cues hold several numbers, and either name instruments or have the same letters.
    """
    readings = [text for text in texts if len(_NUMBER.findall(text)) >= _LOG_NUMBERS]
    named = sum(len(_INSTRUMENT.findall(text)) > 1 for text in readings)
    forms = Counter("".join(filter(str.isalpha, text)) for text in readings)
    repeated = max((count for count in forms.values() if count >= _LOG_REPEATS), default=0)
    return max(named, repeated) > _LOG_SHARE * len(texts)
