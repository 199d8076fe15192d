"""Reads posts and timelines, and checks their ids."""

import re
import sys
import zlib
from collections import Counter
from collections.abc import Sequence

from jaxsocial.data.config import DataConfig
from jaxsocial.data.dataset import AT_RANDOM, BY_UNCERTAINTY, Post
from jaxsocial.data.labels import Labels, split_of
from jaxsocial.data.post_links import edge_columns_of
from jaxsocial.data.tables.headers import Columns, plain, usual_or_named
from jaxsocial.data.tables.records import CHOSEN_BY, Record, refuse_zeroed_ids
from jaxsocial.data.tables.table import Source, Table
from jaxsocial.data.texts import Texts
from jaxsocial.data.user_ids import PLACEHOLDERS, respellings
from jaxsocial.data.votes import Votes
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

_LONGEST_TOPIC, _MAX_NAMES_SHOWN = 1000, 20
_SCOPE = re.compile("chat|channel|thread|group|room|peer|conversation")


def read_posts(
    source: Source,
    config: DataConfig,
    notes: Notes,
    topics: bool = False,
) -> tuple[list[Post], list[str]]:
    """Returns the distinct posts, labelled or not, and the names of the unused columns.

    A post with no id gets one from its row number.
    """
    reading = config.reading
    optional = ["id", "author", "label", *["time"] * (config.split == "time"), *["topic"] * topics]
    optional += [] if config.split or config.folds else ["split"]
    flags = reading.columns("text", *optional)
    optional.append(CHOSEN_BY)
    columns = Columns.of(["text"], optional).renamed(flags)
    if reading.author_labels:  # these flags may be meant for that table alone
        columns = columns._replace(flags=flags | {"label": None, "split": None})
    labels, texts = Labels(config.task, reading), Texts(reading.html)
    table = Table(source, labels.among(columns), reading.format_of("posts"))
    posts: dict[str, Post] = {}
    unsplit: Record | None = None
    repeats, conflicts, votes = 0, 0, Votes()
    for record in table:
        if (row_labels := labels.votes(record)) is None:
            continue
        post = Post(
            id=id_of(record, table.rows),
            text=texts.of(record),
            author=_author(record),
            label=row_labels[0] if row_labels else None,
            split=split_of(record),
            time=record.text("time"),
            topic=topic_of(record) if topics else None,
        )
        if CHOSEN_BY in record.fields:
            post = with_unique_id(post._replace(chosen_by=chosen_by(record)))
        first = posts.setdefault(post.id, post)
        for label in row_labels:
            votes.add(post.id, label)
        if first is not post:
            if single_spaced(first.text) != single_spaced(post.text) or first.author != post.author:
                scope = next(filter(_SCOPE.search, table.unused_columns), "chat")
                raise record.error(
                    f"the id {post.id} belongs to another post, which begins {first.text[:40]!r}. "
                    "If ids count within a chat or a thread, name both columns, as in "
                    f"--id_column={scope},{reading.id_column or 'id'}"
                )
            repeats += 1
            conflicts += bool(first.split and post.split and first.split != post.split)
            if first.label is not None:
                continue
            posts[post.id] = post
        if post.label and not (post.split or post.chosen_by):
            unsplit = unsplit or record
    if not reading.author_labels:
        labels.check(table)
    texts.check(source.name, notes)
    if not posts:
        raise InputError(f"{source} holds no posts.")
    if unsplit and any(p.label and p.split and not p.chosen_by for p in posts.values()):
        raise unsplit.error(
            "no split, although other posts have one. Give every labelled post a split, or none."
        )
    refuse_zeroed_ids(str(source), "id", posts)
    linking = {form for name in edge_columns_of(reading) for form in (name, name.partition(".")[0])}
    unused = [name for name in table.unused_columns if name not in linking]
    _note_posts(table, list(posts.values()), unused, notes)
    if labels.skipped and not (reading.author_labels and not labels.skipped.total()):
        notes.add(labels.summary())
    if repeats:
        moved = f" {conflicts:,} name another split, and the first counts." * bool(conflicts)
        notes.add(f"{source.name}: {repeats:,} rows repeat an earlier post.{moved}")
    if not (summary := votes.summary()):
        return list(posts.values()), unused
    notes.add(f"{source.name}: {summary}")
    kept = [post for post in posts.values() if not votes.is_tied(post.id)]
    if not kept:
        raise InputError(f"{source}: {summary}")
    return [post._replace(label=votes.winner(post.id)) for post in kept], unused


def read_timelines(source: Source, config: DataConfig, notes: Notes, topics: bool) -> list[Post]:
    table = plain_table(source, config, "timelines", *["topic"] * topics)
    texts = Texts(config.reading.html)
    posts = [
        Post(
            row.identifier("id") or "",
            texts.of(row),
            _author(row),
            time=row.text("time"),
            topic=topic_of(row) if topics else None,
        )
        for row in table
    ]
    texts.check(source.name, notes)
    if posts:
        refuse_zeroed_ids(str(source), "author", (post.author for post in posts))
        table.note_remarks(notes)
        anonymous = sum(post.author is None for post in posts)
        notes.add(f"{source.name}: {len(posts):,} timeline posts, {anonymous:,} without an author.")
    return posts


def plain_table(source: Source, config: DataConfig, role: str, *further: str) -> Table:
    """Opens a table of posts without reading their labels."""
    times = ["time"] * (config.split == "time")
    flags = config.reading.columns("author", "text", "id", *times, *further)
    columns = Columns(usual_or_named(flags), ("text", *["author"] * (role == "timelines")))
    return Table(source, columns, config.reading.format_of(role))


def id_of(record: Record, row: int, knows_placeholders: bool = True) -> str:
    """Returns the post's id or, if it has none or one such as NA, a name from its row number."""
    written = record.identifier("id")
    is_gap = written in PLACEHOLDERS and knows_placeholders
    return written if written and not is_gap else f"line-{row}"


def chosen_by(record: Record) -> str | None:
    how = plain(record.text(CHOSEN_BY))
    if how not in ("", AT_RANDOM, BY_UNCERTAINTY):
        raise record.error(
            f"{CHOSEN_BY} is {how[:40]!r}, and not {AT_RANDOM}, {BY_UNCERTAINTY} or blank. If the "
            "column is not from a sheet of `sample`, rename it."
        )
    return how or None


def with_unique_id(post: Post) -> Post:
    """Adds a checksum of the text to an id made from a row number, which other tables repeat."""
    if not (post.chosen_by and post.id.startswith("line-")):
        return post
    return post._replace(id=f"{post.id}-{zlib.crc32(single_spaced(post.text).encode()):08x}")


def single_spaced(text: str) -> str:
    """Collapses whitespace, which spreadsheets may change."""
    return " ".join(text.split())


def with_plain_authors(
    posts: list[Post], timelines: list[Post], table: str, config: DataConfig, notes: Notes
) -> tuple[list[Post], list[Post]]:
    """Drops placeholder authors such as NA, and gives each handle its most frequent spelling."""
    counts = Counter(post.author for post in (*posts, *timelines) if post.author)
    ids = sorted(counts, key=lambda author: (-counts[author], author))
    changes = respellings(ids, table, config.reading.case_sensitive_ids, notes)
    if gaps := sorted(author for author, new in changes.items() if new is None):
        notes.add(
            f"{sum(map(counts.__getitem__, gaps)):,} posts have {' or '.join(gaps)} for an author, "
            "and count as having none."
        )

    def changed(part: list[Post]) -> list[Post]:
        return [p._replace(author=changes[p.author]) if p.author in changes else p for p in part]

    return changed(posts), changed(timelines)


def topic_of(record: Record) -> str | None:
    return sys.intern(plain(record.identifier("topic"))[:_LONGEST_TOPIC]) or None


def _author(record: Record) -> str | None:
    """Returns the author's id, interned so that all their posts share one string."""
    author = record.identifier("author")
    return author and sys.intern(author)


def _note_posts(table: Table, posts: Sequence[Post], unused: list[str], notes: Notes) -> None:
    name, authors = table.source.name, Counter(post.author for post in posts)
    refuse_zeroed_ids(str(table.source), "author", authors)
    notes.add(
        f"{name}: {table.rows:,} rows give {len(posts):,} posts, {authors[None]:,} without an "
        "author."
    )
    table.note_remarks(notes)
    if unused:
        advice = " --author_column names the authors'." if authors[None] == len(posts) else ""
        notes.add(f"{name}: unused columns: {', '.join(unused[:_MAX_NAMES_SHOWN])}.{advice}")
