"""Build a corpus folder from a platform's own files."""

from collections.abc import Sequence
from pathlib import Path

from jaxsocial.cli.command import run_command
from jaxsocial.config import PrepareConfig
from jaxsocial.errors import InputError


def main(arguments: Sequence[str]) -> int:
    return run_command(__doc__, PrepareConfig, _prepare, arguments)


def _prepare(config: PrepareConfig) -> None:
    if not (config.source and config.input and config.output):
        raise InputError("--source, --input and --output are all needed. See --help.")
    from jaxsocial.data.yelp import convert_yelp

    output = Path(config.output).expanduser()
    summary = convert_yelp(Path(config.input).expanduser(), output, config.data_seed)
    print(f"{summary}\nUse it with --task=ratings --data={output}")
