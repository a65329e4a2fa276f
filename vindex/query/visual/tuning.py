"""The parameters of the shortlist and of grounding. Scores are set by the reference."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # A filter that allows up to this many events is searched exactly, since FAISS's best events
    # might include none of them.
    exact_events: int = 20_000
    # Under a wider filter, the scan is broadened until this many of its best events are allowed.
    least_allowed: int = 40
    # With `said` or `shown`: if the words occur up to this many times the square root of the
    # number of events, the events at those places are scored directly, without FAISS.
    rare_words_per_root: float = 4
    # The probability that an event is itself the moment, which counts where the decoder sees none.
    event_prior: float = 0.03
    # A span that adjoins a better moment with no cut between is a hit only if it is this likely.
    least_separate: float = 0.3
    # A scene longer than a window goes on while events fit within this many deviations of its best.
    scene_slack: float = 0.7
    # The likeliest spans hold nearly all of the probability, so only those are compared.
    spans_compared: int = 96
    # Shown in place of hits, when there is no match.
    guesses: int = 3
