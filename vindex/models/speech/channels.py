"""Chooses what to transcribe from several audio channels: all their speech, each sentence once."""

import itertools
from collections.abc import Iterator

import numpy as np

from vindex.media.audio.sound import SPEECH_RATE, Samples
from vindex.media.types import Cue

_SILENT_PEAK = 1e-3
# Over these correlations, two channels are copies of each other, or hold the same speech.
_SAME_CHANNEL, _SAME_SPEECH = 0.999, 0.3
_ECHO_SECONDS = 1.0  # Whisper's times for one word, heard through two microphones, differ by less.
_SENTENCE_ENDS = (".", "?", "!", "\u3002")


def distinct(channels: dict[int, Samples]) -> dict[int, Samples]:
    """Leaves out silent channels, and those that copy an earlier one in every second."""
    kept: dict[int, Samples] = {}
    for number, samples in channels.items():
        seconds = [slice(at, at + SPEECH_RATE) for at in range(0, len(samples), SPEECH_RATE)]
        loud = [second for second in seconds if np.abs(samples[second]).max() > _SILENT_PEAK]
        if loud and not any(
            all(abs(_correlation(samples[part], other[part])) > _SAME_CHANNEL for part in loud)
            for other in kept.values()
        ):
            kept[number] = samples
    return kept


def voiced(channels: dict[int, Samples]) -> dict[int, Samples]:
    """Each channel's speech. Speech that an earlier channel also has is added to that channel.

    So the two sides of stereo are transcribed once, and with less noise than either has alone.
    """
    from faster_whisper.vad import get_speech_timestamps

    if len(channels) < 2:
        return channels
    length, kept = max(map(len, channels.values())), dict[int, Samples]()
    for number, samples in channels.items():
        own = np.zeros(length, np.float32)
        for span in get_speech_timestamps(samples, max_speech_duration_s=10):
            part = slice(span["start"], span["end"])
            shared = ((_correlation(samples[part], other[part]), other) for other in kept.values())
            alike = (pair for pair in shared if abs(pair[0]) > _SAME_SPEECH)
            correlation, target = next(alike, (1.0, own))
            target[part] += np.sign(correlation) * samples[part]  # One may be wired in reverse.
        if own.any():
            kept[number] = own
    return {number: speech / max(1, np.abs(speech).max()) for number, speech in kept.items()}


def without_echoes(words: list[Cue], others: list[Cue]) -> Iterator[Cue]:
    """Leaves out each sentence whose words are mostly among those of another microphone."""

    def is_echo(word: Cue) -> bool:
        near = (other for other in others if abs(other.start - word.start) < _ECHO_SECONDS)
        return any(_bare(other.text) == _bare(word.text) for other in near)

    stops = [at + 1 for at, word in enumerate(words) if word.text.endswith(_SENTENCE_ENDS)]
    for first, stop in itertools.pairwise([0, *stops, len(words)]):
        sentence = words[first:stop]
        if sum(map(is_echo, sentence)) <= 2 / 3 * len(sentence):
            yield from sentence


def _bare(word: str) -> str:
    return "".join(filter(str.isalnum, word.casefold()))


def _correlation(first: Samples, second: Samples) -> float:
    first, second = first[: len(second)], second[: len(first)]
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-12))
