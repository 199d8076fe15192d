"""Reads Reddit's dumps of comments and submissions, as Pushshift and Arctic Shift write them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from functools import partial
from pathlib import Path
from typing import Any

from jaxsocial.data.compression import format_of
from jaxsocial.data.config import PrepareConfig
from jaxsocial.data.importers.activity import Activity, Link, activities_in, parse_each, unix_time
from jaxsocial.data.importers.platform import Platform, convert
from jaxsocial.data.tables.table import JSON_LINES

_GONE = "[deleted]", "[removed]"
_DUMP = re.compile(r"R[CS]_.*|.*_(comments|submissions)|.*\.zst")
_ELSEWHERE, _NO_TEXT = "records of other subreddits", "deleted texts, whose links count"


def convert_reddit(path: Path, output: Path, config: PrepareConfig) -> list[str]:
    wanted = {name.strip("/").removeprefix("r/") for name in config.platform.subreddits or ()}

    def read(files: Sequence[Path], skipped: Counter[str]) -> Iterator[Activity]:
        def may_be_wanted(line: str) -> bool:
            """Searches the raw line for a subreddit's name, which is far quicker than parsing."""
            is_named = not wanted or any(map(line.lower().__contains__, wanted))
            skipped[_ELSEWHERE] += not is_named
            return is_named

        return activities_in(partial(_activities, wanted), files, skipped, may_be_wanted)

    def is_source(file: Path) -> bool:
        return format_of(file) in JSON_LINES or bool(_DUMP.fullmatch(file.name))

    advice = "Name a dump such as RC_2024-01.zst, and check any --subreddits."
    return convert(Platform("texts", read, advice, is_source), path, output, config.platform)


def _activities(wanted: Set[str], record: Any, skipped: Counter[str]) -> Iterator[Activity]:
    if isinstance(record, list):
        yield from parse_each(record, partial(_activities, wanted), skipped)
        return
    subreddit, is_comment = record.get("subreddit") or "", "body" in record
    if wanted and subreddit.lower() not in wanted:
        skipped[_ELSEWHERE] += 1
        return
    parts = [record["body"]] if is_comment else [record["title"], record.get("selftext") or ""]
    kept = [part for part in parts if part.strip() not in (*_GONE, "")]
    time = unix_time(float(record["created_utc"])) if record.get("created_utc") else None
    # Comments and submissions are numbered separately, and a parent id's prefix says which it is.
    bare_id, parent = record["id"].rpartition("_")[2], record.get("parent_id")
    skipped[_NO_TEXT] += not kept
    yield Activity(
        f"{'t1' if is_comment else 't3'}_{bare_id}",
        None if record.get("author") in _GONE else record.get("author") or None,
        "\n\n".join(kept) or None,
        time,
        [Link("reply", post=parent)] if parent else [],
        alias=bare_id,
        topic=subreddit,
    )
