"""Write a finished job's report, and its tables as Markdown and LaTeX."""

from collections.abc import Sequence

from jaxsocial.cli.command import Command, default_to_cpu
from jaxsocial.report.config import ReportConfig, joined_workdirs

_EXAMPLES = (
    "jaxsocial report --workdir=study --group_by=language --output=by_language.html",
    "jaxsocial report --workdir=first,second --output=both.html",
)


def main(arguments: Sequence[str]) -> int:
    workdirs = [flag.partition("=")[2] for flag in arguments if flag.startswith("--workdir=")]
    if len(workdirs) > 1:  # the last would silently replace the others
        arguments = [*arguments, f"--workdir={joined_workdirs(workdirs)}"]
    return Command(__doc__, ReportConfig, _report, _EXAMPLES)(arguments)


def _report(config: ReportConfig) -> None:
    config.require()
    from jaxsocial.report.writing import write_report

    default_to_cpu()
    print(*write_report(config), sep="\n")
