"""The one exception that stands for a user's mistake."""


class InputError(Exception):
    """A file or a setting is wrong. The message names it, and is shown without a traceback."""
