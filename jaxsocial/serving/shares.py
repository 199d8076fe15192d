"""--shares: each class's share of all posts or of each group, as a table and a plot."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxsocial.data.new_posts import NewPosts
from jaxsocial.data.tables.headers import plain
from jaxsocial.data.times import days_of
from jaxsocial.errors import InputError
from jaxsocial.evaluation.shares import (
    AdjustedCount,
    Shares,
    chance_of_a_random_sample,
    prediction_powered,
)
from jaxsocial.report.text import Table
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving.answers import NO_LABEL, Answers
from jaxsocial.serving.config import PERIODS
from jaxsocial.serving.loaded import Loaded
from jaxsocial.store.outputs import write_csv, writing_output

START = "group,label,share,"
_HEADER = "group", "label", "share", "low", "high", "counted", "posts", "assumes"
_ALL, _BLANK = "all", "(blank)"
_MOST_CLASSES, _MOST_GROUPS, _ROWS_PRINTED = 50, 20_000, 60
_LEAST_LABELLED, _LEAST_OF_A_CLASS, _NOT_BY_CHANCE = 30, 10, 0.001
_STABLE, _SAMPLED = "stable_errors", "random_sample"
_ASSUMPTIONS = {
    _STABLE: "the model errs on each class's posts as it did on the labelled posts that it was "
    "checked on. That fails if a class is put in other words here, as it may be in another "
    "period or group.",
    _SAMPLED: "the group's labelled posts are a random sample of it. Nothing is assumed of the "
    "model.",
}


class Groups(NamedTuple):
    names: list[str]  # in the order of the output
    numbers: np.ndarray  # of each value as written
    period: str | None


class Grouping(NamedTuple):
    column: str | None = None
    period: str | None = None
    time_format: str | None = None

    @classmethod
    def of(cls, group_by: str | None, posts: NewPosts, classes: Sequence[str]) -> "Grouping":
        """A column of the posts that is named like a period is taken as it is."""
        if len(classes) > _MOST_CLASSES:
            raise InputError(f"--shares takes {_MOST_CLASSES} classes, and not {len(classes)}.")
        there = set(map(plain, posts.column_names)) if plain(group_by) in PERIODS else set()
        if not there or (plain(group_by) in there and not posts.given.time_column):
            return cls(group_by)
        for name in posts.spellings("time"):
            if {name, name.partition(".")[0]} & there:
                return cls(name, plain(group_by), posts.reading.time_format)
        raise InputError(
            f"--group_by={group_by}: {posts.source} has no '{posts.spellings('time')[0]}' column. "
            "Name the posts' times with --time_column."
        )

    def groups(self, written: Sequence[str]) -> Groups:
        """Values that differ only in case are one group. A week is named after its Monday."""
        named = dict(zip(written, written, strict=True)) | {"": _BLANK if self.column else _ALL}
        if self.period and (times := list(filter(None, written))):
            days = days_of(times, self.time_format)
            mondays = np.busday_offset(days, 0, roll="backward", weekmask="Mon")
            starts = {"day": days, "week": mondays, "month": days.astype("datetime64[M]")}
            named |= zip(times, map(str, starts[self.period]), strict=True)
        first = {plain(named[one]): named[one] for one in reversed(written)}
        if len(first) > _MOST_GROUPS:
            raise InputError(
                f"--group_by gives {len(first):,} groups; the limit is {_MOST_GROUPS:,}."
            )
        keys = sorted(first, key=lambda one: re.sub(r"\d+", lambda n: n[0].zfill(20), one))
        numbers = {key: number for number, key in enumerate(keys)}
        of_written = np.array([numbers[plain(named[one])] for one in written])
        return Groups([first[key] for key in keys], of_written, self.period)


def files_of(table: Path) -> list[Path]:
    return [table, table.with_suffix(".png"), table.with_suffix(".pdf")]


def write_shares(
    path: Path, answers: Answers, groups: Groups, loaded: Loaded, notes: Notes
) -> Table:
    from jaxsocial.report.share_figures import shares_picture  # matplotlib is slow to import

    validation, numbers = loaded.validation, groups.numbers[answers.groups]
    present = np.flatnonzero(validation.probabilities.mean(axis=0) > 1e-4)
    present = np.union1d(present, np.append(validation.labels, answers.labels[answers.labels >= 0]))
    classes = [loaded.metric.classes[one] for one in present.tolist()]
    probabilities, authors = answers.probabilities[:, present].astype(float), answers.clusters
    labels = np.where(
        answers.labels == NO_LABEL, NO_LABEL, np.searchsorted(present, answers.labels)
    )
    is_labelled, is_new = labels != NO_LABEL, ~answers.is_seen
    sample = probabilities[is_new], is_labelled[is_new], authors[is_new]
    if is_labelled.any() and chance_of_a_random_sample(*sample) < _NOT_BY_CHANCE:
        notes.add(
            "Warning: the labelled posts differ from the others by more than chance, so they are "
            "no random sample, and the shares go without their labels."
        )
        labels, is_labelled = np.full_like(labels, NO_LABEL), np.zeros_like(is_labelled)
    reference = (
        np.vstack([validation.probabilities[:, present], probabilities[is_labelled]]),
        np.append(np.searchsorted(present, validation.labels), labels[is_labelled]),
        np.append(validation.authors, validation.authors.max() + 1 + authors[is_labelled]),
    )
    adjusted, found, rows = AdjustedCount.of(*reference), dict[str, Shares](), []
    by_group = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
    for name, own in zip(groups.names, by_group, strict=False):
        if not len(own):
            continue
        if is_sampled := is_labelled[own].sum() >= min(_LEAST_LABELLED, len(own)):
            found[name] = prediction_powered(probabilities[own], labels[own], authors[own])
        else:
            found[name] = adjusted.shares(probabilities[own], authors[own])
        counted = [np.mean(answers.answers[own] == one) for one in present]
        figures = np.round([*found[name], counted], 4).T.tolist()
        basis = len(own), _SAMPLED if is_sampled else _STABLE
        rows += [[name, label, *one, *basis] for label, one in zip(classes, figures, strict=True)]
    write_csv(path, _HEADER, rows)
    picture = shares_picture(found, classes, groups.period)
    for file in files_of(path)[1:]:
        with writing_output(file) as partial:
            partial.write_bytes(picture.rendered(file.suffix[1:]))
    used, sizes = {str(row[-1]) for row in rows}, np.bincount(reference[1], minlength=len(classes))
    for name in sorted(used):
        notes.add(f"Shares marked {name} assume that {_ASSUMPTIONS[name]}")
    if _STABLE in used and sizes.min() < _LEAST_OF_A_CLASS:
        notes.add(
            f"Warning: only {sizes.min()} labelled posts show how the model errs on "
            f"{classes[sizes.argmin()]}, so the shares are rough. --to_label draws more."
        )
    return _table(rows)


def _table(rows: Sequence[Sequence]) -> Table:
    shown = [
        [
            group,
            label,
            f"{share:.1%}",
            f"{low:.1%} to {high:.1%}",
            f"{counted:.1%}",
            f"{n:,}",
            basis,
        ]
        for group, label, share, low, high, counted, n, basis in rows[:_ROWS_PRINTED]
    ]
    header = "Group", "Label", "Share", "95% interval", "Counted", "Posts", "Assumes"
    legend = ["Counted is the share of the predicted labels, which the model's errors bias."]
    legend += [f"The file has all {len(rows):,} rows."] * (len(rows) > _ROWS_PRINTED)
    return Table("Class shares, corrected for the model's errors", shown, header, legend)
