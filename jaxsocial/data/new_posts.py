"""Reads the posts that are to be predicted, sampled or measured, a part at a time."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from jaxsocial.data.config import NewTablesConfig
from jaxsocial.data.dataset import Post
from jaxsocial.data.labels import Labels
from jaxsocial.data.posts import chosen_by, id_of, topic_of
from jaxsocial.data.sheets import Sheets
from jaxsocial.data.tables.headers import Columns, plain, usual_or_named
from jaxsocial.data.tables.records import CHOSEN_BY, Record, refuse_zeroed_ids, whole_characters
from jaxsocial.data.tables.table import Source, Table
from jaxsocial.data.text_format import encodings_in
from jaxsocial.data.texts import Texts
from jaxsocial.data.votes import majority
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes
from jaxsocial.store.results import FIRST_RULES_OF_0_3, READING_VERSION

POSTS_AT_ONCE, _CHARACTERS_AT_ONCE = 50_000, 20_000_000
_UNKNOWN = "is none of the classes. See --label_map and --skip_labels."
# The study's names for columns serve beside the usual ones, and so are not among these.
_INHERITED = (
    *("encoding", "backslash_escapes", "html", "label_map", "skip_labels"),
    *("edge_columns", "mentions", "time_format"),
)


class Part(NamedTuple):
    posts: list[Post]
    votes: list[list[str]]  # each post's labels, one for each coder
    cells: dict[str, list[Any]]  # of the further columns that were asked for


@dataclass(frozen=True)
class NewPosts:
    """A table of posts, read with the study's flags unless the `given` ones differ."""

    source: Source
    given: NewTablesConfig
    study: Mapping[str, Any]  # its settings by flag, with at least the task
    notes: Notes
    rules: int = READING_VERSION  # the version by which the study read its tables
    role: str = "posts"

    @cached_property
    def reading(self) -> NewTablesConfig:
        own, study = dict(self.given.items()), {"encoding": "utf-8", **self.study}
        return self.given.replacing({one: study.get(one) for one in _INHERITED if own[one] is None})

    def spellings(self, column: str) -> Sequence[str]:
        """Returns the names under which a column that has a flag is looked for."""
        if named := self.given.columns(column)[column]:
            return (plain(named),)
        return usual_or_named({column: self.study.get(f"{column}_column")})[column]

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

    def kept_columns(self, asked: Sequence[str] | None) -> list[str]:
        """Returns --keep_columns as the input spells them, without the id, which is always kept."""
        written = {plain(name): name for name in self.column_names} if asked else {}
        names = written if asked == ("all",) else dict.fromkeys(map(plain, asked or ()))
        return [written.get(name, name) for name in names if name != "id"]

    def parts(
        self, classes: Sequence[str] | None, topics: bool = False, columns: Sequence[str] = ()
    ) -> Iterator[Part]:
        """Yields every row, in order. With `classes` None no label is read, and if empty, any."""
        reads_labels = classes is not None
        table = self.table(*["label"] * reads_labels, *["topic"] * topics)
        labels = self._labels(
            classes or (), self.given.label_column or self.study.get("label_column")
        )
        further = {f" {name}": (plain(name),) for name in columns}
        table.columns = labels.among(table.columns) if reads_labels else table.columns
        table.columns = table.columns._replace(spellings={**table.columns.spellings, **further})
        texts = Texts(self.reading.html, self.rules)
        part, characters, next_line = Part([], [], {name: [] for name in columns}), 0, None
        for record in table:
            if len(part.posts) == POSTS_AT_ONCE or characters > _CHARACTERS_AT_ONCE:
                yield self._checked(part, table)
                part, characters = Part([], [], {name: [] for name in columns}), 0
            votes = _votes(record, labels) if reads_labels else []
            post = Post(
                id=id_of(record, table.rows),
                text=texts.of(record),
                author=record.identifier("author"),
                label=majority(Counter(votes)) if votes else None,
                topic=topic_of(record) if topics else None,
                chosen_by=chosen_by(record) if CHOSEN_BY in record.fields else None,
            )
            part.posts.append(post)
            part.votes.append(votes)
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
        if self.given.label_column and reads_labels:
            labels.check(table)
        texts.check(self.source.name, self.notes, may_refuse=isinstance(self.source, Path))
        if texts.blank:
            advice = " --text_column names the texts' column." * (texts.blank == texts.count)
            self.notes.add(
                f"Warning: {texts.blank:,} of {texts.count:,} posts have no text.{advice}"
            )
        table.note_remarks(self.notes)
        yield self._checked(part, table)

    def sheets(self, place: Source | None, classes: Sequence[str]) -> Sheets:
        """Reads filled sheets, whose columns have the study's names."""
        labels = self._labels(classes, self.study.get("label_column"))
        sheets = Sheets.read(place, labels, self.study, bool(self.reading.html))
        if classes and (unknown := sheets.votes.labels - {*classes}):
            raise InputError(f"{place}: the label {min(unknown)!r} {_UNKNOWN}")
        return sheets

    def _labels(self, classes: Sequence[str], columns: str | None) -> Labels:
        reading = self.reading.replacing({"label_column": columns})
        return Labels(self.study["task"], reading, {*classes}, self.rules < FIRST_RULES_OF_0_3)

    def _checked(self, part: Part, table: Table) -> Part:
        refuse_zeroed_ids(str(self.source), "author", (post.author for post in part.posts))
        if lacking := [f" {name}" for name in part.cells if f" {name}" not in table.found]:
            raise InputError(
                f"{self.source}: {table.columns.lacking(table.written_names, lacking)}"
            )
        return part


def _votes(record: Record, labels: Labels) -> list[str]:
    votes = labels.votes(record) or []
    if labels.classes and (unknown := {*votes} - {*labels.classes}):
        raise record.error(f"the label {min(unknown)!r} {_UNKNOWN}")
    return votes


def _plain_cell(cell: Any) -> Any:
    if isinstance(cell, str):
        return whole_characters(cell)
    return None if isinstance(cell, float) and math.isnan(cell) else cell
