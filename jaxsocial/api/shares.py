"""Drawing a sample to label, and measuring shares from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxsocial.api.common import Place, Setting, running, source_of, workdir_of
from jaxsocial.api.jobs import Study
from jaxsocial.runtime.progress import Notes
from jaxsocial.study.measure.config import MeasureConfig, SampleConfig

if TYPE_CHECKING:
    from jaxsocial.data.tables.table import Source


@dataclass(frozen=True)
class Measured:
    """The outcome of `measure`. Its `rows` are those of shares.csv."""

    workdir: Path
    findings: str
    rows: list[dict[str, Any]] = field(repr=False)
    notes: list[str] = field(repr=False)


def sample(
    data: Place | Any,
    *,
    size: int | None = None,
    output: Place | None = None,
    edges: Place | Any = None,
    labelled: Place | Any = None,
    workdir: Study | Place | None = None,
    quiet: bool = False,
    **settings: Setting,
) -> list[dict[str, Any]]:
    """Draws a sheet to label, as `jaxsocial sample` does, and returns its rows."""
    from jaxsocial.study.measure.sampling import draw_sheet

    files, frames = _files_and_frames({"data": data, "edges": edges, "labelled": labelled})
    named = {"size": size, "output": output, "workdir": workdir and workdir_of(workdir)}
    config = SampleConfig.of({**settings, **files, **named})
    with running(quiet):
        return draw_sheet(config, frames)


def measure(
    data: Place | Any,
    *,
    workdir: Place,
    edges: Place | Any = None,
    labelled: Place | Any = None,
    baseline: Place | Any = None,
    quiet: bool = False,
    **settings: Setting,
) -> Measured:
    """Estimates class shares from filled sheets, as `jaxsocial measure` does."""
    from jaxsocial.report.share_tables import COLUMNS, rows_of
    from jaxsocial.study.measure.measuring import measure_shares

    tables = {"data": data, "edges": edges, "labelled": labelled, "baseline": baseline}
    files, frames = _files_and_frames(tables)
    config, notes = MeasureConfig.of({**settings, **files, "workdir": workdir}), Notes()
    with running(quiet):
        found = measure_shares(config, frames, notes)
    rows = [dict(zip(COLUMNS, row, strict=True)) for row in rows_of(found.estimates, found.classes)]
    return Measured(
        Path(workdir).expanduser().resolve(), " ".join(found.findings), rows, notes.lines
    )


def _files_and_frames(tables: Mapping[str, Any]) -> tuple[dict[str, Place], dict[str, "Source"]]:
    files = {flag: table for flag, table in tables.items() if isinstance(table, str | PathLike)}
    roles = {"posts" if flag == "data" else flag: tables[flag] for flag in tables.keys() - files}
    return files, {role: source_of(role, one) for role, one in roles.items() if one is not None}
