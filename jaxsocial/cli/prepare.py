"""Build a corpus folder from a platform's own files."""

from pathlib import Path

from jaxsocial.cli.command import Command
from jaxsocial.data.config import PrepareConfig
from jaxsocial.data.importers.table import IMPORTERS
from jaxsocial.errors import InputError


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


_EXAMPLE = "jaxsocial prepare --source=twitter --input=capture --labels=labels.csv --output=corpus"
main = Command(__doc__, PrepareConfig, _prepare, [_EXAMPLE])
