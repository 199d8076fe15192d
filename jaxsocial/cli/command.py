"""What all commands share: help, logging, and one-line messages for a user's mistakes."""

import functools
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, ParamSpec

from jaxsocial.cli.flags import Config, flags_help, parse_flags
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import logging_to_stderr
from jaxsocial.store.files import for_the_owner_alone

Arguments = ParamSpec("Arguments")


def quiet_on_a_closed_pipe(command: Callable[Arguments, int]) -> Callable[Arguments, int]:
    """Makes a command exit without a traceback if its output is closed, as `head` closes it."""

    @functools.wraps(command)
    def quiet(*arguments: Arguments.args, **named: Arguments.kwargs) -> int:
        try:
            status = command(*arguments, **named)
            sys.stdout.flush()
        except BrokenPipeError:
            for stream in (sys.stdout, sys.stderr):  # or Python would fail to flush them at exit
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            return 128 + signal.SIGPIPE
        return status

    return quiet


@dataclass(frozen=True)
class Command(Generic[Config]):
    """A command parses its arguments into a `config_class`, and calls `job` with that."""

    summary: str
    config_class: type[Config]
    job: Callable[[Config], None]
    examples: Sequence[str]
    first_flags: Sequence[str] = ()  # --help lists these before the others

    @quiet_on_a_closed_pipe
    def __call__(self, arguments: Sequence[str]) -> int:
        """Returns the exit status. After a signal that is 128 plus its number, as in a shell."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # not every locale has ± and λ
        if {"--help", "-h", "--helpfull"} & set(arguments):
            examples = "\n  ".join(["Examples:", *self.examples])
            flags = flags_help(self.config_class, self.first_flags)
            print(self.summary, examples, flags, sep="\n\n")
            return 0
        try:
            config = parse_flags(self.config_class, arguments)
            with logging_to_stderr(), for_the_owner_alone():
                self.job(config)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            return 1
        except KeyboardInterrupt as interrupt:
            print("Stopped. The same command carries on from what was saved.", file=sys.stderr)
            return 128 + getattr(interrupt, "signal", signal.SIGINT)
        return 0


def default_to_cpu() -> None:
    """Keeps JAX from claiming a TPU, or most of a GPU's memory, that a training job may need."""
    import jax

    if not jax.config.values["jax_platforms"]:
        jax.config.update("jax_platforms", "cpu")
