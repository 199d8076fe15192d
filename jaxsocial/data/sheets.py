"""Reads the labelling sheets of `predict --to_label`, after people have filled them in."""

import zlib
from collections.abc import Sequence
from pathlib import Path

from jaxsocial.data.compression import format_of
from jaxsocial.data.dataset import AT_RANDOM, BY_UNCERTAINTY, Post
from jaxsocial.data.tables.headers import plain
from jaxsocial.data.tables.records import CHOSEN_BY, Record
from jaxsocial.data.tables.table import FORMATS, Source
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

GARBLED = "Was the sheet's text edited, or opened in another encoding than UTF-8?"


def sheets_in(place: Source | None) -> list[Source]:
    """Lists the sheets in a folder, or the one sheet that was given."""
    if not (isinstance(place, Path) and place.is_dir()):
        return [place] if place else []
    files = (file for file in sorted(place.iterdir()) if file.name[0] not in ".~")
    if not (sheets := [file for file in files if format_of(file) in FORMATS]):
        raise InputError(f"--labelled={place}: the folder holds no table.")
    return [*sheets]


def chosen_by(record: Record) -> str | None:
    how = plain(record.text(CHOSEN_BY))
    if how not in ("", AT_RANDOM, BY_UNCERTAINTY):
        raise record.error(
            f"{CHOSEN_BY} is {how[:40]!r}, and not {AT_RANDOM}, {BY_UNCERTAINTY} or blank. If the "
            "column is not from --to_label, rename it."
        )
    return how or None


def with_unique_id(post: Post) -> Post:
    """Adds a checksum of the text to an id made from a row number, which other tables repeat."""
    if not (post.chosen_by and post.id.startswith("line-")):
        return post
    return post._replace(id=f"{post.id}-{zlib.crc32(key_of(post)[1].encode()):08x}")


def key_of(post: Post) -> tuple[str, str]:
    """Returns the id and the text with whitespace collapsed, since spreadsheets may change it."""
    return post.id, " ".join(post.text.split())


def filled_in(rows: Sequence[Post], sheet: Source, notes: Notes) -> list[Post]:
    labelled = [post for post in rows if post.label]
    if not all(post.chosen_by for post in labelled):
        raise InputError(
            f"{sheet}: a row has no {CHOSEN_BY}, which says whether its post may be scored. Keep "
            "that column as --to_label wrote it."
        )
    if blank := len(rows) - len(labelled):
        notes.add(f"{sheet.name}: {blank:,} of {len(rows):,} rows have no label yet.")
    return labelled


def with_sheet(posts: Sequence[Post], labelled: Sequence[Post], sheet: Source) -> list[Post]:
    """Merges a sheet's labelled posts into the corpus, where they replace unlabelled copies."""
    joined = {post.id: post for post in posts}
    for post in labelled:
        existing = joined.setdefault(post.id, post)
        if key_of(existing) != key_of(post):
            raise InputError(f"{sheet}: the id {post.id} has another text in the corpus. {GARBLED}")
        if existing.label not in (None, post.label):
            raise InputError(
                f"{sheet}: the post {post.id} is {post.label} here, and {existing.label} elsewhere."
            )
        joined[post.id] = existing._replace(label=post.label, chosen_by=post.chosen_by)
        row = post.id.rpartition("-")[0]
        if (twin := joined.get(row)) and not twin.label and key_of(twin)[1] == key_of(post)[1]:
            del joined[row]
    return list(joined.values())
