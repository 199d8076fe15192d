"""Writes the files of `measure`."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.data.dataset import Post
from jaxsocial.data.new_posts import NewPosts
from jaxsocial.data.pile import Pile
from jaxsocial.data.sheets import Sheets
from jaxsocial.errors import InputError
from jaxsocial.report.share_page import Measurement
from jaxsocial.report.share_tables import difference_rows
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving.shares import write_shares
from jaxsocial.serving.sheet import sheet_of
from jaxsocial.store.cache import make_writable_folder
from jaxsocial.store.outputs import remove_output, write_csv, write_text
from jaxsocial.store.results import RESULTS
from jaxsocial.study.measure.config import MeasureConfig

_DIGITS = 6


def folder_of(config: MeasureConfig) -> Path:
    config.require("workdir")
    folder = Path(config.workdir or "").expanduser()
    if (folder / RESULTS).exists():
        raise InputError(f"--workdir={folder} holds a study and its report. Name another folder.")
    if (
        config.tables.labelled
        and Path(config.tables.labelled).expanduser().resolve() == folder.resolve()
    ):
        raise InputError("--workdir is the folder of the sheets. Name another.")
    if failure := make_writable_folder(folder):
        raise InputError(f"--workdir={folder} cannot be written: {failure}.")
    return folder


def write_measurement(
    folder: Path,
    measurement: Measurement,
    pile: Pile,
    posts: Sequence[Post],
    sheets: Sheets,
    reader: NewPosts,
    notes: Notes,
) -> None:
    classes, estimates = measurement.classes, measurement.estimates
    write_shares(folder / "shares.csv", estimates, classes, pile.period)
    if differences := difference_rows(estimates, classes):
        header = "group", "minus", "label", "difference", "low", "high"
        write_csv(folder / "differences.csv", header, differences)
    else:
        remove_output(folder / "differences.csv")
    by_class = (f"{kind}_{label}" for kind in ("p", "outcome") for label in classes)
    columns = ["id", "author", "label", "chance", "weight", *by_class]
    write_csv(folder / "outcomes.csv", columns, _outcome_rows(measurement, posts))
    _write_ties(folder / "ties.csv", pile, sheets, reader, notes)
    write_text(folder / "report.html", measurement.page(notes.lines))


def _outcome_rows(measurement: Measurement, posts: Sequence[Post]) -> Iterator[list[Any]]:
    sample = measurement.sample.without_blanks()
    figures = np.column_stack([sample.sizes, sample.predictions, sample.outcomes]).round(_DIGITS)
    for post, labels, chance, numbers in zip(
        posts, sample.labels, sample.chances.tolist(), figures, strict=True
    ):
        leaders = "|".join(itertools.compress(measurement.classes, labels)) if chance else ""
        yield [post.id, post.author, leaders, f"{chance:.6g}" if chance else "", *numbers.tolist()]


def _write_ties(path: Path, pile: Pile, sheets: Sheets, reader: NewPosts, notes: Notes) -> None:
    """Lists the tied posts as one more sheet, whose labels count as further votes."""
    keys, rows = [key for key in sheets.entries if sheets.votes.is_tied(key)], {}
    for key, post in zip(keys, pile.positions(keys).tolist(), strict=True):
        entry = sheets.entries[key]
        draw, chance = next(iter(entry.chances.items()))
        if post >= 0:
            rows[int(pile.rows[post])] = entry.chosen_by, chance, draw and draw.cell(key)
    if not rows:
        remove_output(path)
        return
    sheet_of(rows, replace(reader, notes=Notes(quiet=True)), ()).write(path, ())
    notes.add(f"{path.name} lists the ties. Fill it in, and put it with the other sheets.")
