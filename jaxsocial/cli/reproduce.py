"""Test a paper's claims on a folder of corpora, and write the tables and a figure."""

from jaxsocial.cli.command import Command
from jaxsocial.runtime.allocator import importing
from jaxsocial.runtime.config import RuntimeConfig
from jaxsocial.study.reproduce.config import ReproduceConfig


def _reproduce(config: ReproduceConfig) -> None:
    # Imported late, so that --help and a wrong flag answer at once.
    with importing():
        from jaxsocial.cli.job import job_runtime
        from jaxsocial.report.text import as_text
        from jaxsocial.study.reproduce.writing import reproduce

    with job_runtime(RuntimeConfig()):
        tables, folder = reproduce(config)
    print(f"{as_text(tables)}\n\nTables, figure and studies: {folder}")


main = Command(
    __doc__,
    ReproduceConfig,
    _reproduce,
    examples=["jaxsocial reproduce --paper=a --corpora=corpora --word_vectors=glove-twitter-200"],
)
