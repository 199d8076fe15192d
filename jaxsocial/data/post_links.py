"""Finds edges in the posts' own table: columns that name users or posts, and mentions in texts."""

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
_NAME_AND_KIND = re.compile(f"(.+?)(?::({USER}|{POST}))?")
_REDDIT_PREFIX = re.compile("t[13]_")
# These guess from a column's name what it holds.
_USER_WORDS = re.compile("user|author|account|name|handle|mention|follow|friend|contact|did")
_POST_WORDS = re.compile("parent|(status|tweet|post|comment|message|toot).*(id|uri)")
_LINK_WORDS = re.compile(
    "repl(y|ied).?to|parent|retweet|repost|reblog|quote|mention|follow|friend|contact"
)
_NON_LINK_WORDS = re.compile(r"count|^(is|has|n|num|number)[_ ]|text|time|date|_at$")
_BOOLEANS = {"true", "false", "yes", "no", "0", "1"}
_DECISIVE_RATIO, _SHARE_OF_MENTIONS = 10, 0.01


class Link(NamedTuple):
    author: str
    user: str
    kind: str
    time: str | None


def edge_columns_of(reading: TablesConfig) -> dict[str, str | None]:
    """Maps each of --edge_columns to `user` or `post` if given, as in reply_to:post, or to None."""
    found = (
        _NAME_AND_KIND.fullmatch(" ".join(name.split())) for name in reading.edge_columns or ()
    )
    return {match[1]: match[2] for match in found if match}


@dataclass(frozen=True)
class PostLinks:
    """Iterates over the links in tables that have `author`, `text`, and perhaps `id` and `time`."""

    tables: Sequence[Table]
    reading: TablesConfig
    is_user: Callable[[str], bool]
    notes: Notes
    are_required: bool = True  # if not, a column that no table has gives only a warning

    def __iter__(self) -> Iterator[Link]:
        if not (self._columns or self.reading.mentions):
            return
        by_post = self._post_id_columns()
        texts = Texts(bool(self.reading.html))
        counts = Counter[str]()
        met: set[int] = set()
        for record, author in self._records():
            post = record.identifier("id") or str(record.fields.get("text"))
            found = self._in_text(texts.of(record)) if self.reading.mentions else []
            for name in self._columns:
                ids = self._ids(record, name)
                found += [(name, self._author_of(id_) if name in by_post else id_) for id_ in ids]
            for kind, user in found:
                # A post may be listed again, for another coder or in a timeline, and counts once.
                if (link := hash((post, author, kind, user))) in met:
                    continue
                met.add(link)
                counts[kind if author and user else ""] += 1
                if author and user:
                    yield Link(author, user, kind, record.text("time"))
        lost = counts.pop("", 0)
        listed = [
            f"{counts[kind]:,} by {kind}{' (a post)' * (kind in by_post)}"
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
            extra = {f" {name}": (name,) for name in self._columns}
            table.columns = table.columns._replace(spellings={**table.columns.spellings, **extra})
            for record in table:
                author = record.identifier("author")
                yield record, None if author in PLACEHOLDERS else author

    def _ids(self, record: Record, name: str) -> list[str]:
        cell = record.holding(name, record.fields.get(f" {name}"))
        return [id_ for id_ in users_in(cell, name, self.is_user) if id_ not in PLACEHOLDERS]

    @cached_property
    def _authors_and_values(self) -> tuple[dict[str, str | None], Mapping[str, set[str]]]:
        """Each post's author by post id, and the set of values in each edge column."""
        authors: dict[str, str | None] = {}
        values: dict[str, set[str]] = {name: set() for name in self._columns}
        for record, author in self._records() if self._columns else ():
            if post := record.identifier("id"):
                authors[post] = author
            for name, found in values.items():
                found.update(self._ids(record, name))
        return authors, values

    def _author_of(self, post: str) -> str | None:
        authors = self._authors_and_values[0]
        return authors.get(post) or authors.get(_REDDIT_PREFIX.sub("", post, 1))

    def _post_id_columns(self) -> set[str]:
        """Finds the columns that hold post ids, judging by their values or else by their names."""
        authors, values = self._authors_and_values
        found = set()
        users = {handle_key(author) for author in authors.values() if author}
        for name, holds in self._columns.items():
            self._check(name, values[name], holds)
            as_posts = sum(map(bool, map(self._author_of, values[name])))
            as_users = sum(self.is_user(id_) or handle_key(id_) in users for id_ in values[name])
            named = USER if _USER_WORDS.search(name) else POST if _POST_WORDS.search(name) else None
            if not holds and as_posts > _DECISIVE_RATIO * as_users:
                holds = named if named == USER and not users.isdisjoint(authors) else POST
            elif not holds and as_users > _DECISIVE_RATIO * as_posts:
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
        if not any(f" {name}" in other.found for other in self.tables):
            lacks = f"{table.source.name} has no column {name!r}"
            if self.are_required:
                others = ", ".join(table.unused_columns[:20]) or "none"
                raise InputError(f"--edge_columns: {lacks}. Its further columns: {others}.")
            self.notes.add(f"Warning: {lacks}, from which the study took edges.")
        if values and not holds and {value.lower() for value in values} <= _BOOLEANS:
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
        if _RETWEET.match(text) and handles:  # the later mentions are by the original author
            return [("retweet", handles[0])]
        return [("mention", handle) for handle in handles]

    def _handle(self, written: str) -> str:
        """Cuts a mention such as `@name.Then` at the dot, if only the first part is a user."""
        first = re.split(r"[.-]", written, maxsplit=1)[0]
        return first if self.is_user(first) and not self.is_user(written) else written


def advice_on_links(unused_columns: Sequence[str], posts: Sequence[Post]) -> str | None:
    """Suggests the flags that would give edges to a corpus that has none."""
    likely = filter(_LINK_WORDS.search, unused_columns)
    columns = [name for name in likely if not _NON_LINK_WORDS.search(name)]
    mentioning = sum("@" in post.text and bool(_MENTION.search(post.text)) for post in posts)
    flags = [f"--edge_columns={','.join(columns[:5])}"] * bool(columns)
    flags += ["--mentions"] * (mentioning > _SHARE_OF_MENTIONS * len(posts))
    if flags and any(post.author for post in posts):
        return f"The corpus has no edges, but its posts seem to hold some. Try {' '.join(flags)}."
    return None
