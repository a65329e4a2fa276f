"""What the index and the footage show of one video."""

from collections.abc import Generator
from pathlib import Path
from typing import Literal, Unpack

from vindex.errors import NotFoundError, VindexError
from vindex.export import clips, resolve
from vindex.export.lengths import Lengths
from vindex.library.base import LibraryBase, entry_of
from vindex.media import tasks
from vindex.query import overview
from vindex.query.relevance import relevance
from vindex.query.requests import Conditions, steps_of
from vindex.query.visual import stored_features
from vindex.query.visual.embedding import content_of
from vindex.query.words.transcript import transcript
from vindex.records import Event, Line, Moment, PathLike, Shot
from vindex.storage import urls
from vindex.store.content import contents, thumbnails
from vindex.system import arguments
from vindex.vectors.floats import Vectors


class Videos(LibraryBase):
    def events(self, asset: PathLike) -> list[Event]:
        """The stretches that vindex divided the video into, without any query."""
        with self._reading() as (snapshot, space):
            return overview.events(snapshot, space.stored, entry_of(snapshot, asset))

    def shots(self, asset: PathLike) -> list[Shot]:
        """The stretches from cut to cut. For imported features, the cuts are estimated."""
        with self._reading() as (snapshot, space):
            return overview.shots(snapshot, space.stored, entry_of(snapshot, asset))

    def transcript(self, asset: PathLike) -> list[Line]:
        """Its subtitles or transcribed speech, line by line."""
        with self._entry(asset) as (snapshot, entry):
            content_of(entry)
            return transcript(snapshot, entry)

    def relevance(
        self, asset: PathLike, text: str | None = None, **conditions: Unpack[Conditions]
    ) -> list[tuple[float, float]]:
        """(time, evidence) about every second: near 0 if unrelated, over 3 for a clear match.

        It takes the conditions of `search`. For a sequence, each second counts for its best step.
        """
        arguments.known(conditions, ("text", *Conditions.__annotations__), "option")
        text = None if text is None else arguments.query(text)
        with self._reading() as (snapshot, space):
            entry = entry_of(snapshot, asset)
            if not (steps := steps_of(snapshot, text, conditions)):
                raise VindexError("Give at least one of text, image and like.")
            return relevance(snapshot, space, self._workers, entry, steps)

    def features(self, asset: PathLike, per: Literal["second", "event"] = "second") -> Vectors:
        """Unit vectors: one a second, as `import_features` takes them, or one for each event."""
        readers = {"second": stored_features.per_second, "event": stored_features.per_event}
        arguments.known([str(per)], readers, "unit")
        with self._reading() as (snapshot, space):
            return readers[per](snapshot, space.stored, entry_of(snapshot, asset))

    def footage(self, asset: PathLike) -> Path | str:
        """The file that was indexed, if it is still there. An object's URL is given as text."""
        with self._entry(asset) as (_, entry):
            content_of(entry)
            file = entry.file_as_indexed()
        return file if urls.is_url(file) else Path(file)

    def picture(self, asset: PathLike, time: float = 0.0) -> bytes:
        """The small WebP that the index keeps of the shot at `time`. No footage is read."""
        with self._entry(asset) as (snapshot, entry):
            at = arguments.time("time", time, entry.asset.duration or 0)
            if picture := thumbnails.at(snapshot, content_of(entry), at):
                return picture
        raise NotFoundError(f"The index has no picture of {entry.asset.asset_id} at {at:g} s.")

    def thumbnail(self, asset: PathLike, time: float, size: int = 480) -> bytes:
        """A JPEG of the frame on screen at `time`, at most `size` pixels on its longer side."""
        with self._entry(asset) as (snapshot, entry):
            landmarks = contents.read_landmarks(snapshot, content_of(entry))
        at = arguments.time("time", time, entry.asset.duration or 0)
        size = arguments.whole("size", size, 16, 4096)
        file = entry.file_as_indexed()
        return self._workers.call(tasks.seek.thumbnail, file, landmarks, at, size)

    def frame_times(self, asset: PathLike, start: float, end: float) -> list[float]:
        """When each frame appears, from the one on screen at `start` to the first after `end`."""
        with self._entry(asset) as (snapshot, entry):
            landmarks = contents.read_landmarks(snapshot, content_of(entry))
        span = arguments.span(start, end, entry.asset.duration or 0)
        file = entry.file_as_indexed()
        return self._workers.call(tasks.seek.frame_times, file, landmarks, *span)

    def on_cuts(self, asset: PathLike, start: float, end: float) -> tuple[float, float]:
        """Where an export puts the ends of a hit: on the very frames of the cuts beside them."""
        hit = Moment(arguments.name(asset), None, start, end, score=0)
        with self._database.snapshot() as snapshot:
            [clip] = resolve.clips(snapshot, self._workers, [hit], Lengths())
        return clip.start, clip.end

    def audio_tracks(self, asset: PathLike) -> list[int]:
        """The number of channels in each audio track."""
        return self._workers.call(tasks.sound.track_channels, str(self.footage(asset)))

    def preview(
        self, asset: PathLike, start: float, end: float, track: int | None = None
    ) -> Generator[bytes, None, None]:
        """A stretch of a video as a small, fragmented MP4, in parts as they are made.

        Its sound is a mix of all audio tracks, or the one `track`, counted from 1.
        """
        track = None if track is None else arguments.whole("track", track, 1, 2**16)
        span = arguments.name(asset), start, end
        with self._database.snapshot() as snapshot:
            [clip] = resolve.clips(snapshot, self._workers, [span], Lengths())
        return clips.preview(self._encoders, clip, track)
