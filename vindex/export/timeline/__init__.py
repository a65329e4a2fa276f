"""Clips laid end to end and counted in frames, before any file format."""
