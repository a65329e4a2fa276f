"""The numbers of composed queries. docs/search.md says how each was chosen."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    # In logits, where 0 scores 0.5. Several subjects score the mean of their logits, but never
    # more than this above the worst of them: a second thing in a picture scores low.
    weakest_slack: float = 2.0
    # A single subject may score this much above its own logit, if its framing is clearly right.
    framed_slack: float = 1.0
    # A moment is divided where an event falls this far under the cut-off.
    moment_slack: float = 0.7
    # An unwanted thing counts as present from this logit, for the same reason.
    present_from: float = -1.5
    # In a moment where it is present somewhere, the rest is kept only if it scores this much lower.
    clearly_absent_by: float = 1.5
    # Footage is of an example's kind from this share of the example's own evidence. To be excluded
    # as unwanted it must be nearer, or one shot would rule out its whole film.
    like_from: float = 0.5
    unlike_from: float = 0.8
    # What a sequence gains, since a chance match of two steps is rarer than a chance match of one.
    # In reels of the training clips, five in six sequences with one absent step are still refused.
    sequence_relief: float = 0.4
    # What a sequence loses for each second between two of its steps.
    cost_per_gap_second: float = 0.05
    # By how much the steps of a sequence must fit their own events better than each other's.
    least_contrast: float = 0.6
    # A sequence is looked for among this many of the best events for each step.
    events_per_step: int = 20_000


PARAMETERS = Parameters()
