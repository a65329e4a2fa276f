"""`build --speech`: transcribes what has no full subtitles, in stretches, so that it can resume."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vindex.errors import UnreadableError
from vindex.indexer.options import Options
from vindex.indexer.writer import Writer
from vindex.media.video import Landmarks
from vindex.models.backbone import devices
from vindex.models.compiled import ModelFolder
from vindex.records import Problem, Progress, Report
from vindex.store import assets, contents, speech
from vindex.store.assets import Entry
from vindex.system.workers import Unloaded, WorkerPool

if TYPE_CHECKING:
    from vindex.models.speech import whisper
else:
    whisper = Unloaded("vindex.models.speech.whisper")

STRETCH_SECONDS = 300
_STALL_SECONDS = 1800  # A large model on few cores is slow, not stuck.


def whisper_folder(models: ModelFolder, name: str) -> Path:
    if not os.path.isdir(name):
        name = name if "/" in name else f"openai/whisper-{name.removeprefix('whisper-')}"
    return models.downloaded("vindex.models.speech.compile", name)


def transcribe(writer: Writer, report: Report, paths: Sequence[str], options: Options) -> None:
    if not options.speech:
        return
    due = dict[int, tuple[Entry, float, float]]()
    with writer.snapshot() as snapshot:
        for entry in filter(None, (assets.at_path(snapshot, path) for path in paths)):
            if entry.content and entry.asset.audio_channels:
                rest = speech.untranscribed(snapshot, entry.content, entry.number)
                if rest:
                    due[entry.content] = entry, *rest
    if not due:
        return
    total, done = sum(duration - heard for _, heard, duration in due.values()), 0.0
    with contextlib.closing(_Listener(writer, report, options, options.speech)) as listener:
        for number, (content, (entry, start, duration)) in enumerate(due.items()):
            with writer.snapshot() as snapshot:
                if not speech.untranscribed(snapshot, content, entry.number):
                    continue  # It was removed meanwhile.
                landmarks = contents.read_landmarks(snapshot, content)
            try:
                while start < duration:
                    writer.observer.report(
                        Progress("transcribing", number, len(due), done / total, done, entry.file)
                    )
                    end = min(duration, start + STRETCH_SECONDS)
                    result = listener.hear(str(entry.file), landmarks, start, end, end == duration)
                    with writer.transaction() as transaction:
                        if not speech.mark_heard(transaction, content, result.until):
                            break
                        for channel, words in result.words.items():
                            speech.extend_transcription(transaction, content, channel, words)
                    done, start = done + result.until - start, result.until
                else:
                    report.transcribed += 1
            except UnreadableError as error:
                report.warnings.append(Problem(str(entry.file), f"not transcribed: {error}"))


class _Listener:
    """Whisper in a child process: on a GPU, until that fails where the CPU does not."""

    def __init__(self, writer: Writer, report: Report, options: Options, model: str) -> None:
        self._report, self._language = report, options.language
        self._folder = str(whisper_folder(writer.space.models.folder, model))
        gpus = (name for name in devices.resolve(options.device) if name.startswith("cuda"))
        self._device = next(gpus, "cpu")
        self._child = WorkerPool(1, _STALL_SECONDS, writer.observer.pause)

    def close(self) -> None:
        self._child.close()

    def hear(
        self, path: str, landmarks: Landmarks, start: float, end: float, is_last: bool
    ) -> "whisper.Heard":
        def on(device: str) -> "whisper.Heard":
            model = self._folder, device, self._language
            return self._child.call(
                whisper.transcribe, *model, path, landmarks, start, end, is_last
            )

        try:
            return on(self._device)
        except UnreadableError as error:
            if self._device == "cpu":
                raise
            heard, self._device = on("cpu"), "cpu"
            reason = f"Whisper failed on the GPU, so the CPU transcribed in its place ({error})"
            self._report.warnings.append(Problem(path, reason))
            return heard
