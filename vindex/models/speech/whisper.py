"""Transcribes one stretch of a video. Only what a voice detector passes reaches the model."""

import ctypes
import itertools
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from vindex.errors import VindexError
from vindex.media.audio.sound import SPEECH_RATE, Samples, speech_samples
from vindex.media.types import Cue, Landmarks
from vindex.models import compiled
from vindex.models.speech import channels
from vindex.system.cores import usable_cores

_CHUNK_SECONDS = 30  # what Whisper hears at once
_SHORTEST_CHUNK_SECONDS = 4  # No language needs all of Whisper's tokens for so little speech.
_PAUSE_SEARCH_SECONDS = 10
# Whisper's own thresholds. The first two together mean silence, and the third "decode again".
_NO_SPEECH_PROBABILITY, _MIN_LOG_PROBABILITY, _MAX_COMPRESSION = 0.6, -1.0, 2.4
_CPU_BATCH, _GPU_BATCH = 4, 16


@dataclass(frozen=True)
class Transcript:
    until: float
    words: dict[int, list[Cue]]  # by channel


def count_gpus() -> Iterator[int]:
    """Worker task."""
    import ctranslate2

    yield ctranslate2.get_cuda_device_count()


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
        length = _pause(list(tracks.values()), length - _PAUSE_SEARCH_SECONDS * SPEECH_RATE, length)
    words: dict[int, list[Cue]] = {}
    for channel, samples in channels.voiced(tracks).items():
        heard = []
        for found in _words(_load(folder, gpu), samples[:length], language):
            heard += [Cue(start + word.start, start + word.end, word.text) for word in found]
            yield None
        heard.sort(key=lambda word: word.start)
        others = [word for earlier in words.values() for word in earlier]
        words[channel] = list(channels.without_echoes(heard, others))
    yield Transcript(end if is_last else start + length / SPEECH_RATE, words)


@compiled.loaded_once
def _load(folder: str, gpu: int | None) -> Any:
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    if gpu is not None:  # CTranslate2 does not look in the folder where pip installs cuBLAS.
        for library in (Path(place, "nvidia/cublas/lib/libcublas.so.12") for place in sys.path):
            if library.is_file():
                ctypes.CDLL(str(library))
    kind, precision = ("cpu", "int8") if gpu is None else ("cuda", "auto")
    return BatchedInferencePipeline(
        WhisperModel(folder, kind, gpu or 0, precision, usable_cores(), local_files_only=True)
    )


def _words(pipeline: Any, samples: Samples, language: str | None) -> Iterator[list[Cue]]:
    """The words of each chunk of speech, not in order of time.

    A chunk is decoded again, in two halves, if its text used up Whisper's tokens or is very
    repetitive. Either may be true speech (30 s of Hindi need more tokens than there are) or the
    model caught in a loop, and a shorter chunk mends both.
    """
    from faster_whisper.transcribe import restore_speech_timestamps
    from faster_whisper.vad import collect_chunks, get_speech_timestamps

    if language and language not in pipeline.model.supported_languages:
        raise VindexError(
            f"This speech model has no language {language!r}. It has: "
            f"{' '.join(pipeline.model.supported_languages)}."
        )
    voiced = get_speech_timestamps(
        samples, max_speech_duration_s=_CHUNK_SECONDS, min_silence_duration_ms=160
    )
    if not voiced:
        return
    parts, _ = collect_chunks(samples, voiced, max_duration=_CHUNK_SECONDS)
    speech, edges = np.concatenate(parts), np.cumsum([0, *map(len, parts)]).tolist()
    chunks = [(first, stop) for first, stop in itertools.pairwise(edges) if first < stop]
    while chunks:
        decoded, language = _decode(pipeline, speech, chunks, language)
        chunks = []
        for (first, stop), segments in decoded:
            # CTranslate2 stops at half of the context, less the few tokens of the prompt.
            is_cut_off = sum(len(s.tokens) for s in segments) >= pipeline.model.max_length // 2 - 4
            is_repetitive = _compression("".join(s.text for s in segments)) > _MAX_COMPRESSION
            is_short = stop - first <= _SHORTEST_CHUNK_SECONDS * SPEECH_RATE
            if (is_cut_off or is_repetitive) and not is_short:
                quarter = (stop - first) // 4
                middle = _pause([speech], first + quarter, stop - quarter)
                chunks += [(first, middle), (middle, stop)]
            if is_cut_off or (
                is_repetitive and not is_short
            ):  # Cut off though short, it is a loop.
                segments = []
            spoken = filter(_is_speech, segments)
            yield [
                Cue(float(word.start), float(max(word.end, word.start + 0.05)), word.word.strip())
                for segment in restore_speech_timestamps(spoken, voiced, SPEECH_RATE)
                for word in segment.words
            ]


def _decode(
    pipeline: Any, speech: Samples, chunks: list[tuple[int, int]], language: str | None
) -> tuple[Iterator[tuple[tuple[int, int], list[Any]]], str]:
    """Each chunk with Whisper's segments of it, lazily, and the language."""
    segments, info = pipeline.transcribe(
        speech,
        language,
        beam_size=1,
        word_timestamps=True,
        clip_timestamps=[{"start": a / SPEECH_RATE, "end": b / SPEECH_RATE} for a, b in chunks],
        batch_size=_CPU_BATCH if pipeline.model.model.device == "cpu" else _GPU_BATCH,
    )
    by_chunk = (list(own) for _, own in itertools.groupby(segments, lambda segment: segment.seek))
    return zip(chunks, by_chunk, strict=True), info.language


def _compression(text: str) -> float:
    """With one byte for each letter. Whisper uses UTF-8, in which any Tamil seems repetitive."""
    letters = bytes(ord(letter) % 256 for letter in text)
    return len(letters) / len(zlib.compress(letters))


def _is_speech(segment: Any) -> bool:
    is_doubted = segment.no_speech_prob > _NO_SPEECH_PROBABILITY
    return not (is_doubted and segment.avg_logprob < _MIN_LOG_PROBABILITY)


def _pause(tracks: list[Samples], first: int, stop: int) -> int:
    """The middle of the quietest quarter of a second between two samples."""
    step = SPEECH_RATE // 4
    stop -= (stop - first) % step
    energy = np.zeros(stop - first)
    for samples in tracks:
        energy[: len(samples[first:stop])] += samples[first:stop] ** 2
    return first + int(energy.reshape(-1, step).sum(axis=1).argmin()) * step + step // 2
