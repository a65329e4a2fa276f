"""The numbers of composed queries. docs/search.md says how each was chosen."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    # In logits, where 0 scores 0.5. Several subjects score the mean of their logits, but never
    # more than this above the worst of them: a second thing in a picture scores low.
    weakest_slack: float = 2.0
    # An unwanted thing counts as present from this logit, for the same reason.
    present_from: float = -1.7
    # What a sequence loses for each second between two of its steps.
    cost_per_gap_second: float = 0.1
    # A sequence is looked for among this many of the best events for each step.
    events_per_step: int = 20_000


PARAMETERS = Parameters()
