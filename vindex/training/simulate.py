"""Makes timed training videos out of short captioned clips, in feature space.

Three kinds of footage are imitated: edits, where clips follow one another at cuts; single takes,
where actions fade in and out of one steady scene; and fixed cameras, where subjects come and go.
None favours the start of a video over its end.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vindex.media.video import WINDOW
from vindex.models.grounder.reference import PLACING, Reference
from vindex.models.vectors import Vectors, unit
from vindex.training.windows import LabelledWindow

_STILL, _CUT, _SCENE_CHANGE = 0.015, 0.5, 0.7  # distances between neighbouring frames


@dataclass(frozen=True)
class Clip:
    frames: Vectors
    captions: Vectors


@dataclass(frozen=True)
class Timeline:
    frames: Vectors
    appearances: list[tuple[int, int, int]]  # clip, first frame, stop


class Simulator:
    def __init__(self, clips: Sequence[Clip], reference: Reference) -> None:
        self.clips, self.reference = clips, reference
        self.probes = [reference.sentence_probes(clip.captions) for clip in clips]
        self._all_probes = np.concatenate(self.probes)[:, PLACING]
        self._owners = np.repeat(np.arange(len(clips)), [len(p) for p in self.probes])
        self._looks = np.stack([unit(clip.frames.mean(axis=0)) for clip in clips]) - reference.mean
        # What changes from frame to frame within a shot, whatever the shot shows.
        steps = np.concatenate([np.diff(clip.frames, axis=0) for clip in clips])
        sizes = (steps**2).sum(axis=1) / (2 * reference.spread)
        self._flicker = unit(steps[(sizes > 0.03) & (sizes < 0.3)]) * np.sqrt(reference.spread)
        self._shots = [clip.frames for clip in clips if self._is_one_moving_shot(clip.frames, _CUT)]

    def _is_one_moving_shot(self, frames: Vectors, cut: float) -> bool:
        steps = (np.diff(frames, axis=0) ** 2).sum(axis=1) / (2 * self.reference.spread)
        return bool(steps.max() < cut and np.median(steps) > _STILL)

    def window(self, random: np.random.Generator) -> LabelledWindow:
        length = WINDOW if random.random() < 0.45 else int(random.triangular(1, 32, WINDOW))
        timeline = self.edit(length, random) if random.random() < 0.6 else None
        # With no cut in sight, a moment is a part of the footage, unless nothing in it moves.
        if timeline is None or (
            length > 12 and self._is_one_moving_shot(timeline.frames, _SCENE_CHANGE)
        ):
            timeline = (self.take if random.random() < 0.66 else self.visits)(length, random)
        shown = [clip for clip, _, _ in timeline.appearances]
        if random.random() < 0.2:  # a sentence that is absent, but fits better than most
            rivals = random.integers(len(self._owners), size=random.choice([1, 8, 40]))
            rivals = np.append(rivals[~np.isin(self._owners[rivals], shown)], rivals[0])
            fit = ((timeline.frames - self.reference.mean) @ self._all_probes[rivals].T).max(axis=0)
            rival = rivals[fit.argmax()]
            clip, probe = self._owners[rival], self._all_probes[rival]
        else:
            clip = random.choice(shown)
            probe = random.choice(self.probes[clip])[PLACING]
        moments = [(first, stop) for other, first, stop in timeline.appearances if other == clip]
        return LabelledWindow(timeline.frames, probe, moments, self.reference)

    def edit(self, length: int, random: np.random.Generator) -> Timeline:
        """Clips at cuts. Some edits use only held shots, and some come back to a clip."""
        holds, returns = random.random() < 0.25, random.random() < 0.3
        whole = random.random() < 0.2  # The video starts and ends with a clip, not inside one.
        order: list[int] = []
        parts, at = [], 0 if whole else -int(random.integers(12))
        appearances = []
        while at < length:
            clip = int(random.integers(len(self.clips)))
            if returns and len(order) > 1 and random.random() < 0.4:
                clip = random.choice(order[:-1])
            if order and clip == order[-1]:
                continue
            part = self.excerpt(clip, random, held=holds or random.random() < 0.05)
            first, stop = max(0, at), min(length, at + len(part))
            if stop > first:
                parts.append(part[first - at : stop - at])
                appearances.append((clip, first, stop))
            order.append(clip)
            at += len(part)
        return Timeline(self._seen(np.concatenate(parts), random), appearances)

    def excerpt(self, clip: int, random: np.random.Generator, held: bool = False) -> Vectors:
        frames = self.clips[clip].frames
        length = int(np.clip(random.lognormal(np.log(7 if held else 10), 0.65), 2, 40))
        if random.random() < 0.04:
            length = int(random.integers(30, 80))
        elif not held:
            length = min(length, len(frames))
        if held:
            drift = self._drift(length, random.uniform(0.5, 0.97), random) * random.uniform(0, 0.45)
            return unit(random.choice(frames) + drift)
        return _played(frames, length, random)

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
            if length < WINDOW and seconds < length:  # A recording holds its actions whole.
                middle = float(np.clip(middle, seconds / 2, length - seconds / 2))
            start, end = middle - seconds / 2, middle + seconds / 2
            appearances.append((clip, max(0, round(start)), min(length, round(end))))
            seen_start, seen_end = random.normal((start, end), 0.25 * seconds)
            seen = _faded(length, seen_start, seen_end, random.uniform(0.3, 3))
            action = _played(self.clips[clip].frames, length, random) - self.reference.mean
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
        scale = np.sqrt(self.reference.spread) * random.uniform(0.7, 1.0) / np.linalg.norm(scene)
        moving = self._drift(length, random.uniform(0.8, 0.98), random) * random.uniform(0, 0.45)
        moving += bustle * self._drift(length, 0.2, random) * random.uniform(0, 0.25)
        frames = unit(self.reference.mean + scene * scale + (frames - scene) + moving)
        return Timeline(
            frames, [(clip, first, stop) for clip, first, stop in appearances if stop > first]
        )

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
        return Timeline(unit(frames), appearances)

    def _motion(self, length: int, random: np.random.Generator) -> Vectors:
        """Real shots lend theirs. They are shorter than a take, so each fades into another."""
        motion = np.zeros((length + 24, len(self.reference.mean)), np.float32)
        fade = np.sin(np.pi * (np.arange(16, dtype=np.float32)[:, None] + 0.5) / 16)
        for at in range(0, length + 9, 8):
            shot = _played(self._shots[random.integers(len(self._shots))], 16, random)
            motion[at : at + 16] += fade * (shot - shot.mean(axis=0))
        first = 8 + random.integers(min(8, length % 8 + 1))
        return np.asarray(motion[first : first + length] * random.uniform(0.4, 1.4), np.float32)

    def _drift(self, length: int, memory: float, random: np.random.Generator) -> Vectors:
        steps = self._flicker[random.integers(len(self._flicker), size=length)]
        ages = np.subtract.outer(np.arange(length), np.arange(length))
        weights = np.tril(memory ** np.abs(ages)) * np.sqrt(1 - memory**2)
        weights[:, 0] /= np.sqrt(1 - memory**2)  # as large at the start as later
        return np.asarray(weights.astype(np.float32) @ steps)

    def _seen(self, frames: Vectors, random: np.random.Generator) -> Vectors:
        """Footage that was encoded alike looks a little alike, and is a little noisy."""
        shared = self._flicker[random.integers(len(self._flicker))] * random.uniform(0, 0.3)
        return unit(
            frames + shared + self._drift(len(frames), 0.0, random) * random.uniform(0, 0.12)
        )


def _faded(length: int, start: float, end: float, fade: float) -> Vectors:
    """(frame, 1): rises to one at `start`, and falls back to zero at `end`."""
    times = np.arange(length)[:, None] + 0.5
    weight = (np.tanh((times - start) / fade) - np.tanh((times - end) / fade)).clip(0) / 2
    return np.asarray(weight, np.float32)


def _played(frames: Vectors, length: int, random: np.random.Generator) -> Vectors:
    """`length` frames from a random start, played to and fro if the clip is shorter."""
    start = random.integers(max(1, len(frames) - length + 1))
    turn = max(1, 2 * len(frames) - 2)
    phase = (start + np.arange(length)) % turn
    return np.asarray(frames[np.minimum(phase, turn - phase)])
