"""Reads the sheets of `sample`, after people have filled them in.

A spreadsheet may round a row's id, or run its text as a formula. So the column `draw` ends with a
key that finds the post.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from jaxsocial.data.compression import format_of
from jaxsocial.data.dataset import AT_RANDOM, BY_UNCERTAINTY, Post
from jaxsocial.data.labels import Labels
from jaxsocial.data.posts import chosen_by, id_of, single_spaced, topic_of, with_unique_id
from jaxsocial.data.tables.headers import Columns, plain, usual_or_named
from jaxsocial.data.tables.records import CHOSEN_BY, Record, refuse_zeroed_ids
from jaxsocial.data.tables.table import FORMATS, Source, Table
from jaxsocial.data.texts import Texts
from jaxsocial.data.user_ids import handle_key
from jaxsocial.data.votes import Votes
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

CHANCE, DRAW = "chance", "draw"
GARBLED = "Was the sheet's text edited, or opened in another encoding than UTF-8?"
_DRAW = re.compile(r"(\d{1,9}) of (\d{1,12}) after (\d{1,9}) (\w+)-([0-9a-f]{16})")
_NUMBER = re.compile(r"(?i)\d{1,40}([.,]\d+)?(e\+?\d\d)?")
_MAY_BE_ROUNDED = re.compile(r"(?i)\d{15,}0(\.0)?|\d([.,]\d+)?e\+?\d\d")


class Draw(NamedTuple):
    """One run of `sample`, which drew `size` posts from `among`, `after` so many others."""

    size: int
    among: int
    after: int
    name: str  # its --unit, and a checksum

    def cell(self, key: int) -> str:
        return f"{self.size} of {self.among} after {self.after} {self.name}-{key:016x}"


@dataclass
class Entry:
    """A post that is on the sheets."""

    record: Record  # its first row
    row: int
    chosen_by: str | None
    # Its chance in each draw. A row made by hand, or by release 0.3.0, may lack either.
    chances: dict[Draw | None, float | None] = field(default_factory=dict)

    def post(self, is_html: bool | None) -> Post:
        record = self.record
        return Post(
            id_of(record, self.row),
            Texts(bool(is_html)).of(record),
            record.identifier("author"),
            time=record.text("time"),
            topic=topic_of(record),
        )


@dataclass(frozen=True)
class Sheets:
    """The rows of all sheets by their post's key. Each label is one coder's vote."""

    entries: dict[int, Entry] = field(default_factory=dict)
    votes: Votes = field(default_factory=Votes)
    # The keys of rows that have no `draw`, and whose id or author a spreadsheet may have rounded.
    _rounded: set[int] = field(default_factory=set)

    @classmethod
    def read(
        cls, place: Source | None, labels: Labels, names: Mapping[str, str | None], is_html: bool
    ) -> "Sheets":
        """Reads a sheet or a folder of them. `names` holds the column flags, such as id_column."""
        wanted = "id", "text", "author", "label", "topic", "time"
        spellings = usual_or_named({column: names.get(f"{column}_column") for column in wanted})
        spellings |= {column: (column,) for column in (CHOSEN_BY, CHANCE, DRAW)}
        columns = labels.among(Columns(spellings, ["label"], {"label": None}))
        sheets, misfits = cls(), {}
        for source in sheets_in(place):
            table = Table(source, columns, labels.reading.format_of("labelled"))
            for record in table:
                entry = Entry(record, table.rows, chosen_by(record))
                draw, key = _draw_and_key(record) or (None, sheets._key_of_row(entry, is_html))
                with suppress(InputError):
                    if draw and (visible := key_of(entry.post(is_html))) != key:
                        misfits[visible] = record
                sheets.entries.setdefault(key, entry).chances[draw] = _chance(record, draw)
                for label in labels.votes(record) or ():
                    sheets.votes.add(key, label)
            labels.check(table)
        for key in misfits.keys() & sheets.entries.keys():
            raise misfits[key].error(
                f"its {DRAW} is that of another row. Were only some columns sorted, or pasted in?"
            )
        return sheets

    def recognise(self, posts: Iterable[Post]) -> None:
        """Gives the rows with rounded ids the keys of their posts, if those are among these."""
        for post in posts if self._rounded else ():
            if (rounded := key_of(_as_rounded(post))) in self._rounded:
                self._rounded.remove(rounded)
                self.entries[key_of(post)] = self.entries.pop(rounded)
                self.votes.rename(rounded, key_of(post))

    def _key_of_row(self, entry: Entry, is_html: bool) -> int:
        ids = [entry.record.text(column) or "" for column in ("id", "author")]
        if not any(map(_MAY_BE_ROUNDED.fullmatch, ids)):
            return key_of(entry.post(is_html))
        text = Texts(is_html).of(entry.record)
        self._rounded.add(key := key_of(_as_rounded(Post(ids[0], text, ids[1]))))
        return key

    def applied(self, post: Post) -> Post:
        """Gives a post the label that most of its coders chose, if it has one here."""
        if not self.entries or not self.votes.leaders(key := key_of(post)):
            return post
        return post._replace(label=self.votes.winner(key), chosen_by=self.entries[key].chosen_by)


def key_of(post: Post) -> int:
    """Returns a 64-bit hash of the post's id, author and text."""
    parts = post.id.lstrip("0"), handle_key(post.author or "").lstrip("0"), single_spaced(post.text)
    return int.from_bytes(hashlib.blake2b("\n".join(parts).encode(), digest_size=8).digest())


def _as_rounded(post: Post) -> Post:
    """Keeps of numeric ids the six digits that a spreadsheet shows."""
    id_, author = (
        f"{float(one.replace(',', '.')):.5e}" if _NUMBER.fullmatch(one) else one
        for one in (post.id, post.author or "")
    )
    return post._replace(id=id_, author=author)


def sheets_in(place: Source | None) -> list[Source]:
    """Lists the sheets in a folder, or the one sheet that was given."""
    if not (isinstance(place, Path) and place.is_dir()):
        return [place] if place else []
    files = (file for file in sorted(place.iterdir()) if file.name[0] not in ".~")
    if not (sheets := [file for file in files if format_of(file) in FORMATS]):
        raise InputError(f"--labelled={place}: the folder holds no table.")
    return [*sheets]


def with_sheets(
    posts: Sequence[Post], sheets: Sheets, is_html: bool | None, notes: Notes
) -> list[Post]:
    """Labels a corpus's posts by the sheets, and adds the labelled posts that it lacks."""
    joined, by_key = {post.id: post for post in posts}, {key_of(post): post for post in posts}
    blank, added = 0, []
    sheets.recognise(posts)
    for key, entry in sheets.entries.items():
        blank += not sheets.votes.leaders(key)
        if not (label := sheets.votes.winner(key)):
            continue
        if not entry.chosen_by:
            raise entry.record.error(
                f"a row has no {CHOSEN_BY} ({AT_RANDOM} or {BY_UNCERTAINTY}), which says whether "
                "its post may be scored. Keep that column as `sample` wrote it."
            )
        if not (post := by_key.get(key)):
            post = with_unique_id(entry.post(is_html)._replace(chosen_by=entry.chosen_by))
            existing = joined.get(post.id, post)
            if single_spaced(existing.text) != single_spaced(post.text):
                raise entry.record.error(f"the id {post.id} has another text. {GARBLED}")
            added.append(post := existing)
        if post.label not in (None, label):
            raise entry.record.error(f"it is {label} here, and {post.label} in the corpus.")
        joined[post.id] = post._replace(label=label, chosen_by=entry.chosen_by)
    refuse_zeroed_ids("--labelled", "author", (post.author for post in added))
    if blank:
        notes.add(f"--labelled: {blank:,} of {len(sheets.entries):,} posts have no label yet.")
    if summary := sheets.votes.summary():
        notes.add(f"--labelled: {summary}")
    return list(joined.values())


def _draw_and_key(record: Record) -> tuple[Draw, int] | None:
    if not (written := plain(record.text(DRAW))):
        return None
    if not (found := _DRAW.fullmatch(written)):
        raise record.error(f"{DRAW} is {written[:60]!r}. Keep that column as `sample` wrote it.")
    return Draw(int(found[1]), int(found[2]), int(found[3]), found[4]), int(found[5], 16)


def _chance(record: Record, draw: Draw | None) -> float | None:
    if not ((written := record.text(CHANCE) or "") or draw):
        return None
    with suppress(ValueError):
        chance = float(written.removesuffix("%").replace(",", ".")) / 100 ** written.endswith("%")
        if 0 < chance <= 1:
            return chance
    raise record.error(
        f"{CHANCE} is {written[:40]!r}, and must be above 0 and at most 1. Keep that column as "
        "`sample` wrote it, with all its digits."
    )
