"""`build --speech`: transcribes the videos that have sound and no full subtitles."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from vindex.indexer.text.recogniser import Recogniser, Stage, Stretch
from vindex.models.compiled import ModelFolder
from vindex.store import Snapshot, Transaction
from vindex.store.assets.assets import StoredAsset
from vindex.store.text import speech
from vindex.system.workers import Unloaded, WorkerPool

if TYPE_CHECKING:
    from vindex.models.speech import whisper
else:
    whisper = Unloaded("vindex.models.speech.whisper")


def whisper_folder(models: ModelFolder, name: str) -> Path:
    """`name` is a folder, a model on the hub, or a size such as "small"."""
    if not os.path.isdir(name):
        name = name if "/" in name else f"openai/whisper-{name.removeprefix('whisper-')}"
    return models.downloaded("vindex.models.speech.compile", name)


class Transcriber(Recogniser["whisper.Transcript"]):
    name = "Whisper"
    stage: Stage = "transcribing"
    failure = "not transcribed"
    stretch_seconds = 300
    stall_seconds = 1800  # A large model on few cores is slow, not stuck.

    def __init__(self, models: ModelFolder, model: str, language: str | None) -> None:
        self._models, self._model, self._language = models, model, language

    def prepare(self) -> None:
        self._folder = str(whisper_folder(self._models, self._model))

    def count_gpus(self, child: WorkerPool) -> int:
        return child.call(whisper.count_gpus)

    def worker_count(self, gpus: int) -> int:
        """One, since it uses every core, and a stretch begins at the pause that ended the last."""
        return 1

    def resume_at(self, snapshot: Snapshot, entry: StoredAsset, redo: bool) -> float | None:
        """A transcription that was begun is finished or redone even if subtitles came later."""
        content, duration = entry.content or 0, entry.asset.duration or 0
        if done := speech.seconds_transcribed(snapshot, content):
            return 0 if redo else done
        if not entry.asset.audio_channels:
            return None
        tracks = speech.tracks(snapshot, content, entry.number)
        return None if speech.full_subtitles(tracks, duration) else 0

    def recognise(
        self, child: WorkerPool, gpu: int | None, stretch: Stretch
    ) -> "whisper.Transcript":
        return child.call(whisper.transcribe, gpu, self._folder, self._language, **vars(stretch))

    def store(
        self, transaction: Transaction, content: int, stretch: Stretch, result: "whisper.Transcript"
    ) -> float:
        if stretch.start == 0:
            speech.remove_transcription(transaction, content)
        for channel, words in result.words.items():
            speech.extend_transcription(transaction, content, channel, words)
        speech.mark_transcribed(transaction, content, result.until)
        return result.until
