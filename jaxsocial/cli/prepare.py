"""Build a corpus folder from a platform's own files."""

from collections.abc import Sequence
from pathlib import Path

from jaxsocial.cli.command import run_command
from jaxsocial.config.corpora import PrepareConfig
from jaxsocial.errors import InputError


def main(arguments: Sequence[str]) -> int:
    return run_command(__doc__, PrepareConfig, _prepare, arguments)


def _prepare(config: PrepareConfig) -> None:
    if not (config.source and config.input and config.output):
        raise InputError("--source, --input and --output are all needed. See --help.")
    from jaxsocial.data.importers import semeval, twitter, yelp
    from jaxsocial.report.text import printable

    convert, task = {
        "twitter": (twitter.convert_twitter, "TASK"),
        "founta": (twitter.convert_founta, "hate"),
        "yelp": (yelp.convert_yelp, "ratings"),
        "semeval2016": (semeval.convert_semeval2016, "stance"),
        "semeval2017": (semeval.convert_semeval2017, "sentiment"),
    }[config.source]
    source, output = Path(config.input).expanduser(), Path(config.output).expanduser()
    if not source.exists():
        raise InputError(f"--input={source}: no such file or folder.")
    print(*map(printable, convert(source, output, config)), sep="\n")
    print(f"Use it with --task={task} --data={output}")
