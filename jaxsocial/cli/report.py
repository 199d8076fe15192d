"""Write a finished job's report, and its tables as Markdown and LaTeX."""

from collections.abc import Sequence

from jaxsocial.cli.command import run_command
from jaxsocial.config.uses import ReportConfig


def main(arguments: Sequence[str]) -> int:
    return run_command(__doc__, ReportConfig, _report, arguments)


def _report(config: ReportConfig) -> None:
    config.require()
    from jaxsocial.pipeline.reporting import write_report

    print(*write_report(config), sep="\n")
