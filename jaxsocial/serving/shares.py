"""--shares: each class's share of all posts or of each group, as a table and a plot."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxsocial.data.new_posts import NewPosts
from jaxsocial.data.tables.headers import in_natural_order, plain
from jaxsocial.data.times import days_of
from jaxsocial.errors import InputError
from jaxsocial.report.text import ReportTable
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving.answers import Answers
from jaxsocial.serving.config import PERIODS
from jaxsocial.serving.loaded import Loaded
from jaxsocial.serving.share_estimates import estimates_of
from jaxsocial.store.outputs import write_csv, writing_output

START = "group,label,share,"
_HEADER = "group", "label", "share", "low", "high", "counted", "posts", "assumes"
_ALL, _BLANK = "all", "(blank)"
_MOST_CLASSES, _MOST_GROUPS, _ROWS_PRINTED = 50, 20_000, 60


class Groups(NamedTuple):
    names: list[str]  # in the order of the output
    numbers: np.ndarray  # the group of each value as written
    period: str | None


class Grouping(NamedTuple):
    column: str | None = None
    period: str | None = None
    time_format: str | None = None

    @classmethod
    def of(cls, group_by: str | None, posts: NewPosts, classes: Sequence[str]) -> "Grouping":
        """Resolves --group_by. A column that is named like a period, such as week, comes first."""
        if len(classes) > _MOST_CLASSES:
            raise InputError(f"--shares takes {_MOST_CLASSES} classes, and not {len(classes)}.")
        columns = set(map(plain, posts.column_names)) if plain(group_by) in PERIODS else set()
        if not columns or (plain(group_by) in columns and not posts.given.time_column):
            return cls(group_by)
        for name in posts.spellings("time"):
            if {name, name.partition(".")[0]} & columns:
                return cls(name, plain(group_by), posts.reading.time_format)
        raise InputError(
            f"--group_by={group_by}: {posts.source} has no '{posts.spellings('time')[0]}' column. "
            "Name the posts' times with --time_column."
        )

    def groups(self, written: Sequence[str]) -> Groups:
        """Groups values, ignoring case, or by period. A week is named after its Monday."""
        named = dict(zip(written, written, strict=True)) | {"": _BLANK if self.column else _ALL}
        if self.period and (times := list(filter(None, written))):
            days = days_of(times, self.time_format)
            mondays = np.busday_offset(days, 0, roll="backward", weekmask="Mon")
            starts = {"day": days, "week": mondays, "month": days.astype("datetime64[M]")}
            named |= zip(times, map(str, starts[self.period]), strict=True)
        first = {plain(named[value]): named[value] for value in reversed(written)}
        if len(first) > _MOST_GROUPS:
            raise InputError(
                f"--group_by gives {len(first):,} groups; the limit is {_MOST_GROUPS:,}."
            )
        keys = sorted(first, key=in_natural_order)
        numbers = {key: number for number, key in enumerate(keys)}
        group_of_value = np.array([numbers[plain(named[value])] for value in written])
        return Groups([first[key] for key in keys], group_of_value, self.period)


def files_of(table: Path) -> list[Path]:
    return [table, table.with_suffix(".png"), table.with_suffix(".pdf")]


def write_shares(
    path: Path, answers: Answers, groups: Groups, loaded: Loaded, notes: Notes
) -> ReportTable:
    from jaxsocial.report.share_figures import shares_picture  # matplotlib is slow to import

    # Pooled answers err less the more an author wrote, so their validation errors would not hold.
    numbered = answers._replace(groups=groups.numbers[answers.groups], probabilities=answers.alone)
    validation = loaded.validation._replace(probabilities=loaded.validation.alone)
    present, estimates = estimates_of(numbered, validation, loaded.metric.classes, notes)
    classes, rows = [loaded.metric.classes[label] for label in present], []
    for group, estimate in estimates.items():
        figures = np.round([*estimate.shares, estimate.counted], 4).T.tolist()
        rows += [
            [groups.names[group], label, *numbers, estimate.posts, estimate.assumes]
            for label, numbers in zip(classes, figures, strict=True)
        ]
    found = {groups.names[group]: estimate.shares for group, estimate in estimates.items()}
    write_csv(path, _HEADER, rows)
    picture = shares_picture(found, classes, groups.period)
    for file in files_of(path)[1:]:
        with writing_output(file) as partial:
            partial.write_bytes(picture.rendered(file.suffix[1:]))
    return _table(rows)


def _table(rows: Sequence[Sequence]) -> ReportTable:
    shown = []
    for group, label, share, low, high, counted, posts, assumes in rows[:_ROWS_PRINTED]:
        figures = f"{share:.1%}", f"{low:.1%} to {high:.1%}", f"{counted:.1%}", f"{posts:,}"
        shown.append([group, label, *figures, assumes])
    header = "Group", "Label", "Share", "95% interval", "Counted", "Posts", "Assumes"
    legend = ["Counted is the share of the predicted labels, which the model's errors bias."]
    legend += [f"The file has all {len(rows):,} rows."] * (len(rows) > _ROWS_PRINTED)
    return ReportTable("Class shares, corrected for the model's errors", shown, header, legend)
