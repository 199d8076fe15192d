"""The exceptions that end a job early for a reason other than a bug."""


class InputError(Exception):
    """A file or a setting is wrong. The message names it, and is shown without a traceback."""


class Damaged(InputError):
    """A file that we stored has been changed or corrupted. The caller adds how to recover."""


class Interrupted(KeyboardInterrupt):
    """A signal has stopped the job."""

    def __init__(self, signal: int) -> None:
        self.signal = signal
