"""The settings of `report`."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jaxsocial.errors import InputError
from jaxsocial.settings import Settings, setting


@dataclass(frozen=True)
class UseConfig(Settings):
    """The base of the settings of each command that uses a finished workdir."""

    workdir: str | None = setting(
        None, "The folder that run wrote, or an exported model.", is_place=True
    )

    def require(self, *flags: str) -> None:
        if lacking := [flag for flag in ("workdir", *flags) if getattr(self, flag) is None]:
            raise InputError(f"--{lacking[0]} is needed. See --help.")


@dataclass(frozen=True)
class ReportConfig(UseConfig):
    workdir: str | None = setting(
        None,
        "The folder that run or embed wrote. Give several, with commas between, to compare them.",
        is_place=True,
    )
    output: str | None = setting(
        None,
        "The page to write. By default the workdir's report.html, or report-named.html.",
        is_place=True,
    )
    anonymous: bool = setting(
        True, "--noanonymous writes a separate page, with users' ids and posts' texts."
    )
    group_by: tuple[str, ...] | None = setting(
        None, "Columns of the posts to break errors down by."
    )
    data: str | None = setting(None, "For --group_by: the posts, if they have moved since the run.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.data and not self.group_by:
            raise InputError("--data needs --group_by.")

    @property
    def workdirs(self) -> list[str]:
        """The folders that --workdir lists. An existing folder's name is not split at commas."""
        written = self.workdir or ""
        return [written] if Path(written).expanduser().is_dir() else next(csv.reader([written]))


def joined_workdirs(workdirs: Iterable[Any]) -> str:
    csv.writer(row := io.StringIO(), lineterminator="").writerow(map(str, workdirs))
    return row.getvalue()
