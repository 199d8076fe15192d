"""Build a corpus folder from a platform's own files."""

from collections.abc import Sequence
from pathlib import Path

from jaxsocial.cli.command import run_command
from jaxsocial.cli.help import Usage
from jaxsocial.data.config import PrepareConfig
from jaxsocial.data.importers.table import IMPORTERS
from jaxsocial.errors import InputError

_USAGE = Usage(
    __doc__,
    examples=[
        "jaxsocial prepare --source=twitter --input=capture --labels=labels.csv --output=corpus"
    ],
)


def main(arguments: Sequence[str]) -> int:
    return run_command(_USAGE, PrepareConfig, _prepare, arguments)


def _prepare(config: PrepareConfig) -> None:
    if not (config.source and config.input and config.output):
        raise InputError("--source, --input and --output are all needed. See --help.")
    from jaxsocial.report.text import printable

    importer = IMPORTERS[config.source]
    source, output = Path(config.input).expanduser(), Path(config.output).expanduser()
    if not source.exists():
        raise InputError(f"--input={source}: no such file or folder.")
    print(*map(printable, importer.convert(source, output, config)), sep="\n")
    print(f"Use it with --task={importer.task} --data={output}")
