"""What an index holds: its totals, and one video's events and speech."""

import contextlib
import itertools
import os
from pathlib import Path

from vindex.media.video import Cue
from vindex.models.backbone.devices import best_guess
from vindex.models.grounder.runtime import event_dimension
from vindex.records import Event, Line, Status
from vindex.store import Snapshot, assets, check, contents, settings, speech
from vindex.store import events as stored_events

_MOST_FAULTS = 100
_LINE_CHARACTERS, _LINE_PAUSE = 80, 1.0
_LINE_ENDS = (".", "?", "!", "\u3002")


def status(snapshot: Snapshot, folder: Path) -> Status:
    current, counts = settings.read(snapshot), assets.counts(snapshot)
    advice = {
        "failed": "{} failed. See why: vindex list --state failed",
        "partial": "{} can be read only in part: vindex list --state partial",
        "offline": "{} offline, and still searchable: vindex list --state offline",
    }
    attention = [advice[state].format(count) for state, count in counts.items() if state in advice]
    if contents.staged_paths(snapshot):
        attention.append("A build is under way or was interrupted. Running it again finishes it.")
    sizes = {}
    for entry in os.scandir(folder):
        with contextlib.suppress(FileNotFoundError):  # A writer may be replacing it.
            sizes[entry.name] = entry.stat().st_size
    if (file := current.vector_file) and sizes.get(file.name) != file.size:
        attention.append(
            "The FAISS file is missing or damaged. Search is slower until the next build remakes "
            "it."
        )
    seconds = assets.total_seconds(snapshot)
    count = stored_events.count(snapshot)
    return Status(
        str(folder),
        current.model,
        current.grounder,
        best_guess(),
        counts,
        seconds,
        count,
        sum(sizes.values()),
        attention,
    )


def events(snapshot: Snapshot, content: int) -> list[Event]:
    dimension = settings.read(snapshot).dimension
    firsts, _ = stored_events.frames_of(
        stored_events.read(snapshot, [content], event_dimension(dimension)).ids
    )
    edges = contents.read_frames(snapshot, content, dimension)[1].round(3)
    return [Event(start, end) for start, end in itertools.pairwise(edges[[*firsts, -1]].tolist())]


def faults(snapshot: Snapshot, folder: Path) -> list[str]:
    found = check.faults(snapshot, folder, event_dimension(settings.read(snapshot).dimension))
    return list(itertools.islice(found, _MOST_FAULTS))


def transcript(snapshot: Snapshot, content: int, asset: int) -> list[Line]:
    """The fullest subtitles or, with none, the transcription."""
    tracks = speech.tracks(snapshot, content, asset)
    heard = [
        line
        for name in list(tracks)
        if name.startswith(speech.TRANSCRIBED)
        for line in _lines(tracks.pop(name))
    ]
    cues = max(tracks.values(), key=len) if tracks else sorted(heard, key=lambda cue: cue.start)
    return [Line(cue.start, cue.end, cue.text) for cue in cues]


def _lines(words: list[Cue]) -> list[Cue]:
    lines: list[Cue] = []
    for word in words:
        last = lines[-1] if lines else None
        if (
            last
            and len(last.text) < _LINE_CHARACTERS
            and word.start - last.end < _LINE_PAUSE
            and not last.text.endswith(_LINE_ENDS)
        ):
            lines[-1] = Cue(last.start, word.end, f"{last.text} {word.text}")
        else:
            lines.append(word)
    return lines
