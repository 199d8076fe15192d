"""Draws a sheet of posts for people to label, and records each one's chance of being drawn."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.dataset import AT_RANDOM, BY_UNCERTAINTY
from jaxsocial.data.new_posts import NewPosts
from jaxsocial.data.pile import Pile
from jaxsocial.data.post_links import edge_columns_of
from jaxsocial.data.sheets import CHANCE, DRAW, Draw, Sheets
from jaxsocial.data.tables.headers import plain
from jaxsocial.data.tables.records import CHOSEN_BY
from jaxsocial.errors import InputError
from jaxsocial.evaluation.sampling import EVEN_PART, chances_for, systematic_sample, uncertainty
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving.config import DesignConfig
from jaxsocial.store.outputs import write_csv, write_workbook

START = f"(?s)PK|.*,{CHOSEN_BY}"  # of a workbook or a CSV file that is a sheet
_FEW = 0.1


class Sheet(NamedTuple):
    header: list[str]
    rows: list[list[Any]]
    label_columns: range

    @property
    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.header, row, strict=True)) for row in self.rows]

    def write(self, path: Path, classes: Sequence[str]) -> None:
        if path.suffix.lower() == ".xlsx":
            write_workbook(path, self.header, self.rows, self.label_columns, classes)
        else:  # without a byte order mark, Excel garbles the texts, and saves them so
            encoding = "utf-8" if str(self).isascii() else "utf-8-sig"
            write_csv(path, self.header, self.rows, encoding)


def draw_posts(
    pile: Pile,
    sheets: Sheets,
    size: int,
    design: DesignConfig,
    notes: Notes,
    probabilities: np.ndarray | None = None,
) -> dict[int, tuple[str, float, str]]:
    """Draws posts, and returns their `chosen_by`, `chance` and `draw` by input row, shuffled.

    With a model's `probabilities` for the pile, uncertain posts have a greater chance.
    """
    posts = _open_posts(pile, sheets, notes)
    size, strata = min(size, len(posts)), np.zeros(len(pile), int)
    for number, members in enumerate(pile.groups.values()):
        strata[members] = number
    strata, merits = strata[posts], np.zeros(len(posts))
    order = np.argsort(strata, kind="stable")
    for members in np.split(order, 1 + np.flatnonzero(np.diff(strata[order]))):
        sizes = pile.sizes(posts[members], design.unit)
        merits[members] = sizes / sizes.sum()
    chances = even = chances_for(merits, size)
    if probabilities is not None and size < len(posts):
        chances = chances_for(merits * uncertainty(probabilities[posts]), size)
        even = chances_for(merits, EVEN_PART * size)
    rng = np.random.default_rng([design.data_seed, len(posts)])
    if design.unit == "author":  # so that each author gets their expected number of posts
        authors = rng.permutation(pile.authors.max() + 2)[pile.authors[posts]]
        strata = strata * (authors.max() + 1) + authors
    drawn = systematic_sample(chances, strata, rng)
    # Taken by themselves, these rows are a sample with the even chances, and so can be scored.
    is_random = rng.random(size) * chances[drawn] < even[drawn]
    keys = pile.keys[posts[drawn]]
    after = int(np.sum(pile.positions([*sheets.entries]) >= 0))
    name = f"{design.unit}_{hashlib.blake2b(keys.tobytes(), digest_size=3).hexdigest()}"
    draw = Draw(size, len(posts), after, name)
    notes.add(f"The sheet has {size:,} posts, drawn from {len(posts):,}.")
    columns = pile.rows[posts[drawn]], is_random, chances[drawn], keys
    return {
        row: (AT_RANDOM if at_random else BY_UNCERTAINTY, float(f"{chance:.9g}"), draw.cell(key))
        for row, at_random, chance, key in zip(*(one.tolist() for one in columns), strict=True)
    }


def _open_posts(pile: Pile, sheets: Sheets, notes: Notes) -> np.ndarray:
    """Returns the posts that are on no sheet and have no label, unless nearly all have one."""
    unlisted = np.setdiff1d(np.arange(len(pile)), pile.positions([*sheets.entries]))
    if not len(unlisted):
        raise InputError("every post is on a sheet of --labelled already.")
    unlabelled = np.setdiff1d(unlisted, pile.positions(pile.votes.posts))
    if len(unlabelled) < _FEW * len(unlisted):
        notes.add("All posts or nearly all have a label, which may be a model's. All can be drawn.")
        return unlisted
    if known := len(unlisted) - len(unlabelled):
        notes.add(f"{known:,} posts have a label already, and are not drawn.")
    return unlabelled


def sheet_of(drawn: Mapping[int, Sequence[Any]], posts: NewPosts, kept: Sequence[str]) -> Sheet:
    """Reads the drawn rows again, and lists them under the study's names for the columns."""

    def own_name(column: str) -> str:
        return posts.study.get(f"{column}_column") or column

    there = {plain(name) for name in posts.column_names}
    copied: dict[str, str] = {}  # from the sheet's name to the input's
    for column in ("text", "topic", "time"):
        found = [name for name in posts.spellings(column) if {name, name.partition(".")[0]} & there]
        if found:
            copied[own_name(column)] = found[0]
    linking = (name.partition(".")[0] for name in edge_columns_of(posts.reading))
    labels = [name.strip() for name in own_name("label").split(",")]
    first = [*map(own_name, ("id", "text", "author")), *labels, CHOSEN_BY, CHANCE, DRAW]
    for name in (*(column for column in linking if column in there), *kept):
        if plain(name) not in map(plain, (*first, *copied)):
            copied[name] = name
    further = [name for name in copied if name != own_name("text")]
    listed, start = {}, 0
    for part in posts.parts(None, columns=[*{*copied.values()}]):
        for row in (row for row in drawn if 0 <= row - start < len(part.posts)):
            post = part.posts[row - start]
            cells = {name: part.cells[source][row - start] for name, source in copied.items()}
            own = post.id, cells[own_name("text")], post.author, *[None] * len(labels)
            listed[row] = [*own, *drawn[row], *map(cells.get, further)]
        start += len(part.posts)
    return Sheet([*first, *further], [listed[row] for row in drawn], range(3, 3 + len(labels)))
