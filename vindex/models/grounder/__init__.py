"""The trained grounder at work: EaTR's default variant, compiled, on windows of features."""

# What a moment's score is made from. The ranker is a weight for each of these, and an offset.
CLUES = ("pooled", "peak", "hubness", "belief", "length", "distinctness")
LEAST_BELIEF = 1e-4  # Under it, only a window's best proposal is kept.
MOST_OVERLAP = 0.25  # of the shorter of two moments; more makes them one
FULL_LENGTH = 8  # frames; a shorter moment is more often a fluke
