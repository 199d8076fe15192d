"""Reads posts and timelines, and checks their labels, splits and ids."""

import sys
from collections.abc import Sequence
from pathlib import Path

from jaxsocial.data.corpus import SPLITS, Post
from jaxsocial.data.records import Record, read_json_lines
from jaxsocial.data.tasks import TASKS, canonical_label
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

_SPLIT_SYNONYMS = {
    "training": "train",
    "dev": "validation",
    "development": "validation",
    "val": "validation",
    "valid": "validation",
    "testing": "test",
}
_COLUMNS = {"id", "text", "author", "label", "split", "topic", "time"}


def read_posts(path: Path, task: str, notes: Notes) -> list[Post]:
    """Each distinct post, labelled or not. A post with no id is named after its line."""
    posts: dict[str, Post] = {}
    lines: dict[str, int] = {}
    other_columns: set[str] = set()
    repeats = conflicts = 0
    for record in read_json_lines(path):
        record.require("text")
        other_columns |= record.fields.keys() - _COLUMNS
        post = Post(
            id=record.identifier("id") or f"line-{record.line}",
            text=record.text("text") or "",
            author=_shared(record.identifier("author")),
            label=_shared(_label(record, task)),
            split=_shared(_split(record)),
        )
        first = posts.setdefault(post.id, post)
        first_line = lines.setdefault(post.id, record.line)
        if first is post:
            continue
        if (first.text, first.author) != (post.text, post.author):
            raise record.error(f"the id {post.id} belongs to another post, on line {first_line}.")
        repeats += 1
        conflicts += first != post
        if first.label is None:
            posts[post.id] = post
    if not posts:
        raise InputError(f"{path} holds no posts.")
    if other_columns:
        notes.add(f"{path.name}: unused columns: {', '.join(sorted(other_columns)[:20])}.")
    if repeats:
        notes.add(
            f"{path.name}: {repeats:,} rows repeat an earlier post, {conflicts:,} of them with "
            "another label or split. The first labelled row of each post is used."
        )
    _check_splits(path, [post for post in posts.values() if post.label], lines)
    return list(posts.values())


def read_timelines(path: Path) -> list[Post]:
    posts = []
    for record in read_json_lines(path):
        record.require("author")
        record.require("text")
        identifier, text = record.identifier("id") or "", record.text("text") or ""
        posts.append(Post(identifier, text, _shared(record.identifier("author"))))
    return posts


def _shared(name: str | None) -> str | None:
    """One copy for all the posts that have it."""
    return name and sys.intern(name)


def _label(record: Record, task: str) -> str | None:
    written = record.text("label")
    if written is None:
        return None
    label, allowed = canonical_label(written, TASKS[task]), TASKS[task].labels
    if allowed and label not in allowed:
        raise record.error(
            f"unknown label {written[:60]!r}. --task={task} takes {', '.join(allowed)}; "
            "--task=custom takes any labels."
        )
    return label


def _split(record: Record) -> str | None:
    written = record.text("split")
    if written is None:
        return None
    split = _SPLIT_SYNONYMS.get(written.lower(), written.lower())
    if split not in SPLITS:
        raise record.error(f"unknown split {written[:60]!r}. Use {', '.join(SPLITS)}.")
    return split


def _check_splits(path: Path, labelled: Sequence[Post], lines: dict[str, int]) -> None:
    unsplit = [post for post in labelled if post.split is None]
    if 0 < len(unsplit) < len(labelled):
        raise InputError(
            f"{path}, line {lines[unsplit[0].id]}: no split, although other posts have one. "
            "Give every labelled post a split, or none."
        )
