"""Reads a video's sound, for transcription, previews and clips."""
