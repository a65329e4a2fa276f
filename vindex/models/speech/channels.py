"""Chooses what to transcribe of a video's channels: all of their speech, and each sentence once."""

import itertools
from collections.abc import Iterator

import numpy as np

from vindex.media.sound import SPEECH_RATE, Samples
from vindex.media.video import Cue

_SILENT_PEAK = 1e-3
_SAME_CHANNEL, _SAME_VOICE = 0.999, 0.9  # correlations
_ECHO_SECONDS = 1.0  # Whisper's times for one word, heard through two microphones, differ by less.
_SENTENCE_ENDS = (".", "?", "!", "\u3002")


def distinct(channels: dict[int, Samples]) -> dict[int, Samples]:
    """Without the silent ones, and those that repeat an earlier one in every second."""
    kept: dict[int, Samples] = {}
    for number, samples in channels.items():
        seconds = [slice(at, at + SPEECH_RATE) for at in range(0, len(samples), SPEECH_RATE)]
        loud = [one for one in seconds if np.abs(samples[one]).max() > _SILENT_PEAK]
        if loud and not any(
            all(_correlation(samples[one], other[one]) > _SAME_CHANNEL for one in loud)
            for other in kept.values()
        ):
            kept[number] = samples
    return kept


def voiced(channels: dict[int, Samples]) -> Iterator[tuple[int, Samples]]:
    """Silences the speech that an earlier channel has too, as the two sides of stereo do."""
    from faster_whisper.vad import get_speech_timestamps

    if len(channels) == 1:
        yield from channels.items()
        return
    earlier: list[Samples] = []
    for number, samples in channels.items():
        speech = np.zeros_like(samples)
        for span in get_speech_timestamps(samples, max_speech_duration_s=10):
            part = slice(span["start"], span["end"])
            if all(_correlation(samples[part], other[part]) < _SAME_VOICE for other in earlier):
                speech[part] = samples[part]
        if speech.any():
            earlier.append(speech)
            yield number, speech


def unheard(words: list[Cue], others: list[Cue]) -> Iterator[Cue]:
    """Without the sentences that another microphone has picked up."""

    def is_echo(word: Cue) -> bool:
        near = (one for one in others if abs(one.start - word.start) < _ECHO_SECONDS)
        return any(_bare(one.text) == _bare(word.text) for one in near)

    stops = [at + 1 for at, word in enumerate(words) if word.text.endswith(_SENTENCE_ENDS)]
    for first, stop in itertools.pairwise([0, *stops, len(words)]):
        sentence = words[first:stop]
        if sum(map(is_echo, sentence)) <= 2 / 3 * len(sentence):
            yield from sentence


def _bare(word: str) -> str:
    return "".join(filter(str.isalnum, word.casefold()))


def _correlation(one: Samples, other: Samples) -> float:
    one, other = one[: len(other)], other[: len(one)]
    return float(abs(one @ other) / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-12))
