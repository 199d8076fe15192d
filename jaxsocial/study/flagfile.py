"""study.flags: the flags that repeat a workdir's study, or carry it on, from any folder."""

import csv
import io
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from jaxsocial.runtime.config import RuntimeConfig
from jaxsocial.store.outputs import write_text
from jaxsocial.store.results import FILE_FLAGS
from jaxsocial.store.workdir import Workdir
from jaxsocial.study.config import JobConfig

FLAGFILE = "study.flags"
_HEADER = "# Repeats this study: jaxsocial"


def write_flagfile(
    workdir: Workdir, config: JobConfig, models: Collection[str], in_memory: Collection[str]
) -> None:
    """Writes every setting, defaults too, so that a later release's defaults change nothing.

    `in_memory` names the tables that Python handed over. A file of the user's own is left alone.
    """
    unread = config.model_flags - config.flags_read_by(models) - config.changes().keys()
    left_out = unread | RuntimeConfig.flags()
    values = {
        flag: value for flag, value in config.items() if value is not None and flag not in left_out
    }
    lines = [f"{_HEADER} {config.command} --flagfile={FLAGFILE}"]
    for flag, value in (values | {"workdir": str(workdir.path)}).items():
        if {"data": "posts"}.get(flag, flag) in in_memory:
            lines.append("# This was a table in memory. Save it, and name the file here.")
        lines.append(_line(flag, value))

    def write(path: Path) -> None:
        there = workdir.path / FLAGFILE
        if not there.exists() or there.read_bytes().startswith(_HEADER.encode()):
            write_text(path, "\n".join([*lines, ""]))

    workdir.write(FLAGFILE, write)


def _line(flag: str, value: Any) -> str:
    if isinstance(value, bool):
        return f"--{'no' * (not value)}{flag}"
    if isinstance(value, list):
        csv.writer(row := io.StringIO(), lineterminator="").writerow(value)
        value = row.getvalue()
    elif flag in FILE_FLAGS and (file := Path(value).expanduser()).exists():
        value = file.absolute()
    line = f"--{flag}={value}"
    if line.splitlines() != [line.strip()]:  # its rest would be read as further flags
        return f"# A flagfile cannot hold this, so give it in the command: {json.dumps(line)}"
    return line
