"""Transcribes one stretch of a video. Only what a voice detector passes reaches the model."""

import ctypes
import functools
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vindex.errors import VindexError
from vindex.media.audio.sound import SPEECH_RATE, Samples, speech_samples
from vindex.media.types import Cue, Landmarks
from vindex.models import compiled
from vindex.models.speech import channels
from vindex.system.cores import usable_cores

_PAUSE_SEARCH_SECONDS = 10
# Whisper's own signs of invented text: it doubts that there is speech, or it loops.
_NO_SPEECH, _LEAST_LOG_PROBABILITY, _MOST_COMPRESSION = 0.6, -1.0, 2.4
_CPU_BATCH, _GPU_BATCH = 4, 16


@dataclass(frozen=True)
class Transcript:
    until: float
    words: dict[int, list[Cue]]  # for each channel


@functools.cache
def _load(folder: str, gpu: int | None):  # type: ignore[no-untyped-def]
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    if gpu is not None:  # CTranslate2 does not look where pip puts this, as it does for faiss-gpu.
        for library in (Path(place, "nvidia/cublas/lib/libcublas.so.12") for place in sys.path):
            if library.is_file():
                ctypes.CDLL(str(library))
    kind, precision = ("cpu", "int8") if gpu is None else ("cuda", "auto")
    return BatchedInferencePipeline(
        WhisperModel(folder, kind, gpu or 0, precision, usable_cores(), local_files_only=True)
    )


def transcribe(
    gpu: int | None,
    folder: str,
    language: str | None,
    path: str,
    landmarks: Landmarks,
    start: float,
    end: float,
    is_last: bool,
) -> Iterator[Transcript | None]:
    """Worker task. Unless it is the last stretch, it stops early, at a pause, to split no word."""
    compiled.onnxruntime()  # The voice detector imports it, and must find its telemetry off.
    tracks = channels.distinct(speech_samples(path, landmarks, start, end))
    length = round((end - start) * SPEECH_RATE)
    if tracks and not is_last:
        length = _quietest(list(tracks.values()), length)
    words: dict[int, list[Cue]] = {}
    for channel, samples in channels.voiced(tracks).items():
        yield None
        pipeline = _load(folder, gpu)
        if language and language not in pipeline.model.supported_languages:
            raise VindexError(
                f"This speech model has no language {language!r}. It has: "
                f"{' '.join(pipeline.model.supported_languages)}."
            )
        segments, _ = pipeline.transcribe(
            samples[:length],
            language,
            beam_size=1,
            word_timestamps=True,
            batch_size=_CPU_BATCH if gpu is None else _GPU_BATCH,
        )
        for segment in segments:
            yield None
            is_doubtful = (
                segment.no_speech_prob > _NO_SPEECH and segment.avg_logprob < _LEAST_LOG_PROBABILITY
            )
            if not is_doubtful and segment.compression_ratio <= _MOST_COMPRESSION:
                heard = [
                    Cue(
                        start + float(w.start),
                        start + float(max(w.end, w.start + 0.05)),
                        w.word.strip(),
                    )
                    for w in segment.words
                ]
                others = [word for one in words if one != channel for word in words[one]]
                words.setdefault(channel, []).extend(channels.without_echoes(heard, others))
    yield Transcript(end if is_last else start + length / SPEECH_RATE, words)


def _quietest(tracks: list[Samples], length: int) -> int:
    """The middle of the quietest quarter of a second near the end."""
    first, step = length - _PAUSE_SEARCH_SECONDS * SPEECH_RATE, SPEECH_RATE // 4
    energy = np.zeros(length - first)
    for samples in tracks:
        energy[: len(samples[first:length])] += samples[first:length] ** 2
    return first + int(energy.reshape(-1, step).sum(axis=1).argmin()) * step + step // 2
