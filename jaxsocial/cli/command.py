"""What every command does around its job: help, logging, and one message for a user's mistake."""

import functools
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import ParamSpec

from jaxsocial.cli.flags import Config, parse_flags
from jaxsocial.cli.help import Usage, help_text
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import logging_to_stderr
from jaxsocial.store.files import for_the_owner_alone

Arguments = ParamSpec("Arguments")


def quiet_on_a_closed_pipe(command: Callable[Arguments, int]) -> Callable[Arguments, int]:
    """As when the output goes into `head`."""

    @functools.wraps(command)
    def quiet(*arguments: Arguments.args, **named: Arguments.kwargs) -> int:
        try:
            status = command(*arguments, **named)
            sys.stdout.flush()
        except BrokenPipeError:
            for stream in (sys.stdout, sys.stderr):  # or Python would fail to flush them at its end
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            return 128 + signal.SIGPIPE
        return status

    return quiet


@quiet_on_a_closed_pipe
def run_command(
    usage: Usage,
    config_class: type[Config],
    job: Callable[[Config], None],
    arguments: Sequence[str],
) -> int:
    """Gives the exit status: after a signal, 128 plus its number, as a shell does."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every locale has ± and λ
    if {"--help", "-h", "--helpfull"} & set(arguments):
        print(help_text(usage, config_class))
        return 0
    try:
        config = parse_flags(config_class, arguments)
        with logging_to_stderr(), for_the_owner_alone():
            job(config)
    except BrokenPipeError:
        raise
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print("Stopped. The same command carries on from what was saved.", file=sys.stderr)
        return 128 + getattr(interrupt, "signal", signal.SIGINT)
    return 0


def leave_accelerators_alone() -> None:
    """A training job may hold them. JAX would claim a whole TPU, or most of a GPU's memory."""
    import jax

    if not jax.config.values["jax_platforms"]:
        jax.config.update("jax_platforms", "cpu")
