"""Estimate each class's share of some posts, with intervals, from a labelled sample."""

from pathlib import Path

from jaxsocial.cli.command import Command
from jaxsocial.runtime.progress import Notes
from jaxsocial.study.measure.config import MeasureConfig


def _measure(config: MeasureConfig) -> None:
    config.require("data", "workdir")
    from jaxsocial.report.text import as_text, printable
    from jaxsocial.study.measure.measuring import measure_shares

    measurement = measure_shares(config, {}, Notes())
    findings = "\n".join(map(printable, measurement.findings))
    report = Path(config.workdir or "") / "report.html"
    print(as_text(measurement.tables), findings, f"Report: {report}", sep="\n\n")


main = Command(
    __doc__,
    MeasureConfig,
    _measure,
    examples=[
        "jaxsocial measure --data=posts.csv --edges=follows.csv --labelled=sheets --workdir=shares",
        "jaxsocial measure --data=corpus --labelled=sheet.xlsx --group_by=month --workdir=shares",
    ],
    first_flags=["data", "edges", "labelled", "workdir", "task", "group_by", "unit", "baseline"],
)
