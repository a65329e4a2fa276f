"""Chooses what to transcribe of a video's channels: all of their speech, and each sentence once."""

import itertools
from collections.abc import Iterator

import numpy as np

from vindex.media.audio.sound import SPEECH_RATE, Samples
from vindex.media.types import Cue

_SILENT_PEAK = 1e-3
_SAME_CHANNEL, _SAME_SCENE = 0.999, 0.3  # correlations
_ECHO_SECONDS = 1.0  # Whisper's times for one word, heard through two microphones, differ by less.
_SENTENCE_ENDS = (".", "?", "!", "\u3002")


def distinct(channels: dict[int, Samples]) -> dict[int, Samples]:
    """Without the silent ones, and those that repeat an earlier one in every second."""
    kept: dict[int, Samples] = {}
    for number, samples in channels.items():
        seconds = [slice(at, at + SPEECH_RATE) for at in range(0, len(samples), SPEECH_RATE)]
        loud = [one for one in seconds if np.abs(samples[one]).max() > _SILENT_PEAK]
        if loud and not any(
            all(abs(_correlation(samples[one], other[one])) > _SAME_CHANNEL for one in loud)
            for other in kept.values()
        ):
            kept[number] = samples
    return kept


def voiced(channels: dict[int, Samples]) -> dict[int, Samples]:
    """Speech that an earlier channel shares, as the two sides of stereo do, is moved to that one.

    Their sum is heard once, and with less noise than either.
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
            sign, to = next((one for one in shared if abs(one[0]) > _SAME_SCENE), (1.0, own))
            to[part] += np.sign(sign) * samples[part]
        if own.any():
            kept[number] = own
    return {number: speech / max(1, np.abs(speech).max()) for number, speech in kept.items()}


def without_echoes(words: list[Cue], others: list[Cue]) -> Iterator[Cue]:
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
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-12))
