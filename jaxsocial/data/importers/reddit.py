"""Reads Reddit's dumps of comments and submissions, as Pushshift and Arctic Shift write them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.data.compression import format_of
from jaxsocial.data.config import PrepareConfig
from jaxsocial.data.importers.activity import (
    Activity,
    Event,
    Json,
    Link,
    activities_in,
    parse_each,
    unix_time,
)
from jaxsocial.data.importers.platform import Platform, convert
from jaxsocial.data.tables.json_files import json_value
from jaxsocial.data.tables.table import JSON_LINES
from jaxsocial.data.texts import says_deleted

_FINAL = "~"  # sorts after every time, so that no other record brings a withdrawn text back
_DUMP = re.compile(r"R[CS]_.*|.*_(comments|submissions)|.*\.zst")
_ELSEWHERE, _NO_TEXT = "records of other subreddits", "deleted or outdated texts, whose links count"


def convert_reddit(path: Path, output: Path, config: PrepareConfig) -> list[str]:
    wanted = {name.strip("/").removeprefix("r/") for name in config.platform.subreddits or ()}

    def read(files: Sequence[Path], skipped: Counter[str]) -> Iterator[Event]:
        def may_be_wanted(line: str) -> bool:
            """Searches the raw line for a subreddit's name, which is far quicker than parsing."""
            is_named = not wanted or any(map(line.lower().__contains__, wanted))
            skipped[_ELSEWHERE] += not is_named
            return is_named

        def values_of(lines: Iterator[str]) -> Iterator[Any]:
            return map(json_value, filter(may_be_wanted, lines))

        return activities_in(partial(_activities, wanted), files, skipped, values_of)

    def is_source(file: Path) -> bool:
        return format_of(file) in JSON_LINES or bool(_DUMP.fullmatch(file.name))

    advice = "Name a dump such as RC_2024-01.zst, and check any --subreddits."
    return convert(Platform("texts", read, advice, is_source), path, output, config.platform)


def _activities(wanted: Set[str], record: Any, skipped: Counter[str]) -> Iterator[Event]:
    if isinstance(record, list):
        yield from parse_each(record, partial(_activities, wanted), skipped)
        return
    subreddit, is_comment = record.get("subreddit") or "", "body" in record
    if wanted and subreddit.lower() not in wanted:
        skipped[_ELSEWHERE] += 1
        return
    meta = record.get("_meta") or {}
    title = [] if is_comment else [meta.get("edited_title") or record["title"]]
    parts = [*title, record["body"] if is_comment else record.get("selftext") or ""]
    is_removed = record.get("removed_by_category") and not meta.get("was_initially_deleted")
    # Arctic Shift keeps the text that it saw first, and notes what became of it.
    is_withdrawn = meta.get("was_deleted_later") or meta.get("is_edited") or is_removed
    is_withdrawn = is_withdrawn or any(says_deleted(part.strip()) for part in parts)
    edited = record.get("edited")
    revised = unix_time(float(edited)) if isinstance(edited, str) else None
    bare_id, author = record["id"].rpartition("_")[2], record.get("author") or None
    skipped[_NO_TEXT] += bool(is_withdrawn)
    yield Activity(
        f"{'t1' if is_comment else 't3'}_{bare_id}",
        None if says_deleted(author or "") else author,
        None if is_withdrawn else "\n\n".join(filter(str.strip, parts)) or None,
        unix_time(float(record["created_utc"])) if record.get("created_utc") else None,
        [Link("reply", post=parent)] if (parent := _parent_of(record)) else [],
        alias=bare_id,
        topic=subreddit,
        revised=_FINAL if is_withdrawn else revised,
    )


def _parent_of(record: Json) -> str | None:
    """Returns the parent's id, whose prefix says whether it is a comment or a submission.

    Some of Pushshift's records have a comment's id in base 10, and none for a submission.
    """
    parent = record.get("parent_id") or record.get("link_id")
    return f"t1_{np.base_repr(int(parent), 36).lower()}" if parent and parent.isdigit() else parent
