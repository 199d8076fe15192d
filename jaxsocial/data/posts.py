"""Reads posts and timelines, and checks their ids."""

import sys
from collections import Counter
from collections.abc import Sequence

from jaxsocial.data.config import DataConfig
from jaxsocial.data.dataset import Post
from jaxsocial.data.labels import Labels, split_of
from jaxsocial.data.tables.headers import Columns, plain
from jaxsocial.data.tables.records import MISSING_VALUES, Record, refuse_zeroed_ids
from jaxsocial.data.tables.table import Source, Table
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

LONGEST_POST, _LONGEST_TOPIC = 1_000_000, 1000


def read_posts(
    source: Source, config: DataConfig, notes: Notes, topics: bool = False
) -> list[Post]:
    """Each distinct post, labelled or not.

    A post with no id is named after its place among the rows.
    """
    reading = config.reading
    optional = ["id", "author", "label", *["time"] * (config.split == "time"), *["topic"] * topics]
    optional += [] if config.split or config.folds else ["split"]
    columns = Columns.of(["text"], optional).renamed(reading.columns("text", *optional))
    table, labels = Table(source, columns, reading.encoding), Labels(config.task, reading)
    posts: dict[str, Post] = {}
    unsplit: Record | None = None
    repeats = conflicts = 0
    for record in table:
        if labels.skips(record):
            continue
        post = Post(
            id=record.identifier("id") or f"line-{table.rows}",
            text=text_of(record),
            author=_author(record),
            label=labels.of(record),
            split=split_of(record),
            time=record.text("time"),
            topic=topic_of(record) if topics else None,
        )
        first = posts.setdefault(post.id, post)
        if first is not post:
            if (first.text, first.author) != (post.text, post.author):
                raise record.error(
                    f"the id {post.id} belongs to another post, which begins {first.text[:40]!r}."
                )
            repeats += 1
            conflicts += (first.label, first.split) != (post.label, post.split)
            if first.label is not None:
                continue
            posts[post.id] = post
        if post.label and not post.split:
            unsplit = unsplit or record
    if not posts:
        raise InputError(f"{source} holds no posts.")
    if unsplit and any(post.label and post.split for post in posts.values()):
        raise unsplit.error(
            "no split, although other posts have one. Give every labelled post a split, or none."
        )
    refuse_zeroed_ids(str(source), "id", posts)
    _note_posts(table, list(posts.values()), notes)
    if labels.skipped:
        notes.add(labels.summary())
    if repeats:
        notes.add(
            f"{source.name}: {repeats:,} rows repeat an earlier post, {conflicts:,} of them with "
            "another label or split. The first labelled row of each post is used."
        )
    return list(posts.values())


def read_timelines(source: Source, config: DataConfig, notes: Notes) -> list[Post]:
    """A column may have its usual name, or the one that it has among the posts."""
    reading = config.reading
    flags = reading.columns("author", "text", "id", *["time"] * (config.split == "time"))
    spellings = {column: (plain(name or column), column) for column, name in flags.items()}
    table = Table(source, Columns(spellings, ("author", "text")), reading.encoding)
    posts = [
        Post(
            row.identifier("id") or "", row.text("text") or "", _author(row), time=row.text("time")
        )
        for row in table
    ]
    if posts:
        refuse_zeroed_ids(str(source), "author", (post.author for post in posts))
        table.note_remarks(notes)
        unsigned = sum(post.author is None for post in posts)
        notes.add(f"{source.name}: {len(posts):,} timeline posts, {unsigned:,} without an author.")
    return posts


def text_of(record: Record) -> str:
    text = record.text("text") or ""
    if len(text) > LONGEST_POST:
        raise record.error(f"a post of {len(text):,} characters. The limit is {LONGEST_POST:,}.")
    return text


def topic_of(record: Record) -> str | None:
    return sys.intern(plain(record.identifier("topic"))[:_LONGEST_TOPIC]) or None


def _author(record: Record) -> str | None:
    """One copy for all of an author's posts."""
    author = record.identifier("author")
    return author and sys.intern(author)


def _note_posts(table: Table, posts: Sequence[Post], notes: Notes) -> None:
    name, authors = table.source.name, Counter(post.author for post in posts)
    refuse_zeroed_ids(str(table.source), "author", authors)
    notes.add(
        f"{name}: {table.rows:,} rows give {len(posts):,} posts, {authors[None]:,} without an "
        "author."
    )
    table.note_remarks(notes)
    if unused := table.unused_columns:
        advice = " --author_column names the authors'." if authors[None] == len(posts) else ""
        notes.add(f"{name}: unused columns: {', '.join(unused)}.{advice}")
    for author in sorted(one for one in MISSING_VALUES if authors[one] > 1):
        notes.add(
            f"Warning: {authors[author]:,} posts have the author {author!r}, which counts as one "
            "user. Leave unknown authors blank."
        )
