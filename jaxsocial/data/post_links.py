"""Edges from the posts' own table: columns that name users or posts, and handles in the text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from jaxsocial.data.characters import UNSPACED, unescaped
from jaxsocial.data.config import TablesConfig
from jaxsocial.data.dataset import Post
from jaxsocial.data.tables.records import Record
from jaxsocial.data.tables.table import Table
from jaxsocial.data.texts import Texts
from jaxsocial.data.user_ids import PLACEHOLDERS, handle_key
from jaxsocial.data.user_lists import users_in
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

USER, POST = "user", "post"
_LETTER = rf"[^\W{UNSPACED}]"
_MENTION = re.compile(
    rf"(?<![^\W{UNSPACED}])(?<![@./])(?:@({_LETTER}+(?:[.-]{_LETTER}+)*(?:@[a-z\d-]+(?:\.[a-z\d-]+)+)?|\w+)"
    r"|/?u/([\w-]{3,20}))"
)
_RETWEET = re.compile(r"(?i)\s*rt\s*(?=@)")
_HOLDING = re.compile(f"(.+?)(?::({USER}|{POST}))?")
_REDDITS_KIND = re.compile("t[13]_")
_OF_USERS = re.compile("user|author|account|name|handle|mention|follow|friend|contact|did")
_OF_POSTS = re.compile("parent|(status|tweet|post|comment|message|toot).*(id|uri)")
_LINKING = re.compile(
    "repl(y|ied).?to|parent|retweet|repost|reblog|quote|mention|follow|friend|contact"
)
_COUNTING = re.compile(r"count|^(is|has|n|num|number)[_ ]|text|time|date|_at$")
_NO_IDS = {"true", "false", "yes", "no", "0", "1"}
_CLEAR_LEAD, _SHARE_OF_MENTIONS = 10, 0.01


class Link(NamedTuple):
    author: str
    user: str
    kind: str
    time: str | None


def edge_columns_of(reading: TablesConfig) -> dict[str, str | None]:
    """Each one's name, with what it holds if the user has said so, as in reply_to:post."""
    found = (_HOLDING.fullmatch(" ".join(name.split())) for name in reading.edge_columns or ())
    return {one[1]: one[2] for one in found if one}


@dataclass(frozen=True)
class PostLinks:
    """The `tables` have `author`, `text`, and perhaps `id` and `time`."""

    tables: Sequence[Table]
    reading: TablesConfig
    is_user: Callable[[str], bool]
    notes: Notes
    are_required: bool = True  # or else a column that no table has gives no edges

    def __iter__(self) -> Iterator[Link]:
        if not (self._columns or self.reading.mentions):
            return
        of_posts = self._columns_of_posts()
        texts = Texts(bool(self.reading.html))
        counts = Counter[str]()
        for record, author in self._records():
            found = self._in_text(texts.of(record)) if self.reading.mentions else []
            for name in self._columns:
                ids = self._ids(record, name)
                found += [(name, self._author_of(one) if name in of_posts else one) for one in ids]
            for kind, user in found:
                counts[kind if author and user else ""] += 1
                if author and user:
                    yield Link(author, user, kind, record.text("time"))
        lost = counts.pop("", 0)
        listed = [
            f"{counts[kind]:,} by {kind}{' (a post)' * (kind in of_posts)}"
            for kind in dict.fromkeys([*self._columns, *counts])
        ]
        self.notes.add(
            f"Links in the posts: {', '.join(listed) or 'none'}."
            + f" {lost:,} more lack an author, or name a post that is not there." * bool(lost)
        )

    @cached_property
    def _columns(self) -> dict[str, str | None]:
        return edge_columns_of(self.reading)

    def _records(self) -> Iterator[tuple[Record, str | None]]:
        for table in self.tables:
            spellings = {**table.columns.spellings, **{f" {one}": (one,) for one in self._columns}}
            table.columns = table.columns._replace(spellings=spellings)
            for record in table:
                author = record.identifier("author")
                yield record, None if author in PLACEHOLDERS else author

    def _ids(self, record: Record, name: str) -> list[str]:
        own = record.holding(name, record.fields.get(f" {name}"))
        return [one for one in users_in(own, name, self.is_user) if one not in PLACEHOLDERS]

    @cached_property
    def _survey(self) -> tuple[dict[str, str | None], Mapping[str, set[str]]]:
        """Each post's author, and each column's values."""
        authors: dict[str, str | None] = {}
        values: dict[str, set[str]] = {name: set() for name in self._columns}
        for record, author in self._records() if self._columns else ():
            if post := record.identifier("id"):
                authors[post] = author
            for name, found in values.items():
                found.update(self._ids(record, name))
        return authors, values

    def _author_of(self, post: str) -> str | None:
        authors = self._survey[0]
        return authors.get(post) or authors.get(_REDDITS_KIND.sub("", post, 1))

    def _columns_of_posts(self) -> set[str]:
        """By their values or, where those leave it open, by their names."""
        authors, values = self._survey
        found = set()
        users = {handle_key(one) for one in authors.values() if one}
        for name, holds in self._columns.items():
            self._check(name, values[name], holds)
            as_posts = sum(map(bool, map(self._author_of, values[name])))
            as_users = sum(self.is_user(one) or handle_key(one) in users for one in values[name])
            named = USER if _OF_USERS.search(name) else POST if _OF_POSTS.search(name) else None
            if not holds and as_posts > _CLEAR_LEAD * as_users:
                holds = named if named == USER and not users.isdisjoint(authors) else POST
            elif not holds and as_users > _CLEAR_LEAD * as_posts:
                holds = named if named == POST and not users.isdisjoint(authors) else USER
            if not (holds or named) and as_posts:
                raise InputError(
                    f"--edge_columns: {name} may hold ids of users or of posts. Say which, as "
                    f"{name}:{USER} or {name}:{POST}."
                )
            if (holds or named) == POST:
                found.add(name)
        return found

    def _check(self, name: str, values: set[str], holds: str | None) -> None:
        table = self.tables[0]
        if not any(f" {name}" in one.found for one in self.tables):
            lacks = f"{table.source.name} has no column {name!r}"
            if self.are_required:
                others = ", ".join(table.unused_columns[:20]) or "none"
                raise InputError(f"--edge_columns: {lacks}. Its further columns: {others}.")
            self.notes.add(f"Warning: {lacks}, from which the study took edges.")
        if values and not holds and {one.lower() for one in values} <= _NO_IDS:
            raise InputError(
                f"--edge_columns: {name} holds only {' and '.join(sorted(values))}, and no ids. "
                f"If those are users, say so as {name}:{USER}."
            )

    def _in_text(self, text: str) -> list[tuple[str, str | None]]:
        if "@" not in text and "u/" not in text and "&" not in text:
            return []
        handles = [
            self._handle(found[1] or found[2]) for found in _MENTION.finditer(unescaped(text))
        ]
        if _RETWEET.match(text) and handles:  # its further handles are the original author's
            return [("retweet", handles[0])]
        return [("mention", handle) for handle in handles]

    def _handle(self, written: str) -> str:
        """In `@name.Then`, the dot ends a sentence."""
        first = re.split(r"[.-]", written, maxsplit=1)[0]
        return first if self.is_user(first) and not self.is_user(written) else written


def advice_on_links(unused_columns: Sequence[str], posts: Sequence[Post]) -> str | None:
    """For a corpus with no edges: the flags that would give it some."""
    columns = [one for one in unused_columns if _LINKING.search(one) and not _COUNTING.search(one)]
    mentioning = sum("@" in post.text and bool(_MENTION.search(post.text)) for post in posts)
    flags = [f"--edge_columns={','.join(columns[:5])}"] * bool(columns)
    flags += ["--mentions"] * (mentioning > _SHARE_OF_MENTIONS * len(posts))
    if flags and any(post.author for post in posts):
        return f"The corpus has no edges, but its posts seem to hold some. Try {' '.join(flags)}."
    return None
