"""Write a finished job's report, and its tables as Markdown and LaTeX."""

from collections.abc import Sequence

from jaxsocial.cli.command import leave_accelerators_alone, run_command
from jaxsocial.cli.help import Usage
from jaxsocial.report.config import ReportConfig, joined_workdirs

_USAGE = Usage(
    __doc__,
    examples=[
        "jaxsocial report --workdir=study --group_by=language --output=by_language.html",
        "jaxsocial report --workdir=first,second --output=both.html",
    ],
)


def main(arguments: Sequence[str]) -> int:
    workdirs = [one for one in arguments if one.startswith("--workdir=")]
    if len(workdirs) > 1:  # the last would silently replace the others
        joined = joined_workdirs(one.partition("=")[2] for one in workdirs)
        arguments = [*arguments, f"--workdir={joined}"]
    return run_command(_USAGE, ReportConfig, _report, arguments)


def _report(config: ReportConfig) -> None:
    config.require()
    from jaxsocial.report.writing import write_report

    leave_accelerators_alone()
    print(*write_report(config), sep="\n")
