"""The trained grounder at work: EaTR's default variant, compiled, on windows of frames."""

WINDOW_FRAMES = 48  # what it is trained on
