"""The installed `jaxsocial` command, which hands its arguments to one of the subcommands."""

import sys
from collections.abc import Sequence

import jaxsocial
from jaxsocial.cli import (
    cache,
    embed,
    export,
    measure,
    predict,
    prepare,
    report,
    reproduce,
    run,
    sample,
)
from jaxsocial.cli.command import quiet_on_a_closed_pipe

_COMMANDS = {
    module.__name__.rpartition(".")[2]: module
    for module in (run, embed, predict, sample, measure, prepare, report, export, reproduce, cache)
}


@quiet_on_a_closed_pipe
def main(arguments: Sequence[str] | None = None) -> int:
    command, *flags = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if command in _COMMANDS:
        return _COMMANDS[command].main(flags)
    if command == "--version":
        print(f"jaxsocial {jaxsocial.__version__}")
    elif command in ("--help", "-h", "help"):
        print("Usage: jaxsocial COMMAND [--flag=value ...]. Each command has its own --help.\n")
        print(*(f"  {name:11}{module.__doc__}" for name, module in _COMMANDS.items()), sep="\n")
    else:
        print(f"error: {command!r} is not one of {', '.join(_COMMANDS)}.", file=sys.stderr)
        return 1
    return 0
