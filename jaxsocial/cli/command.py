"""What every command does around its job: help, logging, and one message for a user's mistake."""

import io
import logging
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from tqdm.contrib.logging import logging_redirect_tqdm

from jaxsocial.cli.flags import Config, flag_help, parse_flags
from jaxsocial.errors import InputError


def run_command(
    summary: str,
    config_class: type[Config],
    job: Callable[[Config], None],
    arguments: Sequence[str],
) -> int:
    """Gives the exit status: after a signal, 128 plus its number, as a shell does."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every locale has ± and λ
    if {"--help", "-h", "--helpfull"} & set(arguments):
        print(f"{summary}\n\nFlags, with their defaults:\n{flag_help(config_class)}")
        return 0
    try:
        config = parse_flags(config_class, arguments)
        with logging_to_stderr():
            job(config)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print("Stopped. The same command carries on from what was saved.", file=sys.stderr)
        return 128 + getattr(interrupt, "signal", signal.SIGINT)
    return 0


@contextmanager
def logging_to_stderr(level: int = logging.INFO) -> Iterator[None]:
    log = logging.getLogger("jaxsocial")
    before = log.handlers, log.level, log.propagate
    log.handlers, log.propagate = [logging.StreamHandler(sys.stderr)], False
    log.setLevel(level)
    try:
        with logging_redirect_tqdm([log]):
            yield
    finally:
        log.handlers, level, log.propagate = before
        log.setLevel(level)
