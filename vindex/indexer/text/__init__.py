"""Indexes words: subtitle files, transcribed speech and text in the picture."""
