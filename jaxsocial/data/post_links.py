"""Finds edges in the posts' own table: columns that name users or posts, and mentions in texts."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from jaxsocial.data.config import TablesConfig
from jaxsocial.data.ends import KnownUsers
from jaxsocial.data.mentions import mentions_in
from jaxsocial.data.tables.cells import SCOPE_END
from jaxsocial.data.tables.records import Record
from jaxsocial.data.tables.table import Table
from jaxsocial.data.texts import Texts
from jaxsocial.data.user_ids import NOBODY, handle_key
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

USER, POST = "user", "post"
_NAME_AND_KIND = re.compile(f"(.+?)(?::({USER}|{POST}))?")
_REDDIT_PREFIX = re.compile("t[13]_")
# These guess from a column's name what it holds.
_USER_WORDS = re.compile("user|author|account|name|handle|mention|follow|friend|contact|did")
_POST_WORDS = re.compile("parent|(status|tweet|post|comment|message|msg|toot).*(id|uri)")
_LINK_WORDS = re.compile(
    "repl(y|ied).?to|parent|retweet|repost|reblog|quote|mention|follow|friend|contact"
)
_NON_LINK_WORDS = re.compile(r"count|^(is|has|n|num|number)[_ ]|text|time|date|_at$")
_BOOLEANS = {"true", "false", "yes", "no", "0", "1"}
_DECISIVE_RATIO, _SHARE_OF_MENTIONS, _MOST_ADVISED = 10, 0.01, 5


class Link(NamedTuple):
    author: str
    user: str
    kind: str
    time: str | None


class _Survey(NamedTuple):
    """What a first pass over the tables finds."""

    authors: dict[str, str | None]  # by post id
    values: dict[str, set[str]]  # of each edge column
    scopes: set[str]  # within which post ids count, such as chats
    mentioned: Counter[str]
    errors: dict[str, InputError]  # the first of each column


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
    known: KnownUsers
    notes: Notes
    are_required: bool = True  # if not, a column that no table has gives only a warning
    texts: Texts = field(default_factory=Texts)

    def __iter__(self) -> Iterator[Link]:
        if not (self._columns or self.reading.mentions):
            return
        kinds, counts = self.kinds, Counter[str]()
        if self.reading.mentions:
            self._check_kind("--mentions", {*self._survey.mentioned})
        met: set[int] = set()
        for record, author in self._records():
            post = record.identifier("id") or str(record.fields.get("text"))
            found = mentions_in(self.texts.of(record), self.known) if self.reading.mentions else []
            for name, kind in kinds.items():
                ids = self._ids(record, name)
                found += [(name, self._user_of(id_, kind, self._scope_of(post))) for id_ in ids]
            for name, user in found:
                # A post may be listed again, for another coder or in a timeline, and counts once.
                if (link := hash((post, author, name, user))) in met:
                    continue
                met.add(link)
                counts[name if author and user else ""] += 1
                if author and user:
                    yield Link(author, user, name, record.text("time"))
        lost = counts.pop("", 0)
        listed = [
            f"{counts[name]:,} by {name}{' (a post)' * (kinds.get(name) == POST)}"
            for name in dict.fromkeys([*kinds, *counts])
        ]
        self.notes.add(
            f"Links in the posts: {', '.join(listed) or 'none'}."
            + f" {lost:,} more lack an author, or name a post or user who is not there."
            * bool(lost)
        )

    @cached_property
    def kinds(self) -> Mapping[str, str]:
        """Whether each column holds ids of users or of posts."""
        return {name: self._kind_of(name) for name in self._columns}

    def usable_flags(self) -> list[str]:
        """Returns the flags for those of the columns, and the mentions, that would give edges."""
        columns, survey = [], self._survey
        for name in self._columns:
            with suppress(InputError):
                kind, ids = self._kind_of(name), survey.values[name]
                columns += [name] * any(self._user_of(id_, kind) for id_ in ids)
        flags = [f"--edge_columns={','.join(columns[:_MOST_ADVISED])}"] * bool(columns)
        are_many = survey.mentioned.total() > _SHARE_OF_MENTIONS * self.tables[0].rows
        return flags + ["--mentions"] * (
            are_many and not self.known.are_another_kind(survey.mentioned)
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
                yield record, None if author in NOBODY else author

    def _ids(self, record: Record, name: str) -> list[str]:
        cell = record.holding(name, record.fields.get(f" {name}"))
        are_users = bool(_USER_WORDS.search(name) or _LINK_WORDS.search(name))
        return [id_ for id_ in self.known.ids_in(cell, name, are_users) if id_ not in NOBODY]

    @cached_property
    def _survey(self) -> _Survey:
        survey = _Survey({}, {name: set() for name in self._columns}, {""}, Counter(), {})
        for record, author in self._records():
            if post := record.identifier("id"):
                survey.authors[post] = author
                survey.scopes.add(self._scope_of(post))
            if self.reading.mentions:
                links = mentions_in(self.texts.of(record), self.known)
                survey.mentioned.update(user for _, user in links if user)
            for name, found in survey.values.items():
                try:
                    found.update(self._ids(record, name))
                except InputError as error:
                    survey.errors.setdefault(name, error)
        return survey

    def _scope_of(self, post: str) -> str:
        is_scoped = "," in self.tables[0].columns.spellings["id"][0]
        return post[: post.rfind(SCOPE_END) + 1] if is_scoped else ""

    def _user_of(self, id_: str, kind: str, scope: str = "") -> str | None:
        if kind == POST and (author := self._author_of(scope + id_)):
            return author
        user = self.known.user_of(id_)
        return user if kind == USER or user != id_ else None

    def _author_of(self, post: str) -> str | None:
        authors = self._survey.authors
        return authors.get(post) or authors.get(_REDDIT_PREFIX.sub("", post, 1))

    def _kind_of(self, name: str) -> str:
        """Judges a column by its values or else by its name, and checks it against the authors."""
        authors, values, holds = (
            self._survey.authors,
            self._survey.values[name],
            self._columns[name],
        )
        self._check_column(name, values, holds)
        users, scope = self._author_keys, max(self._survey.scopes)
        as_posts = sum(bool(self._author_of(scope + id_)) for id_ in values)
        as_users = sum(id_ in self.known or handle_key(id_) in users for id_ in values)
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
        kind = holds or named or USER
        if kind == USER and not self._columns[name] and (named or _LINK_WORDS.search(name)):
            linked = {self.known.user_of(id_) or "" for id_ in values - {"0"}} - {""}
            self._check_kind(f"--edge_columns: {name}", linked)
        return kind

    @cached_property
    def _author_keys(self) -> set[str]:
        return {handle_key(author) for author in self._survey.authors.values() if author}

    def _check_kind(self, origin: str, users: set[str]) -> None:
        if self.reading.min_overlap and self.known.are_another_kind(users):
            raise InputError(
                f"{origin} gives ids such as {min(users)[:40]!r}, and the authors have ids such as "
                f"{self.known.ids[0][:40]!r}, so one person would be two users. Leave it out, or "
                "name an --author_column of its kind. To keep both, give --min_overlap=0."
            )

    def _check_column(self, name: str, values: set[str], holds: str | None) -> None:
        table = self.tables[0]
        if name in self._survey.errors:
            raise self._survey.errors[name]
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


def advice_on_links(
    table: Table, unused_columns: Sequence[str], reading: TablesConfig, authors: Sequence[str]
) -> str | None:
    """Suggests the flags that would give edges to a corpus that has none, and pass all checks."""
    likely = filter(_LINK_WORDS.search, unused_columns)
    columns = [name for name in likely if not _NON_LINK_WORDS.search(name)]
    tried = reading.replacing({"edge_columns": columns or None, "mentions": True})
    links = PostLinks([table], tried, KnownUsers(authors), Notes(quiet=True))
    if authors and (flags := links.usable_flags()):
        return f"The corpus has no edges, but its posts seem to hold some. Try {' '.join(flags)}."
    return None
