"""The numbers that a search uses and that were not fitted. Fitted ones are in the reference."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # A filter that allows no more events is searched exactly, since it could starve FAISS.
    exact_events: int = 20_000
    # Under a wider filter, the scan is broadened until this many of its best events are allowed.
    least_allowed: int = 40
    # Up to this many passages, times the root of the number of events, the places where words
    # occur are cheaper to list than to wait for among the best events.
    rare_words_per_root: float = 4
    # The probability that an event is itself the moment, which counts where the decoder sees none.
    event_prior: float = 0.03
    # A span this unlikely that runs on from a better moment, with no cut between, is more of it.
    least_separate: float = 0.3
    # How many deviations worse than its best event a long scene may fit in places.
    scene_slack: float = 0.6
    # The likeliest spans hold nearly all of the probability, so only those are compared.
    spans_compared: int = 96
    # Shown in place of hits, when there is no match.
    guesses: int = 3
