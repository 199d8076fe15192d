"""Reads the archive that X gives an account of its own posts, and of whom it follows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from jaxsocial.data.importers.activity import (
    MALFORMED,
    Activity,
    Event,
    Link,
    activities_in,
    parse_each,
)
from jaxsocial.data.importers.tweets import earlier_versions, parse_v1
from jaxsocial.data.tables.json_files import json_documents
from jaxsocial.errors import InputError

_FILE = re.compile(r"(tweets?|following|follower)(-part\d+)?\.js")


def is_archive_file(file: Path) -> bool:
    return bool(_FILE.fullmatch(file.name))


def read_archive(files: Sequence[Path], skipped: Counter[str]) -> Iterator[Event]:
    """Yields the activities in the files, which may belong to the archives of several accounts."""
    for file in files:
        parse = partial(_activities, _owner(file.with_name("account.js")))
        yield from activities_in(partial(_parse_entries, parse), [file], skipped)


def _owner(path: Path) -> str:
    """Reads the account's id from account.js, since the tweets do not name their author."""
    try:
        return next(json_documents(path))[0]["account"]["accountId"]
    except (*MALFORMED, StopIteration, InputError) as error:
        raise InputError(
            f"{path} is missing or damaged, and it names the archive's owner."
        ) from error


def _parse_entries(parse: Any, entries: Any, skipped: Counter[str]) -> Iterator[Event]:
    return parse_each(list(entries), parse, skipped)


def _activities(owner: str, entry: Any, _: Counter[str]) -> Iterator[Event]:
    if "following" in entry or "follower" in entry:
        other = (entry.get("following") or entry["follower"])["accountId"]
        source, target = (owner, other) if "following" in entry else (other, owner)
        yield Activity(f"{source} follows {target}", source, None, links=[Link("follow", target)])
        return
    tweet = parse_v1({**entry.get("tweet", entry), "user": {"id_str": owner}})
    # A deleted user's id is -1, and a retweet shows only in its text.
    links = [link._replace(user=None) if link.user == "-1" else link for link in tweet.links]
    if (tweet.text or "").startswith("RT @"):
        links = [link._replace(kind="retweet") for link in links[:1]]
    yield tweet._replace(links=links)
    yield from earlier_versions(
        (entry.get("tweet", entry).get("edit_info") or {}).get("initial") or {}
    )
