"""Finds the files that may be videos, and the subtitle files beside them."""
