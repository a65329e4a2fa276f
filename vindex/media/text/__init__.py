"""Subtitles, closed captions, and lines of text found in the picture."""
