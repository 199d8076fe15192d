"""What people did on a platform, in one form for all platforms."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from jaxsocial.data.compression import CutShort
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
    post: str | None = None  # whose author is the user, if those are not given


class Activity(NamedTuple):
    """A post or, with no text, something that only links: a like, a follow, a deleted comment."""

    id: str
    author: str | None
    text: str | None
    time: str | None = None
    links: Sequence[Link] = ()
    copy_of: str | None = None  # a retweet's original
    alias: str | None = None  # another id by which people know it
    topic: str | None = None
    is_deletion: bool = False  # of whatever has its id


# From a value of a file. It counts what it skips.
Parser = Callable[[Any, Counter[str]], Iterable[Activity]]


def activities_in(
    parse: Parser,
    files: Sequence[Path],
    skipped: Counter[str],
    is_wanted: Callable[[str], object] = bool,
) -> Iterator[Activity]:
    """A line that `is_wanted` turns down is not parsed."""
    for path in files:
        try:
            if (lines := json_lines(path, replace=True)) is None:
                values = json_documents(path, replace=True)
            else:
                values = map(json_value, filter(is_wanted, filter(str.strip, lines)))
            yield from each(values, parse, skipped)
        except CutShort:
            skipped[CUT_SHORT] += 1


def each(values: Iterable[Any], parse: Parser, skipped: Counter[str]) -> Iterator[Activity]:
    """A broken value spoils no other."""
    for value in values:
        try:
            yield from map(_checked, parse(value, skipped))
        except MALFORMED:
            skipped[BROKEN] += 1


def iso_time(written: str | None) -> str | None:
    """In UTC, so that times sort as text."""
    if not written:
        return None
    moment = datetime.fromisoformat(written)
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat()


def unix_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def _checked(one: Activity) -> Activity:
    """Whatever should be text is."""

    def text(value: Any) -> Any:
        return None if value is None else whole_characters(value)

    links = [Link(*map(text, link)) for link in one.links]
    own = whole_characters(one.id), *map(text, one[1:4]), links, *map(text, one[5:-1])
    return Activity._make((*own, one.is_deletion))
