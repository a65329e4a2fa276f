"""A run of speech, as the workers that read it hand it over."""

from dataclasses import dataclass

from vindex.media.video import Cue


@dataclass(frozen=True)
class Subtitles:
    name: str
    cues: tuple[Cue, ...]
    forced: bool = False  # It only translates signs and foreign speech.
