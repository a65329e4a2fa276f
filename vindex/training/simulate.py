"""Makes labelled windows out of short captioned clips, in feature space.

A moment is the stretch that shows the thing: one shot if only one does, and a run of shots if they
all do. Captions describe whole clips, so a query about one shot or one action is imitated by
raising a caption's evidence where that shot's or action's look appears.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vindex.models.change import change_query
from vindex.models.grounder import WINDOW_FRAMES
from vindex.models.grounder.runtime import frame_cues
from vindex.models.grounder.segmentation import likely_cuts
from vindex.models.reference import Query, Reference
from vindex.training import transitions
from vindex.training.takes import Takes
from vindex.training.timelines import Clip, Timeline
from vindex.training.windows import LabelledWindow, Span
from vindex.vectors import packing
from vindex.vectors.floats import Vectors, unit
from vindex.vectors.frames import Frames

_KINDS = ("edit", "brief shots", "scene", "sustained", "take", "visits", "actions")
# Features that were imported are often of single takes; the indexer's, of footage with real cuts.
_SHARES = {
    True: (0.31, 0.1, 0.16, 0.13, 0.13, 0.06, 0.11),
    False: (0.22, 0.08, 0.05, 0.08, 0.47, 0.08, 0.02),
}
_CHANGE_SHARES = {"take": 0.55, "visits": 0.4, "sustained": 0.25, "edit": 0.1}  # of sentences
_SIMILAR_CLIPS = 8
_WORD_SHARE, _ABSENT_SHARE = 0.3, 0.06
_PLAIN_EVIDENCE = 4.5  # Under it, a sentence that fits a whole take is about some action in it.


@dataclass(frozen=True)
class Asked:
    """A query, and the clips that are known to show it."""

    query: Query
    clips: frozenset[int]
    unsure: frozenset[int] = frozenset()  # These may.


class Simulator:
    def __init__(
        self, clips: Sequence[Clip], asked: Sequence[Asked], reference: Reference, indexed: bool
    ) -> None:
        """`indexed`: the clips have the indexer's cuts and sampling, and were not imported."""
        self._clips, self._asked, self._reference, self._indexed = clips, asked, reference, indexed
        self._takes = Takes(clips, reference.spread)
        self._about: list[tuple[list[Asked], list[Asked]]] = [([], []) for _ in clips]
        for question in asked:
            for clip in question.clips:
                self._about[clip][question.query.fullness > 0].append(
                    question
                )  # words, then sentences
        looks = unit(np.stack([clip.frames.mean(axis=0) for clip in clips]))
        self._similar = np.argsort(-looks @ looks.T)[:, 1 : _SIMILAR_CLIPS + 1]

    def window(self, random: np.random.Generator) -> LabelledWindow:
        is_full = random.random() < 0.45
        length = WINDOW_FRAMES if is_full else int(random.triangular(1, 26, WINDOW_FRAMES))
        kind = random.choice(_KINDS, p=_SHARES[self._indexed])
        timeline = self.timeline(kind, length, random)
        shown = [clip for clip, _, _ in timeline.appearances]
        words, sentences = self._about[random.choice(shown)]
        word_share = {"sustained": 0.3, "scene": 0.1, "take": 0.05, "actions": 0}.get(
            kind, _WORD_SHARE
        )
        among = (words if random.random() < word_share else sentences) or sentences or words
        if random.random() < _ABSENT_SHARE:
            among = [self._asked[int(random.integers(len(self._asked)))]]
        asked = among[random.integers(len(among))]
        is_sentence = random.random() < asked.query.fullness
        if is_sentence and random.random() < _CHANGE_SHARES.get(kind, 0.15):
            return self._of_change(kind, timeline, asked, random)
        window = self._labelled(timeline, asked, random)
        if not window.moments or kind in ("take", "visits"):
            return _called_brief(window, is_sentence * 0.08, random)
        if kind == "actions":
            return _with_actions(window, random)
        narrowed = {"scene": 1, "brief shots": 0.4, "sustained": 0.45 * is_sentence}.get(kind, 0)
        if random.random() < narrowed:
            return self._narrowed(window, timeline, is_sentence, random)
        is_uncut = length > 6 and not timeline.cuts[:-1].any()
        if is_sentence and is_uncut and self._indexed:
            return _at_peaks(_called_brief(window, 0.1, random), random)
        is_moving = np.diagonal(window.distances, 1).sum() > 0.01 * length
        if is_sentence and is_uncut and is_moving and window.evidence.mean() < _PLAIN_EVIDENCE:
            return self.window(random)
        window = _called_brief(window, is_sentence * 0.06, random)
        return _without_cutaways(window, timeline, random)

    def _of_change(
        self, kind: str, timeline: Timeline, asked: Asked, random: np.random.Generator
    ) -> LabelledWindow:
        """The query now names a change in what it showed."""
        shown, query = _shown(timeline, asked), asked.query
        if kind == "visits":
            sign = random.choice([-1, 1])
            change = change_query(sign * query.direction, self._reference, is_required=True)
            moments = transitions.comings_or_goings(shown, len(timeline.cuts), sign > 0)
        else:
            direction = self._asked[int(random.integers(len(self._asked)))].query.direction
            change = change_query(direction, self._reference, random.random() < 0.7)
            other, moments = self._takes.flicker(random), shown
            if kind == "take":
                timeline = transitions.timed_loosely(timeline, shown, change, other, random)
            elif shown and (change.is_required or not timeline.cuts[:-1].any()):
                host = _shots_in(timeline, shown[random.integers(len(shown))])
                timeline, moments = transitions.timed_tightly(
                    timeline, host[random.integers(len(host))], change, other, random
                )
        changing = replace(asked, query=replace(query, change=change))
        window = replace(self._labelled(timeline, changing, random), moments=moments)
        return _called_brief(window, 0.1, random)

    def timeline(self, kind: str, length: int, random: np.random.Generator) -> Timeline:
        if kind in ("take", "visits"):
            made = (self._takes.take if kind == "take" else self._takes.visits)(length, random)
            return made.borrowing(random) if self._indexed else made
        skipped = 0 if random.random() < 0.4 else int(random.integers(12))
        topic = int(random.integers(len(self._clips)))
        on_topic = random.random() < {"scene": 0.8, "brief shots": 0.5}.get(kind, 0.1)
        returns, stills = random.random() < 0.3, random.random() < 0.08
        order, parts = list[int](), list[Timeline]()
        if kind == "actions" or (
            kind == "sustained" and random.random() < 0.5
        ):  # The whole video is one take.
            shot = self._clips[topic].shot(length, random)
            return Clip(topic, shot.frames, np.zeros_like(shot.cuts)).played(length, random)
        while sum(len(part.cuts) for part in parts) < skipped + length:
            number = (
                random.choice(self._similar[topic])
                if on_topic
                else random.integers(len(self._clips))
            )
            if returns and len(order) > 1 and random.random() < 0.4:
                number = random.choice(order[:-1])
            if order[-1:] != [number]:
                part = self._part(kind, self._clips[int(number)], random)
                parts.append(part.held(len(part.cuts)) if stills else part)
                order.append(int(number))
        return Timeline.joined(parts).between(skipped, skipped + length)

    def _part(self, kind: str, clip: Clip, random: np.random.Generator) -> Timeline:
        if kind == "brief shots":
            return clip.shot(int(random.lognormal(np.log(3), 0.55)) + 1, random)
        seconds = int(np.clip(random.lognormal(np.log(10 if kind == "edit" else 20), 0.65), 2, 80))
        if kind == "sustained" and random.random() < 0.7:
            shot = clip.shot(seconds, random)
            clip = Clip(clip.number, shot.frames, np.zeros_like(shot.cuts))
            return clip.played(int(random.triangular(6, 20, 120)), random)
        return clip.played(seconds if kind == "sustained" else min(seconds, len(clip.cuts)), random)

    def _labelled(
        self, timeline: Timeline, asked: Asked, random: np.random.Generator
    ) -> LabelledWindow:
        reference, query = self._reference, asked.query
        distances = reference.distances(timeline.frames)
        if self._indexed or random.random() < 0.2:  # Some cuts are missed, and some imagined.
            steps = np.append(np.diagonal(distances, 1), 0)
            chance = random.random(len(steps))
            cuts = np.where(timeline.cuts, chance > 0.05, (chance < 0.03) & (steps > 0.1))
        else:
            cuts = likely_cuts(np.diagonal(distances, 1))
        features = packing.pack(reference.standardised(timeline.frames))
        cues = frame_cues(Frames(features, np.arange(len(cuts) + 1.0), cuts), query, reference)
        return LabelledWindow(distances, cuts, cues, query, _shown(timeline, asked))

    def _narrowed(
        self,
        window: LabelledWindow,
        timeline: Timeline,
        may_be_action: bool,
        random: np.random.Generator,
    ) -> LabelledWindow:
        """The query now names one shot of a moment, a few, or an action within one."""
        shots = _shots_in(timeline, window.moments[random.integers(len(window.moments))])
        at = int(random.integers(len(shots)))
        first, stop = shots[at][0], shots[at:][: random.choice(3, p=(0.8, 0.12, 0.08)) + 1][-1][1]
        gain = random.uniform(1.5, 6)
        if may_be_action and stop - first > random.lognormal(np.log(6), 0.6):
            # An action changes the picture, so it is likelier to have been given its own vector.
            length = min(stop - first, int(random.lognormal(np.log(2.8), 0.55)) + 1)
            starts = np.arange(first, stop - length + 1)
            steps = window.distances[starts, (starts - 1).clip(first)] + 0.02
            first = int(random.choice(starts, p=steps / steps.sum()))
            stop, gain = first + length, random.uniform(0.7, 4)
            window = _called_brief(window, 0.55, random)
        inside = np.zeros(len(window.cuts), np.float32)
        inside[first:stop] = 1
        # Frames that share a vector share its evidence, and ones that look alike get some of it.
        same = window.distances < 1e-3
        inside = same @ inside / same.sum(axis=1)
        away = window.distances[first:stop].mean(axis=0)
        alike = np.exp((away[first:stop].mean() - away) / random.uniform(0.1, 0.6)).clip(max=1)
        own = random.uniform(0.3, 1)
        level = window.evidence[first:stop].mean()
        usual = np.minimum(window.evidence, level + random.uniform(0, 1)) * random.uniform(0.6, 1)
        evidence = usual + gain * (own * inside + (1 - own) * alike) + random.uniform(0, 1.5)
        again = [
            (a, b) for a, b in timeline.shots() if away[a:b].mean() < 0.05
        ]  # The shot returns.
        moments = [(first, stop), *((a, b) for a, b in again if b < first or a > stop)]
        cues = np.column_stack([evidence, window.cues[:, 1:]]).astype(np.float32)
        return replace(window, cues=cues, moments=moments)


def _shown(timeline: Timeline, asked: Asked) -> list[Span]:
    shown = np.zeros(len(timeline.cuts), bool)
    for clip, first, stop in timeline.appearances:
        shown[first:stop] |= clip in asked.clips
    return _runs(shown)


def _shots_in(timeline: Timeline, span: Span) -> list[Span]:
    first, stop = span
    return [(max(a, first), min(b, stop)) for a, b in timeline.shots() if a < stop and b > first]


def _called_brief(
    window: LabelledWindow, chance: float, random: np.random.Generator
) -> LabelledWindow:
    """A verb such as "jumps" makes a short moment likelier, but does not prove it."""
    return replace(window, query=replace(window.query, is_brief=random.random() < chance))


def _with_actions(window: LabelledWindow, random: np.random.Generator) -> LabelledWindow:
    """A take whose setting fits the sentence throughout, and whose action happens once or more."""
    cues, moments = window.cues.copy(), list[Span]()
    level, gain = cues[:, 0].mean(), random.lognormal(np.log(1.6), 0.55)
    cues[:, 0] = level + random.uniform(-1, 1.5) + (cues[:, 0] - level) * random.uniform(0.3, 1)
    window = _called_brief(window, 0.65, random)
    usual = 2 if window.query.is_brief else 5  # frames
    count = min(int(random.choice([1, 1, 1, 2, 2, 3, 4])), max(1, len(cues) // (usual + 3)))
    times = np.arange(len(cues))
    for earliest, latest in itertools.pairwise(np.linspace(0, len(cues), count + 1).astype(int)):
        length = min(latest - earliest, int(random.lognormal(np.log(usual), 0.5)) + 1)
        first = int(random.integers(earliest, latest - length + 1))
        away = np.maximum(first - times, times - (first + length - 1)).clip(0)
        # The moments before and after an action look a little like it.
        near = random.uniform(0, 0.7) * (away <= random.integers(5))
        shape = np.where(away, near, random.uniform(0.8, 1.1, len(cues)))
        cues[:, 0] += gain * random.uniform(0.75, 1.15) * shape
        moments.append((first, int(first + length)))
    return replace(window, cues=cues, moments=moments)


def _at_peaks(window: LabelledWindow, random: np.random.Generator) -> LabelledWindow:
    """In a single take, a sentence that fits a few frames far better than most is about those."""
    peak, usual = float(window.evidence.max()), float(np.median(window.evidence))
    least_rise = (0.2 + 0.12 * max(usual, 2)) * (0.4 if window.query.is_brief else 1)
    if peak - usual < random.lognormal(np.log(least_rise), 0.35):
        return window
    return replace(window, moments=_runs(window.evidence > peak - 0.4 * (peak - usual)))


def _without_cutaways(
    window: LabelledWindow, timeline: Timeline, random: np.random.Generator
) -> LabelledWindow:
    """A clip's caption covers all of it, but a shot that fits far worse than another is not it."""
    shown, shots = np.zeros(len(window.cuts), bool), timeline.shots()
    worst_gap = random.lognormal(np.log(6.5), 0.3)
    for first, stop in window.moments:
        fits: Vectors = window.evidence.copy()
        for a, b in shots:
            fits[a:b] = fits[a:b].mean()
        shown[first:stop] = fits[first:stop] > fits[first:stop].max() - worst_gap
    return replace(window, moments=_runs(shown))


def _runs(flags: NDArray[np.bool_]) -> list[Span]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
