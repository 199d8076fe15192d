"""What every command does around its job: help, logging, and one message for a user's mistake."""

import logging
import sys
from collections.abc import Callable, Sequence

from tqdm.contrib.logging import logging_redirect_tqdm

from jaxsocial.cli.flags import Config, flag_help, parse_flags
from jaxsocial.errors import InputError

_INTERRUPTED = 130


def run_command(
    summary: str, config_class: type[Config], job: Callable[[Config], str], arguments: Sequence[str]
) -> int:
    """Prints what `job` returns, and gives the exit status."""
    if {"--help", "-h", "--helpfull"} & set(arguments):
        print(f"{summary}\n\nFlags, with their defaults:\n{flag_help(config_class)}")
        return 0
    try:
        config = parse_flags(config_class, arguments)
        with logging_redirect_tqdm([_own_log()]):
            tables = job(config)
        print(tables)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return _INTERRUPTED
    return 0


def _own_log() -> logging.Logger:
    log = logging.getLogger("jaxsocial")
    log.handlers = [logging.StreamHandler(sys.stderr)]
    log.setLevel(logging.INFO)
    log.propagate = False
    return log
