"""Reads a column of a finished study's posts again, for --group_by."""

import re
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxsocial.data.config import TablesConfig
from jaxsocial.data.edges import EdgeReader
from jaxsocial.data.ends import KnownUsers
from jaxsocial.data.folder import find_tables
from jaxsocial.data.groups import BLANK
from jaxsocial.data.posts import id_of
from jaxsocial.data.tables.cells import structured
from jaxsocial.data.tables.frames import Frame
from jaxsocial.data.tables.headers import Columns, plain
from jaxsocial.data.tables.table import Source, Table
from jaxsocial.data.text_format import TextFormat
from jaxsocial.data.texts import Texts
from jaxsocial.data.user_ids import handle_key
from jaxsocial.errors import InputError
from jaxsocial.report.config import ReportConfig
from jaxsocial.report.pseudonyms import Pseudonyms
from jaxsocial.runtime.progress import Notes
from jaxsocial.store.results import is_from_0_2

_PERSONAL_COLUMN = re.compile(
    r".*(user|author|handle|account|screen|repl(y|ied).?to|mention|mail|follow|friend|contact"
    r"|retweet|repost|quot|sender|recipient)(e|ed|er|ee|ing)?s?.?(name|id|of|from|by)?s?|name"
)
_NUMBER_OR_DATE, _WORD = (
    re.compile(r"(?i)-?\d{1,4}([-./:t ]\d{1,4})*"),
    re.compile(r"""[^\s,;|'"()]+"""),
)
_LIKE_A_USER = re.compile(r"@\w|\bu/\w|://|did:|\d{5}|^[\[{]")
_LEAST_AUTHORS = 2


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def column_values(
    results: Mapping[str, Any],
    config: ReportConfig,
    frame: Any,
    column: str,
    checksums: Mapping[str, int | None],
    pseudonyms: Pseudonyms | None,
) -> dict[str, str]:
    """Returns the column's value by post id, for the posts whose texts' `checksums` are given."""
    run = results["config"]
    own = {name: plain(run.get(f"{name}_column") or name) for name in ("id", "author", "text")}
    if pseudonyms is not None and plain(column) in (own["id"], own["text"]):
        raise InputError(f"--group_by={column} would name or quote posts. Give --noanonymous.")
    source = Frame("the posts", frame) if frame is not None else _posts_file(results, config)
    columns = Columns(
        {name: (spelled,) for name, spelled in (own | {"value": plain(column)}).items()}, ["text"]
    )
    text = TextFormat.of(run.get("encoding", "utf-8"), "posts", run.get("backslash_escapes"))
    table = Table(source, columns, text)
    texts = Texts(bool(run.get("html")), results["data"].get("rules", 1))
    values: dict[str, str] = {}
    authors: set[str] = set()
    authors_by_value: dict[str | None, set[str]] = {}
    has_column = False
    for record in table:
        has_column |= "value" in record.fields
        post = id_of(record, table.rows, not is_from_0_2(results))
        cell = structured(record.fields.get("value"))
        value = record.holding("value", str(cell) if isinstance(cell, list | dict) else cell).text(
            "value"
        )
        authors.add(handle_key(record.text("author") or ""))
        if len(some := authors_by_value.setdefault(value, set())) < _LEAST_AUTHORS:
            some.add(handle_key(record.text("author") or f" {post}"))
        if post in checksums:
            if checksums[post] not in (None, checksum(texts.of(record))):
                raise record.error(
                    f"this is not the study's post {post}. Were the rows sorted since?"
                )
            values.setdefault(post, value or BLANK)
    if not has_column:
        raise InputError(
            f"--group_by={column}: {source} has no such column. Beside its text and id it has: "
            f"{', '.join(table.unused_columns[:20])}."
        )
    if lacking := checksums.keys() - values.keys():
        raise InputError(
            f"{source} lacks {len(lacking):,} of the test posts, such as {min(lacking)}."
        )
    if pseudonyms is None:
        return values
    # A value that one author has, such as a name or a profile's text, points to them.
    hidden = {value for value, some in authors_by_value.items() if len(some) < _LEAST_AUTHORS}
    if _may_name_users(column, [*filter(None, authors_by_value)], authors, results, config):
        hidden = set(authors_by_value)
    return {post: pseudonyms[value] if value in hidden else value for post, value in values.items()}


def _may_name_users(
    column: str,
    values: Sequence[str],
    authors: set[str],
    results: Mapping[str, Any],
    config: ReportConfig,
) -> bool:
    """Says whether a column's name, or any word in its values, may be that of a user."""
    linking = {name.partition(":")[0] for name in results["config"].get("edge_columns") or ()}
    values = [value for value in values if value.lower() not in ("true", "false")]
    if values and (plain(column) in linking or _PERSONAL_COLUMN.fullmatch(plain(column))):
        return True
    # A short number may well be both a user's id and a rating.
    values = [value for value in values if not _NUMBER_OR_DATE.fullmatch(value)]
    if any(map(_LIKE_A_USER.search, values)):
        return True
    words = {handle_key(word) for value in values for word in (value, *_WORD.findall(value))}
    if not words or not words.isdisjoint(authors):
        return bool(words)
    users = _users_in_edges(results, config)
    return users is None or not words.isdisjoint(map(handle_key, users))


def _users_in_edges(results: Mapping[str, Any], config: ReportConfig) -> Sequence[str] | None:
    """Reads the study's edge list again. Returns None if it had one that cannot be found."""
    run, notes = results["config"], Notes(quiet=True)
    if results["data"]["graph"]["nodes"] <= results["data"]["authors"]:
        return []
    try:
        place = Path(run.get("edges") or config.data or run.get("data") or "").expanduser()
        source = place if run.get("edges") else find_tables(place, {}, notes)["edges"]
        reading = TablesConfig().replacing(run)
        return EdgeReader(KnownUsers([]), lambda _: {}, reading, notes).read(source, (), "").users
    except (InputError, OSError, KeyError):
        return None


def _posts_file(results: Mapping[str, Any], config: ReportConfig) -> Source:
    named = config.data or results["data"].get("posts_file")
    if not named or not (path := Path(named).expanduser()).exists():
        raise InputError(
            "--group_by reads the study's posts again. Say where they are with --data."
        )
    return find_tables(path, {}, Notes(quiet=True))["posts"]
