"""The trained grounder at work: EaTR's default variant, compiled, on windows of features."""
