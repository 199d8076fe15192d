"""Reads a separate table of labels, keyed by the post's id or by its author."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from jaxsocial.data.config import DataConfig
from jaxsocial.data.dataset import Post
from jaxsocial.data.labels import Labels, split_of
from jaxsocial.data.tables.headers import Columns, plain, usual_or_named
from jaxsocial.data.tables.records import refuse_zeroed_ids
from jaxsocial.data.tables.table import Source, Table
from jaxsocial.data.user_ids import are_handles, handle_key
from jaxsocial.data.votes import Votes
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

_AUTHORS = "author", "user", "author_id", "user_id", "username", "screen_name", "handle", "id"


class LabelTable(NamedTuple):
    labels: dict[str, str]
    splits: dict[str, str]
    left_out: set[str]  # for a tie, or by --skip_labels
    summary: list[str]


def read_labels(
    table: Table, labels: Labels, unit: str, key_of: Callable[[str], str] = str
) -> LabelTable:
    """Reads the columns `id`, `label` and perhaps `split`. An id takes its majority label."""
    table.columns = labels.among(table.columns)
    splits: dict[str, str] = {}
    listed: dict[str, None] = {}
    votes, blank = Votes(), 0
    for record in table:
        if (row_labels := labels.votes(record)) == []:
            blank += 1
            continue
        listed[key := key_of(record.filled("id"))] = None
        for label in row_labels or ():
            votes.add(key, label)
        if row_labels and (split := split_of(record)):
            splits.setdefault(key, split)
    labels.check(table)
    refuse_zeroed_ids(str(table.source), "id", listed)
    if not (found := {key: winner for key in listed if (winner := votes.winner(key))}):
        raise InputError(f"{table.source} holds no labels.")
    sizes = ", ".join(f"{n:,} {name}" for name, n in Counter(found.values()).most_common(20))
    counted = (
        f"{table.source.name}: {table.rows:,} rows give {sizes}. {blank:,} have no label. "
        f"{votes.summary(unit)}"
    )
    summary = [counted.strip(), *[labels.summary()] * bool(labels.skipped)]
    return LabelTable(found, splits, listed.keys() - found.keys(), summary)


@dataclass(frozen=True)
class AuthorLabels:
    """The table of --author_labels. It may also label accounts that wrote no post."""

    source: Source
    found: LabelTable
    key_of: Callable[[str], str]
    authors: Sequence[str]  # of the posts
    has_splits: bool  # its own splits hold

    @classmethod
    def read(cls, source: Source, posts: Sequence[Post], config: DataConfig, notes: Notes) -> Self:
        reading, authors = config.reading, sorted({post.author for post in posts if post.author})
        key_of = handle_key if are_handles(authors, reading.case_sensitive_ids) else str
        spellings = usual_or_named(reading.columns("label", "split"))
        spellings = {"id": (plain(reading.author_column or "author"), *_AUTHORS), **spellings}
        table = Table(
            source, Columns(spellings, ("id", "label")), reading.format_of("author_labels")
        )
        found = read_labels(table, Labels(config.task, reading), "authors", key_of)
        table.note_remarks(notes)
        own = cls(source, found, key_of, authors, not (config.split or config.folds))
        if not any(post.label for post in posts):
            own._require_match((), " Some posts need a label, of their own or by their author.")
        return own

    def apply(self, posts: Sequence[Post], notes: Notes) -> list[Post]:
        """Gives each unlabelled post its author's label, or drops it if the author is left out."""
        found, labelled = self.found, []
        for post in posts:
            if post.label or not post.author:
                labelled.append(post)
            elif (key := self.key_of(post.author)) not in found.left_out:
                split = post.split or (found.splits.get(key) if self.has_splits else None)
                labelled.append(post._replace(label=found.labels.get(key), split=split))
        if len({bool(post.split) for post in labelled if post.label}) > 1:
            raise InputError(
                f"{self.source}: some labelled posts have a split, and others have none."
            )
        given = sum(bool(post.label) for post in labelled) - sum(bool(post.label) for post in posts)
        for line in found.summary:
            notes.add(line)
        notes.add(
            f"{given:,} posts take their author's label, and {len(posts) - len(labelled):,} are "
            "left out with their author."
        )
        return labelled

    def accounts(
        self, users: Sequence[str], classes: Sequence[str], notes: Notes
    ) -> list[tuple[int, int]]:
        """Lists the position and the class of the labelled `users` who wrote no post."""
        self._require_match(users)
        labels, splits = self.found.labels, self.found.splits if self.has_splits else {}
        silent = labels.keys() - set(map(self.key_of, self.authors))
        usable = {key for key in silent if labels[key] in classes and splits.get(key) != "test"}
        keys = enumerate(map(self.key_of, users))
        accounts = [(node, classes.index(labels[key])) for node, key in keys if key in usable]
        if silent:
            notes.add(
                f"{len(silent):,} labelled users wrote no post. The labels of {len(accounts):,} "
                "spread along their edges: those who are in the graph, have a label that posts "
                "have, and are not in the test split."
            )
        return accounts

    def _require_match(self, users: Sequence[str], advice: str = "") -> None:
        if self.found.labels.keys().isdisjoint(map(self.key_of, (*self.authors, *users))):
            raise InputError(
                f"{self.source}: none of its ids, such as {min(self.found.labels)!r}, is an "
                f"author, such as {min(self.authors, default=None)!r}. --author_column names the "
                f"authors' column.{advice}"
            )
