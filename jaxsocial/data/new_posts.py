"""Reads the posts that a saved model is applied to, a part at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from jaxsocial.data.config import TablesConfig
from jaxsocial.data.dataset import Post
from jaxsocial.data.labels import Labels
from jaxsocial.data.posts import id_of, text_of, topic_of
from jaxsocial.data.tables.headers import Columns, plain
from jaxsocial.data.tables.records import refuse_zeroed_ids
from jaxsocial.data.tables.table import Source, Table
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

POSTS_AT_ONCE, _CHARACTERS_AT_ONCE = 50_000, 20_000_000


def new_posts(
    source: Source,
    config: TablesConfig,
    study: Mapping[str, Any],
    classes: Sequence[str],
    notes: Notes,
    topics: bool,
) -> Iterator[list[Post]]:
    """Every row, in order. Columns and labels may be spelled as the `study`'s flags had them."""
    flags = config.columns("text", "id", "author", "label", *["topic"] * topics)
    spellings = {
        column: (plain(study.get(f"{column}_column") or column), column) for column in flags
    }
    columns = Columns(spellings, ["text"], keeps_blank_rows=True).renamed(flags)
    table = Table(source, columns, config.encoding)
    inherited: dict[str, Any] = {
        flag: tuple(study[flag])
        for flag in ("label_map", "skip_labels")
        if study.get(flag) and not getattr(config, flag)
    }
    labels, known = Labels(study["task"], replace(config, **inherited)), {*classes, None}
    part: list[Post] = []
    characters = 0
    for record in table:
        if len(part) == POSTS_AT_ONCE or characters > _CHARACTERS_AT_ONCE:
            yield _checked(part, source)
            part, characters = [], 0
        label = None if labels.skips(record) else labels.of(record)
        if label not in known:
            raise record.error(
                f"the model has no label {label!r}. See --label_map and --skip_labels."
            )
        author, topic = record.identifier("author"), topic_of(record) if topics else None
        part.append(Post(id_of(record, table.rows), text_of(record), author, label, topic=topic))
        characters += len(part[-1].text)
    if not part:
        raise InputError(f"{source} holds no posts.")
    table.note_remarks(notes)
    yield _checked(part, source)


def _checked(posts: list[Post], source: Source) -> list[Post]:
    refuse_zeroed_ids(str(source), "author", (post.author for post in posts))
    return posts
