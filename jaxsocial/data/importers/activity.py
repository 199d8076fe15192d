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
DELETIONS, NOT_PUBLIC = "notices of deletion", "posts that were never public"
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
    revised: str | None = None  # when this version was made. The latest replaces the others


class Withdrawal(NamedTuple):
    """A notice that a post, or a whole account, is no longer public."""

    post: str | None = None  # an activity's id or alias
    user: str | None = None
    time: str | None = None  # a post that is made again after this stands
    is_undone: bool = False  # the account is back


Event = Activity | Withdrawal
# Turns a JSON value into events, and counts what it skips by reason.
Parser = Callable[[Any, Counter[str]], Iterable[Event]]


def activities_in(
    parse: Parser,
    files: Sequence[Path],
    skipped: Counter[str],
    values_of: Callable[[Iterator[str]], Iterable[Any]] = lambda lines: map(json_value, lines),
) -> Iterator[Event]:
    """Parses JSON files into events. `values_of` parses a file that has a record on each line."""
    for path in files:
        try:
            lines = json_lines(path, replace=True)
            values = (
                values_of(filter(str.strip, lines)) if lines else json_documents(path, replace=True)
            )
            yield from parse_each(values, parse, skipped)
        except TruncatedFile:
            skipped[CUT_SHORT] += 1


def parse_each(values: Iterable[Any], parse: Parser, skipped: Counter[str]) -> Iterator[Event]:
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


def _checked(event: Event) -> Event:
    """Replaces lone surrogates in the text fields, and raises if one of those is not a string."""

    def text(value: Any) -> Any:
        return None if value is None else whole_characters(value)

    if isinstance(event, Withdrawal):
        return event._replace(post=text(event.post), user=text(event.user))
    links = [Link(*map(text, link)) for link in event.links]
    fields = *map(text, event[1:4]), links, *map(text, event[5:])
    return Activity._make((whole_characters(event.id), *fields))
