"""Sound to timed words, with Whisper. Needs the `speech` extra, and runs in child processes."""
