"""Posts, likes and follows, in one form for all platforms."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from jaxsocial.data.compression import TruncatedFile
from jaxsocial.data.tables.json_files import json_documents, json_lines, json_value
from jaxsocial.data.tables.records import whole_characters

BROKEN, CUT_SHORT = "broken lines", "ends of files that are cut short"
MALFORMED = (
    *(KeyError, TypeError, AttributeError, ValueError, IndexError),
    *(ArithmeticError, OSError, RecursionError),
)

Json = Mapping[str, Any]


class Link(NamedTuple):
    kind: str
    user: str | None = None
    post: str | None = None  # if `user` is not given, the link goes to this post's author


class Activity(NamedTuple):
    """A post or, if it has no text, only its links: a like, a follow or a deleted comment."""

    id: str
    author: str | None
    text: str | None
    time: str | None = None
    links: Sequence[Link] = ()
    copy_of: str | None = None  # a retweet's original
    alias: str | None = None  # a second id that labels and replies may use
    topic: str | None = None
    is_deletion: bool = False  # it deletes the activity that has its id


# Turns a JSON value into activities, and counts what it skips by reason.
Parser = Callable[[Any, Counter[str]], Iterable[Activity]]


def activities_in(
    parse: Parser,
    files: Sequence[Path],
    skipped: Counter[str],
    is_wanted: Callable[[str], object] = bool,
) -> Iterator[Activity]:
    """Parses JSON files into activities. Lines that `is_wanted` rejects are not parsed."""
    for path in files:
        try:
            if (lines := json_lines(path, replace=True)) is None:
                values = json_documents(path, replace=True)
            else:
                values = map(json_value, filter(is_wanted, filter(str.strip, lines)))
            yield from parse_each(values, parse, skipped)
        except TruncatedFile:
            skipped[CUT_SHORT] += 1


def parse_each(values: Iterable[Any], parse: Parser, skipped: Counter[str]) -> Iterator[Activity]:
    """Parses each value. A malformed one is counted and skipped."""
    for value in values:
        try:
            yield from map(_checked, parse(value, skipped))
        except MALFORMED:
            skipped[BROKEN] += 1


def iso_time(written: str | None) -> str | None:
    """Converts an ISO time to UTC, so that times sort as text."""
    if not written:
        return None
    moment = datetime.fromisoformat(written)
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat()


def unix_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def _checked(activity: Activity) -> Activity:
    """Replaces lone surrogates in the text fields, and raises if one of those is not a string."""

    def text(value: Any) -> Any:
        return None if value is None else whole_characters(value)

    links = [Link(*map(text, link)) for link in activity.links]
    fields = *map(text, activity[1:4]), links, *map(text, activity[5:-1])
    return Activity._make((whole_characters(activity.id), *fields, activity.is_deletion))
