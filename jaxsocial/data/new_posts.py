"""Reads the posts that a saved model is applied to, a part at a time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from jaxsocial.data.config import TablesConfig
from jaxsocial.data.dataset import Post
from jaxsocial.data.labels import Labels
from jaxsocial.data.posts import id_of, topic_of
from jaxsocial.data.rules import rules_of
from jaxsocial.data.tables.headers import Columns, usual_or_named
from jaxsocial.data.tables.records import refuse_zeroed_ids
from jaxsocial.data.tables.table import Source, Table
from jaxsocial.data.texts import Texts
from jaxsocial.data.votes import majority
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

POSTS_AT_ONCE, _CHARACTERS_AT_ONCE = 50_000, 20_000_000
_INHERITED = "label_map", "skip_labels", "html", "edge_columns", "mentions"


@dataclass(frozen=True)
class NewPosts:
    """Columns, labels and links may be spelled as the study's flags had them."""

    source: Source
    given: TablesConfig
    study: Mapping[str, Any]  # its results
    notes: Notes

    @cached_property
    def reading(self) -> TablesConfig:
        own, study = dict(self.given.items()), self.study["config"]
        return self.given.replacing({one: study.get(one) for one in _INHERITED if own[one] is None})

    def table(self, *optional: str) -> Table:
        flags = self.given.columns("text", "id", "author", *optional)
        usual = usual_or_named({one: self.study["config"].get(f"{one}_column") for one in flags})
        columns = Columns(usual, ["text"], keeps_blank_rows=True).renamed(flags)
        return Table(self.source, columns, self.given.format_of("posts"))

    def parts(self, classes: Sequence[str], topics: bool) -> Iterator[list[Post]]:
        """Every row, in order."""
        study, table = self.study["config"], self.table("label", *["topic"] * topics)
        annotators = {"label_column": self.given.label_column or study.get("label_column")}
        labels = Labels(
            study["task"], self.reading.replacing(annotators), {*classes}, rules_of(self.study)
        )
        table.columns, texts = (
            labels.among(table.columns),
            Texts(self.reading.html, rules_of(self.study)),
        )
        part: list[Post] = []
        characters, next_line = 0, None
        for record in table:
            if len(part) == POSTS_AT_ONCE or characters > _CHARACTERS_AT_ONCE:
                yield self._checked(part)
                part, characters = [], 0
            votes = Counter(labels.votes(record) or ())
            if unknown := votes.keys() - labels.classes:
                raise record.error(
                    f"the model has no label {min(unknown)!r}. See --label_map and --skip_labels."
                )
            author, topic = record.identifier("author"), topic_of(record) if topics else None
            text = texts.of(record)
            part.append(Post(id_of(record, table.rows), text, author, majority(votes), topic=topic))
            characters += len(text)
            if table.header and table.header.line and len(table.header.names) == 1:
                if next_line and record.line > next_line:
                    self.notes.add(f"{self.source.name}: its empty lines get no prediction.")
                next_line = record.line + 1 + str(record.fields["text"]).count("\n")
        if not part:
            raise InputError(f"{self.source} holds no posts.")
        if self.given.label_column:
            labels.check(table)
        texts.check(self.source.name, self.notes)
        if texts.blank:
            advice = " --text_column names the texts' column." * (texts.blank == texts.count)
            self.notes.add(
                f"Warning: {texts.blank:,} of {texts.count:,} posts have no text.{advice}"
            )
        table.note_remarks(self.notes)
        yield self._checked(part)

    def _checked(self, posts: list[Post]) -> list[Post]:
        refuse_zeroed_ids(str(self.source), "author", (post.author for post in posts))
        return posts
