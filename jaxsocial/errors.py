"""The ways in which a job ends early without being at fault."""


class InputError(Exception):
    """A file or a setting is wrong. The message names it, and is shown without a traceback."""


class Damaged(InputError):
    """Something that we stored is no longer as we wrote it. Whoever holds it knows the remedy."""


class Interrupted(KeyboardInterrupt):
    """A signal has stopped the job."""

    def __init__(self, signal: int) -> None:
        self.signal = signal
