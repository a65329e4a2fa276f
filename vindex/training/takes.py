"""Simulates footage without cuts: single takes, and fixed cameras.

Neither favours the start of a video over its end.
"""

from collections.abc import Sequence

import numpy as np

from vindex.models.grounder import WINDOW_FRAMES
from vindex.training.timelines import Clip, Timeline
from vindex.vectors.floats import Vectors, unit

_STILL, _CUT = 0.015, 0.5  # distances between neighbouring frames


class Takes:
    def __init__(self, clips: Sequence[Clip], spread: float) -> None:
        self.clips, self._spread = clips, spread
        self._mean = np.concatenate([clip.frames for clip in clips]).mean(axis=0)
        self._looks = np.stack([unit(clip.frames.mean(axis=0)) for clip in clips]) - self._mean
        # What changes from frame to frame within a shot, whatever the shot shows.
        steps = [np.diff(clip.frames, axis=0) for clip in clips]
        sizes = [(step**2).sum(axis=1) / (2 * spread) for step in steps]
        flicker = [
            step[(size > 0.03) & (size < 0.3)] for step, size in zip(steps, sizes, strict=True)
        ]
        usual = np.concatenate(flicker)
        self._flicker = unit(usual if len(usual) else np.concatenate(steps)) * np.float32(
            spread**0.5
        )
        self._shots = [
            clip
            for clip, size in zip(clips, sizes, strict=True)
            if size.max(initial=0) < _CUT
            and size.sum() > _STILL * len(size)
            and not clip.cuts.any()
        ] or list(clips)

    def take(self, length: int, random: np.random.Generator) -> Timeline:
        """One scene, in which actions show faintly, overlap, and are timed loosely."""
        strength = np.exp(random.uniform(np.log(0.18), np.log(0.55)))
        frames = np.float32(random.random()) * self._looks[random.integers(len(self.clips))]
        bustle, appearances = np.ones((length, 1), np.float32), []
        count = int(random.integers(1, 2 + length // 12))
        for clip in random.choice(
            len(self.clips), min(count, len(self.clips)), replace=False
        ).tolist():
            # A short recording holds short actions.
            seconds = np.clip(random.lognormal(np.log(7.5 * (length / 30) ** 0.35), 0.33), 2, 30)
            middle = random.uniform(0, length)
            if length < WINDOW_FRAMES and seconds < length:  # A recording holds its actions whole.
                middle = float(np.clip(middle, seconds / 2, length - seconds / 2))
            start, end = middle - seconds / 2, middle + seconds / 2
            appearances.append((clip, max(0, round(start)), min(length, round(end))))
            seen_start, seen_end = random.normal((start, end), 0.25 * seconds)
            seen = _faded(length, seen_start, seen_end, random.uniform(0.3, 3))
            action = self.clips[clip].played(length, random).frames - self._mean
            frames = frames + strength * seen * (action + 2 * self._looks[clip]) / 3
            bustle += random.uniform(0, 0.3) * seen
            # The things that an action involves are in the scene before and after it, too, and
            # they show better at some times than at others.
            near, far = np.sort(random.uniform(-0.3, 1.3, 2)) * length
            in_view = random.normal(0, 0.3) * _faded(length, near, far, random.uniform(0.3, 3))
            frames = frames + (random.uniform(0.05, 1) + in_view) * self._looks[clip]
        bustle /= bustle.mean()
        frames = frames + bustle * self._motion(length, random)
        scene = frames.mean(axis=0)
        scale = np.sqrt(self._spread) * random.uniform(0.7, 1.0) / np.linalg.norm(scene)
        moving = self._drift(length, random.uniform(0.8, 0.98), random) * random.uniform(0, 0.45)
        moving += bustle * self._drift(length, 0.2, random) * random.uniform(0, 0.25)
        frames = unit(self._mean + scene * scale + (frames - scene) + moving)
        shown = [(clip, first, stop) for clip, first, stop in appearances if stop > first]
        return Timeline(frames, np.zeros(length, bool), shown)

    def visits(self, length: int, random: np.random.Generator) -> Timeline:
        """A scene that barely moves, into which subjects come plainly, some more than once."""
        scene, *cast = random.choice(
            len(self.clips), random.choice([2, 2, 2, 3, 4]), replace=False
        ).tolist()
        # The empty scene may itself fit the sentence well: it is where such things happen.
        hint = np.float32(max(0, random.uniform(-0.7, 2))) * self._looks[cast[0]]
        empty = unit(random.choice(self.clips[scene].frames) + hint)
        frames = np.tile(empty, (length, 1))
        is_unsettled = random.random() < 0.4
        presence = random.uniform(0.15, 1)
        liveliness = random.uniform(0, 0.8) ** 1.5
        appearances = list[tuple[int, int, int]]()
        at = int(random.integers(-16, 1 + length // 2))
        while at < length or not appearances:
            clip, first = random.choice(cast), min(max(0, at), length - 1)
            seconds = int(np.clip(random.lognormal(np.log(9), 0.8), 2, 34))
            stop = min(length, max(first + 1, at + seconds))
            other = self._looks[random.integers(len(self.clips))]
            subject = self._looks[clip] + random.uniform(0, 1) * other
            shares = np.full((stop - first, 1), presence * random.uniform(0.7, 1.3))
            shares[[0, -1]] *= random.uniform(0.4, 1, (2, 1))  # half in the picture
            # A subject moves most as it comes and goes, and may stand quite still in between.
            inside = np.minimum(np.arange(stop - first), np.arange(stop - first)[::-1])[:, None]
            passing = random.uniform(0, 0.7) * presence * (inside < random.integers(1, 5))
            frames[first:stop] += (
                shares * subject
                + liveliness * self._motion(stop - first, random)
                + passing * self._drift(stop - first, 0.3, random)
            )
            if is_unsettled:  # The light changes, or something is left behind.
                left = self._looks[[random.integers(len(self.clips)), clip]]
                frames[random.integers(first, stop + 6) :] += (
                    presence * random.normal(0, (0.4, 0.15)) @ left
                )
            appearances.append((clip, first, stop))
            at = stop + 3 + int(random.exponential(6))
        if random.random() < 0.5:  # Otherwise it is so still that one vector serves.
            frames += self._drift(length, 0.7, random) * random.uniform(0, 0.15)
        return Timeline(unit(frames), np.zeros(length, bool), appearances)

    def flicker(self, random: np.random.Generator) -> Vectors:
        """One direction in which real shots change."""
        return np.asarray(self._flicker[random.integers(len(self._flicker))])

    def _motion(self, length: int, random: np.random.Generator) -> Vectors:
        """The motion of real shots, cross-faded to fill a take."""
        motion = np.zeros((length + 24, len(self._mean)), np.float32)
        fade = np.sin(np.pi * (np.arange(16, dtype=np.float32)[:, None] + 0.5) / 16)
        for at in range(0, length + 9, 8):
            shot = self._shots[random.integers(len(self._shots))].played(16, random).frames
            motion[at : at + 16] += fade * (shot - shot.mean(axis=0))
        first = 8 + random.integers(min(8, length % 8 + 1))
        return np.asarray(motion[first : first + length] * random.uniform(0.4, 1.4), np.float32)

    def _drift(self, length: int, memory: float, random: np.random.Generator) -> Vectors:
        steps = self._flicker[random.integers(len(self._flicker), size=length)]
        ages = np.subtract.outer(np.arange(length), np.arange(length))
        weights = np.tril(memory ** np.abs(ages)) * np.sqrt(1 - memory**2)
        weights[:, 0] /= np.sqrt(1 - memory**2)  # as large at the start as later
        return np.asarray(weights.astype(np.float32) @ steps)


def _faded(length: int, start: float, end: float, fade: float) -> Vectors:
    """(frame, 1): rises to one at `start`, and falls back to zero at `end`."""
    times = np.arange(length)[:, None] + 0.5
    weight = (np.tanh((times - start) / fade) - np.tanh((times - end) / fade)).clip(0) / 2
    return np.asarray(weight, np.float32)
