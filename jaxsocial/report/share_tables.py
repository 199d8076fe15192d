"""Tables of class shares, and of their differences between groups."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.evaluation.shares import Shares
from jaxsocial.report.text import ReportTable

COLUMNS = "group", "label", "share", "low", "high", "counted", "posts", "assumes"
_ROWS_PRINTED, _MOST_GROUPS_PAIRED = 60, 50


class Estimate(NamedTuple):
    shares: Shares | None  # None if nothing corrects the count
    counted: np.ndarray  # the shares of the predicted labels
    posts: int
    assumes: str


def rows_of(estimates: Mapping[str, Estimate], classes: Sequence[str]) -> Iterator[list[Any]]:
    for group, (shares, counted, posts, assumes) in estimates.items():
        figures = np.round(shares, 4).T.tolist() if shares else [[None] * 3] * len(classes)
        for label, numbers, count in zip(classes, figures, counted.round(4).tolist(), strict=True):
            yield [group, label, *numbers, count, posts, assumes]


def difference_rows(estimates: Mapping[str, Estimate], classes: Sequence[str]) -> list[list[Any]]:
    """Compares every pair of groups or, if there are many, each group with the one before it."""
    groups = {name: estimate.shares for name, estimate in estimates.items() if estimate.shares}
    are_few = len(groups) <= _MOST_GROUPS_PAIRED
    rows = []
    for other, group in (
        itertools.combinations(groups, 2) if are_few else itertools.pairwise(groups)
    ):
        figures = np.round(groups[group].minus(groups[other]), 4).T.tolist()
        rows += [[group, other, label, *own] for label, own in zip(classes, figures, strict=True)]
    return rows


def shares_table(
    estimates: Mapping[str, Estimate], classes: Sequence[str], unit: str
) -> ReportTable:
    rows, shown = list(rows_of(estimates, classes)), []
    for group, label, share, low, high, counted, posts, assumes in rows[:_ROWS_PRINTED]:
        figures = ["", ""] if share is None else [f"{share:.1%}", f"{low:.1%} to {high:.1%}"]
        shown.append([group, label, *figures, f"{counted:.1%}", f"{posts:,}", assumes])
    header = "Group", "Label", "Share", "95% interval", "Counted", "Posts", "Assumes"
    legend = [
        "An interval is about the posts that were given, and not about any others.",
        "Counted is the share of the predicted labels, which the model's errors bias.",
        *["Each author counts once, and is split by their posts' classes."] * (unit == "author"),
        *_cut_short(rows),
    ]
    return ReportTable(f"Class shares of the {unit}s", shown, header, legend)


def differences_table(rows: Sequence[Sequence[Any]]) -> ReportTable:
    shown = [
        [*names, f"{100 * difference:+.1f}", f"{100 * low:+.1f} to {100 * high:+.1f}"]
        for *names, difference, low, high in rows[:_ROWS_PRINTED]
    ]
    header = "Group", "Minus", "Label", "Difference", "95% interval"
    legend = ["Each interval holds by itself: of many, one in twenty may miss.", *_cut_short(rows)]
    return ReportTable("Differences between groups, in percentage points", shown, header, legend)


def _cut_short(rows: Sequence[Any]) -> list[str]:
    return [f"The CSV file has all {len(rows):,} rows."] * (len(rows) > _ROWS_PRINTED)
