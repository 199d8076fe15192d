"""The tables of where a model fails, from analysis.json."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from jaxsocial.report.text import Table, model_title

Analysis = Mapping[str, Any]

_MOST_GROUPS = 30


def failure_tables(analysis: Analysis, corpus: str) -> list[Table]:
    """Paper A's §6.3. A group may lack a class, so these give accuracy, not the task's metric."""
    entropy = "Entropy is that of the GAT's attention: 1 for an even spread, and 0 for one user."
    return [
        _groups(analysis.get(key, []), f"Accuracy by {title}: {corpus}", first, [entropy])
        for key, title, first in (
            ("by_degree", "the author's number of neighbours", "Neighbours"),
            ("by_neighbours", "whether the neighbours share the post's label", "Neighbours"),
        )
    ]


def error_table(analysis: Analysis, column: str, values: Mapping[str, str], corpus: str) -> Table:
    """`values` has each post's entry in the user's column, by the post's id."""
    groups: dict[str, list[int]] = {}
    for position, post in enumerate(analysis["posts"]["ids"]):
        groups.setdefault(values[post], []).append(position)
    ranked = sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))
    if others := ranked[_MOST_GROUPS:]:
        rest = f"({len(others):,} others)", [post for _, posts in others for post in posts]
        ranked = [*ranked[:_MOST_GROUPS], rest]
    errors = analysis["posts"]["errors"]
    rows = [
        [
            value[:80],
            f"{len(posts):,}",
            *(f"{fmean(e[i] for i in posts):.1%}" for e in errors.values()),
        ]
        for value, posts in ranked
    ]
    return Table(
        f"Error rate by {column}: {corpus}", rows, [column, "Posts", *map(model_title, errors)]
    )


def _groups(groups: Sequence[Analysis], title: str, first: str, legend: list[str]) -> Table:
    names = list(groups[0]["accuracy"]) if groups else []
    attends, compared = any(group["entropy"] is not None for group in groups), len(names) == 2
    rows = []
    for group in groups:
        scores = list(group["accuracy"].values())
        row = [group["group"], f"{group['posts']:,}", *(f"{score:.3f}" for score in scores)]
        row += [f"{scores[-1] - scores[0]:+.3f}"] * compared
        rows.append(row + ["" if group["entropy"] is None else f"{group['entropy']:.2f}"] * attends)
    header = [
        first,
        "Posts",
        *map(model_title, names),
        *["Gain"] * compared,
        *["Entropy"] * attends,
    ]
    return Table(title, rows, header, legend * attends)
