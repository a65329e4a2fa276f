"""Joins cues into sentences for hits, and into lines for a transcript."""

from collections.abc import Sequence

from vindex.media.types import Cue
from vindex.query.words.spans import Spans
from vindex.records import Line
from vindex.store import Snapshot
from vindex.store.assets.assets import StoredAsset
from vindex.store.text import speech

SENTENCE_SECONDS = 10.0  # How far a sentence is followed, to either side of a match.
_PAUSE_SECONDS = 1.5
_LINE_CHARACTERS = 80
_ENDS = tuple(".?!)]\u2026\u266a\u3002\uff01\uff1f\u061f\u0964")
_CLOSERS = "\"'\u201d\u2019\u00bb\u300d "
_TITLES = {"Mr.", "Mrs.", "Ms.", "Dr.", "Prof.", "St."}


def sentence(cues: Sequence[Cue], first: int, last: int, are_words: bool, given: Spans) -> Cue:
    """The sentence around the cues from `first` to `last`, short of what earlier hits cover.

    `are_words` says that each cue is one transcribed word. Subtitles that have no full stops are
    not joined, since their author's division is the best there is.
    """

    def is_within_reach(cue: Cue) -> bool:
        distance = max(cues[first].start - cue.start, cue.end - cues[last].end)
        return distance <= SENTENCE_SECONDS and not given.hold(cue.start, cue.end)

    start, end = first, last
    while start > 0 and _runs_on(cues[start - 1], cues[start]) and is_within_reach(cues[start - 1]):
        start -= 1
    while (
        end + 1 < len(cues)
        and _runs_on(cues[end], cues[end + 1])
        and is_within_reach(cues[end + 1])
    ):
        end += 1
    if not are_words and not _is_finished(cues[end]):
        start, end = first, last
    run = cues[start : end + 1]
    return Cue(run[0].start, max(cue.end for cue in run), " ".join(cue.text for cue in run))


def transcript(snapshot: Snapshot, entry: StoredAsset) -> list[Line]:
    """The longest track of full subtitles; failing that, the transcription or any other track."""
    tracks = speech.tracks(snapshot, entry.content or 0, entry.number)
    heard = [
        line
        for name, words in tracks.items()
        if name.startswith(speech.TRANSCRIBED)
        for line in _lines(words)
    ]
    full = speech.full_subtitles(tracks, entry.asset.duration or 0)
    heard.sort(key=lambda cue: cue.start)
    cues = max(full or ([heard] if heard else tracks.values()), key=len, default=[])
    return [Line(cue.start, cue.end, cue.text) for cue in cues]


def _lines(words: list[Cue]) -> list[Cue]:
    lines: list[Cue] = []
    for word in words:
        if lines and len(lines[-1].text) < _LINE_CHARACTERS and _runs_on(lines[-1], word):
            lines[-1] = Cue(lines[-1].start, word.end, f"{lines[-1].text} {word.text}")
        else:
            lines.append(word)
    return lines


def _runs_on(cue: Cue, following: Cue) -> bool:
    return following.start - cue.end < _PAUSE_SECONDS and not _is_finished(cue)


def _is_finished(cue: Cue) -> bool:
    text = cue.text.rstrip(_CLOSERS)
    return text.endswith(_ENDS) and text.rpartition(" ")[2] not in _TITLES
