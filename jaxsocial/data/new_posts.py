"""Reads the posts that a saved model is applied to, a part at a time."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from jaxsocial.data.config import NewTablesConfig
from jaxsocial.data.dataset import Post
from jaxsocial.data.labels import Labels
from jaxsocial.data.posts import id_of, topic_of
from jaxsocial.data.sheets import GARBLED, chosen_by, filled_in, key_of, sheets_in
from jaxsocial.data.tables.headers import Columns, plain, usual_or_named
from jaxsocial.data.tables.records import CHOSEN_BY, Record, refuse_zeroed_ids, whole_characters
from jaxsocial.data.tables.table import Source, Table
from jaxsocial.data.text_format import encodings_in
from jaxsocial.data.texts import Texts
from jaxsocial.data.votes import majority
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes
from jaxsocial.store.results import StoredJob

POSTS_AT_ONCE, _CHARACTERS_AT_ONCE = 50_000, 20_000_000
# The study's names for columns serve beside the usual ones, and so are not among these.
_INHERITED = (
    *("encoding", "backslash_escapes", "html", "label_map", "skip_labels"),
    *("edge_columns", "mentions", "time_format"),
)


class Part(NamedTuple):
    posts: list[Post]
    cells: dict[str, list[Any]]  # of the further columns that were asked for


@dataclass(frozen=True)
class NewPosts:
    """A table of posts, read with the study's flags unless the `given` ones differ."""

    source: Source
    given: NewTablesConfig
    study: StoredJob
    notes: Notes
    role: str = "posts"

    @cached_property
    def reading(self) -> NewTablesConfig:
        own, study = dict(self.given.items()), {"encoding": "utf-8", **self.study.settings}
        return self.given.replacing({one: study.get(one) for one in _INHERITED if own[one] is None})

    def spellings(self, column: str) -> Sequence[str]:
        """Returns the names under which a column that has a flag is looked for."""
        if named := self.given.columns(column)[column]:
            return (plain(named),)
        return usual_or_named({column: self.study.settings.get(f"{column}_column")})[column]

    def table(self, *optional: str) -> Table:
        flags = self.given.columns("text", "id", "author", *optional)
        spellings = {one: self.spellings(one) for one in flags} | {CHOSEN_BY: (CHOSEN_BY,)}
        text = self.reading.format_of(self.role)
        if not self.given.encoding and self.role not in encodings_in(self.reading.encoding or ""):
            text = text._replace(is_inherited=True)
        return Table(self.source, Columns(spellings, ["text"], flags, keeps_blank_rows=True), text)

    @cached_property
    def column_names(self) -> list[str]:
        """The columns' names as written. Without a header, every record is read for them."""
        for _ in (table := self.table()):
            if table.header and table.header.line:
                break
        return table.written_names

    def parts(
        self, classes: Sequence[str] | None, topics: bool = False, columns: Sequence[str] = ()
    ) -> Iterator[Part]:
        """Yields every row, in order. Without `classes`, no label is read."""
        study, as_in_0_2 = self.study.settings, self.study.is_from_0_2
        table = self.table(*["label"] * bool(classes), *["topic"] * topics)
        annotators = {"label_column": self.given.label_column or study.get("label_column")}
        labels = Labels(
            study["task"], self.reading.replacing(annotators), {*(classes or ())}, as_in_0_2
        )
        further = {f" {name}": (plain(name),) for name in columns}
        table.columns = labels.among(table.columns) if classes else table.columns
        table.columns = table.columns._replace(spellings={**table.columns.spellings, **further})
        texts, sheets = Texts(self.reading.html, as_in_0_2), self._on_sheets(classes)
        part, characters, next_line = Part([], {name: [] for name in columns}), 0, None
        unmet = {key_of(one) for own in sheets.values() for one in own}
        for record in table:
            if len(part.posts) == POSTS_AT_ONCE or characters > _CHARACTERS_AT_ONCE:
                yield self._checked(part, table)
                part, characters = Part([], {name: [] for name in columns}), 0
            post = Post(
                id=id_of(record, table.rows),
                text=texts.of(record),
                author=record.identifier("author"),
                label=_label(record, labels) if classes else None,
                topic=topic_of(record) if topics else None,
                chosen_by=chosen_by(record) if CHOSEN_BY in record.fields else None,
            )
            if filled := sheets.get(post.id):
                post = _with_label_of(filled, post, record, unmet)
            part.posts.append(post)
            for name, cells in part.cells.items():
                cells.append(_plain_cell(record.fields.get(f" {name}")))
            characters += len(post.text)
            if table.header and table.header.line and len(table.header.names) == 1:
                if next_line and record.line > next_line:
                    self.notes.add(f"{self.source.name}: its empty lines get no prediction.")
                next_line = record.line + 1 + str(record.fields["text"]).count("\n")
        if not part.posts and self.role == "timelines":
            return
        if not part.posts:
            raise InputError(f"{self.source} holds no posts.")
        if self.given.label_column and classes:
            labels.check(table)
        texts.check(self.source.name, self.notes, may_refuse=isinstance(self.source, Path))
        if texts.blank:
            advice = " --text_column names the texts' column." * (texts.blank == texts.count)
            self.notes.add(
                f"Warning: {texts.blank:,} of {texts.count:,} posts have no text.{advice}"
            )
        if unmet:
            self.notes.add(f"{len(unmet):,} posts of --labelled are not in {self.source.name}.")
        table.note_remarks(self.notes)
        yield self._checked(part, table)

    def _on_sheets(self, classes: Sequence[str] | None) -> dict[str, list[Post]]:
        """Returns the rows of the --labelled sheets by id. Their columns have the study's names."""
        found: dict[str, list[Post]] = {}
        if not (classes and self.given.labelled):
            return found
        unnamed = dict.fromkeys(flag for flag in self.given.flags() if flag.endswith("_column"))
        given = self.given.replacing({**unnamed, "labelled": None})
        for sheet in sheets_in(Path(self.given.labelled).expanduser()):
            own = NewPosts(sheet, given, self.study, Notes(quiet=True), "labelled")
            rows = [post for part in own.parts(classes) for post in part.posts]
            for post in filled_in(rows, sheet, self.notes):
                found.setdefault(post.id, []).append(post)
        return found

    def _checked(self, part: Part, table: Table) -> Part:
        refuse_zeroed_ids(str(self.source), "author", (post.author for post in part.posts))
        if lacking := [f" {name}" for name in part.cells if f" {name}" not in table.found]:
            raise InputError(
                f"{self.source}: {table.columns.lacking(table.written_names, lacking)}"
            )
        return part


def _label(record: Record, labels: Labels) -> str | None:
    votes = Counter(labels.votes(record) or ())
    if unknown := votes.keys() - labels.classes:
        raise record.error(
            f"the model has no label {min(unknown)!r}. See --label_map and --skip_labels."
        )
    return majority(votes)


def _with_label_of(
    filled: Sequence[Post], post: Post, record: Record, unmet: set[tuple[str, str]]
) -> Post:
    """Labels a post by the sheets' rows of its id. Ids made from row numbers may clash."""
    if not (same := [one for one in filled if key_of(one) == key_of(post)]):
        if post.id.startswith("line-"):
            return post
        raise record.error(f"the post {post.id} has another text in --labelled. {GARBLED}")
    if len(labels := {one.label for one in (post, *same) if one.label}) > 1:
        raise record.error(f"with --labelled, it has the labels {' and '.join(sorted(labels))}.")
    unmet.discard(key_of(post))
    return post._replace(label=same[0].label, chosen_by=same[0].chosen_by)


def _plain_cell(cell: Any) -> Any:
    if isinstance(cell, str):
        return whole_characters(cell)
    return None if isinstance(cell, float) and math.isnan(cell) else cell
