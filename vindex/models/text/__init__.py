"""Pictures to timed lines of text. Needs the `text` extra, and runs in child processes."""
