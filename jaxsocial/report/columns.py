"""Reads a further column of a finished study's posts."""

import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxsocial.data.folder import find_tables
from jaxsocial.data.tables.frames import Frame
from jaxsocial.data.tables.headers import Columns, plain
from jaxsocial.data.tables.table import Source, Table
from jaxsocial.errors import InputError
from jaxsocial.report.config import ReportConfig
from jaxsocial.report.pseudonyms import Pseudonyms
from jaxsocial.runtime.progress import Notes


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def column_values(
    results: Mapping[str, Any],
    config: ReportConfig,
    frame: Any,
    column: str,
    ids: Mapping[str, int | None],
    pseudonyms: Pseudonyms | None,
) -> dict[str, str]:
    """Each of the posts' values, by its id. `ids` has the checksums of their texts."""
    run = results["config"]
    own = {name: plain(run.get(f"{name}_column") or name) for name in ("id", "author", "text")}
    if pseudonyms is not None and plain(column) in (own["id"], own["text"]):
        raise InputError(f"--group_by={column} would undo --anonymous.")
    source = Frame("the posts", frame) if frame is not None else _posts_file(results, config)
    columns = Columns(
        {"text": (own["text"],), "id": (own["id"],), "value": (plain(column),)}, ["text"]
    )
    table, wanted = Table(source, columns, run.get("encoding", "utf-8")), set(ids)
    values: dict[str, str] = {}
    is_there = False
    for record in table:
        is_there |= "value" in record.fields
        if (post := record.identifier("id") or f"line-{table.rows}") in wanted:
            if ids[post] not in (None, checksum(record.text("text") or "")):
                raise record.error(
                    f"this is not the study's post {post}. Were the rows sorted since?"
                )
            value = record.text("value")
            if value and pseudonyms is not None and plain(column) == own["author"]:
                value = pseudonyms[record.filled("value")]
            values.setdefault(post, value or "(blank)")
    if not is_there:
        raise InputError(
            f"--group_by={column}: {source} has no such column. Beside its text and id it has: "
            f"{', '.join(table.unused_columns)}."
        )
    if lacking := wanted - values.keys():
        raise InputError(
            f"{source} lacks {len(lacking):,} of the test posts, such as {min(lacking)}."
        )
    return values


def _posts_file(results: Mapping[str, Any], config: ReportConfig) -> Source:
    path = Path(config.data or results["data"].get("posts_file") or "").expanduser()
    if not (config.data or results["data"].get("posts_file")) or not path.exists():
        raise InputError(
            "--group_by reads the study's posts again. Say where they are with --data."
        )
    return find_tables(path, {}, Notes(quiet=True))["posts"]
