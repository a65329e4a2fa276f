"""`build --speech`: transcribes what has no full subtitles, in stretches, so that it can resume."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vindex.errors import UnreadableError
from vindex.indexer.options import Options
from vindex.indexer.text.gpu_fallback import GpuFallback
from vindex.indexer.writer import Writer
from vindex.media.types import Landmarks
from vindex.models.compiled import ModelFolder
from vindex.records import Problem, Progress, Report
from vindex.store.assets import assets
from vindex.store.assets.assets import StoredAsset
from vindex.store.content import contents
from vindex.store.text import speech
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
    due = dict[int, tuple[StoredAsset, float, float]]()
    with writer.snapshot() as snapshot:
        for entry in filter(None, (assets.at_path(snapshot, path) for path in paths)):
            if entry.content and entry.asset.audio_channels:
                rest = speech.untranscribed(snapshot, entry.content, entry.number)
                if rest:
                    due[entry.content] = entry, *rest
    if not due:
        return
    total, done = sum(duration - heard for _, heard, duration in due.values()), 0.0
    with contextlib.closing(_Transcriber(writer, report, options, options.speech)) as model:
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
                    result = model.transcribe(
                        str(entry.file), landmarks, start, end, end == duration
                    )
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


class _Transcriber:
    """Whisper in a child process."""

    def __init__(self, writer: Writer, report: Report, options: Options, model: str) -> None:
        self._folder = str(whisper_folder(writer.space.models.folder, model))
        self._language = options.language
        self._device = GpuFallback("Whisper", options.device, report)
        self._child = WorkerPool(1, _STALL_SECONDS, writer.observer.check_cancelled)

    def close(self) -> None:
        self._child.close()

    def transcribe(
        self, path: str, landmarks: Landmarks, start: float, end: float, is_last: bool
    ) -> "whisper.Transcript":
        def on(gpu: int | None) -> "whisper.Transcript":
            model = gpu, self._folder, self._language
            return self._child.call(
                whisper.transcribe, *model, path, landmarks, start, end, is_last
            )

        return self._device.run(on, path)
