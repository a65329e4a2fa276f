"""`build --speech`: transcribes what has no subtitles, in stretches, so that it can resume."""

import contextlib
import importlib.util
import os
from collections.abc import Sequence
from pathlib import Path

from vindex.backbone import devices
from vindex.compiled import ModelFolder
from vindex.errors import UnreadableError, VindexError
from vindex.indexer.options import Options
from vindex.indexer.writer import Writer
from vindex.records import Problem, Progress, Report
from vindex.store import assets, contents, speech
from vindex.store.assets import Entry
from vindex.workers import WorkerPool

STRETCH_SECONDS = 300
_STALL_SECONDS = 1800  # A large model on few cores is slow, not stuck.


def whisper_folder(models: ModelFolder, name: str) -> Path:
    if not all(map(importlib.util.find_spec, ("faster_whisper", "transformers"))):
        raise VindexError(
            'Transcription needs the speech extra. In a checkout of vindex: pip install ".[speech]"'
        )
    if not os.path.isdir(name):
        name = name if "/" in name else f"openai/whisper-{name.removeprefix('whisper-')}"
    notice = (
        f"Preparing {name} for this machine, once. If it is not here yet, it is downloaded from "
        "huggingface.co."
    )
    return models.compiled("vindex.speech.compile", name, notice)


def transcribe(writer: Writer, report: Report, paths: Sequence[str], options: Options) -> None:
    if not options.speech:
        return
    connection, due = writer.connection, dict[int, tuple[Entry, float]]()
    with connection.begin():
        for entry in filter(None, (assets.at_path(connection, path) for path in paths)):
            if entry.content and entry.asset.audio_channels:
                heard = speech.untranscribed_from(connection, entry.content, entry.number)
                if heard is not None:
                    due[entry.content] = entry, heard
    if not due:
        return
    folder = str(whisper_folder(writer.models.folder, options.speech))
    where = next((one for one in devices.resolve(options.device) if one.startswith("cuda")), "cpu")
    total, done = sum((entry.asset.duration or 0) - heard for entry, heard in due.values()), 0.0
    with contextlib.closing(WorkerPool(1, _STALL_SECONDS)) as listener:
        for number, (content, (entry, start)) in enumerate(due.items()):
            duration = entry.asset.duration or 0
            with connection.begin():
                landmarks = contents.read_landmarks(connection, content)
            try:
                while start < duration:
                    writer.observer.report(
                        Progress("transcribing", number, len(due), done / total, done, entry.file)
                    )
                    end = min(duration, start + STRETCH_SECONDS)
                    task = (
                        folder,
                        where,
                        options.language,
                        entry.file,
                        landmarks,
                        start,
                        end,
                        end == duration,
                    )
                    result = listener.call(
                        "vindex.speech.whisper:transcribe", *task, pause=writer.observer.pause
                    )
                    with connection.begin():
                        for stream, words in result.words.items():
                            speech.extend_transcription(connection, content, stream, words)
                        speech.mark_heard(connection, content, result.until)
                    done, start = done + result.until - start, result.until
                report.transcribed += 1
            except UnreadableError as error:
                report.warnings.append(Problem(str(entry.file), f"not transcribed: {error}"))
