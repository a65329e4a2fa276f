"""A task for a decoding process that crashes it. A signal from outside could hit its next task."""

import signal


def on(name, task, path, *args):
    """Runs `task`. For the file called `name`, the process dies before the task's first result."""
    for message in task(path, *args):
        if message is not None and path.endswith(name):
            signal.raise_signal(signal.SIGSEGV)
        yield message
