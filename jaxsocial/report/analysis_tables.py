"""The tables of where a model fails, from analysis.json."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from jaxsocial.evaluation.bootstrap import rate_interval
from jaxsocial.report.text import ReportTable, answerer_title

Analysis = Mapping[str, Any]

_MOST_GROUPS = 30


def failure_tables(analysis: Analysis, corpus: str) -> list[ReportTable]:
    """Paper A's §6.3. A group may lack a class, so these give accuracy, not the task's metric."""
    entropy = (
        "Attention is the weight that the GAT gives each neighbour. Its entropy is 1 for an "
        "even spread, and 0 for all on one user."
    )
    return [
        _groups(analysis.get(key, []), f"Accuracy by {title}: {corpus}", key, [entropy])
        for key, title in (
            ("by_degree", "the author's number of neighbours"),
            ("by_neighbours", "whether the neighbours share the post's label"),
        )
    ]


def error_tables(
    analysis: Analysis, column: str, values: Mapping[str, str], corpus: str
) -> list[ReportTable]:
    """`values` has each post's entry in the user's column, by the post's id."""
    posts, groups = analysis["posts"], dict[str, list[int]]()
    for position, post in enumerate(posts["ids"]):
        groups.setdefault(values[post], []).append(position)
    ranked = sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))
    if others := ranked[_MOST_GROUPS:]:
        rest = f"({len(others):,} others)", [post for _, members in others for post in members]
        ranked = [*ranked[:_MOST_GROUPS], rest]
    errors = posts["errors"]
    rows = [
        [value[:80], f"{len(own):,}", *(f"{fmean(e[i] for i in own):.1%}" for e in errors.values())]
        for value, own in ranked
    ]
    header = [column, "Posts", *map(answerer_title, errors)]
    overall = ReportTable(f"Error rate by {column}: {corpus}", rows, header, key=f"errors-{column}")
    return [
        overall,
        *(_rates(posts, label, column, ranked, corpus) for label in posts.get("judged", ())),
    ]


def _rates(
    posts: Analysis, label: str, column: str, groups: Sequence[tuple[str, list[int]]], corpus: str
) -> ReportTable:
    number, authors = posts["judged"][label], np.array(posts["authors"])
    has_label = np.array(posts["labels"]) == number
    is_wrong = {
        name: (np.array(one) == number) != has_label for name, one in posts["answers"].items()
    }

    def rate(wrong: np.ndarray, among: np.ndarray) -> str:
        if not len(among):
            return "n/a"
        low, high = rate_interval(wrong[among], authors[among])
        return f"{wrong[among].mean():.1%} ({low:.0%} to {high:.0%}) of {len(among):,}"

    rows = [
        [
            value[:80],
            answerer_title(name),
            *(rate(wrong, own[has_label[own] == has]) for has in (False, True)),
        ]
        for value, own in ((value, np.array(members)) for value, members in groups)
        for name, wrong in is_wrong.items()
    ]
    legend = [
        f"A false positive is another post that is taken for {label}, and a false negative a post "
        "of that label that is missed. The 95% intervals allow for posts that share an author."
    ]
    header = column, "Model", "False-positive rate", "False-negative rate"
    return ReportTable(
        f"Errors about {label} by {column}: {corpus}", rows, header, legend, f"rates-{column}"
    )


def _groups(groups: Sequence[Analysis], title: str, key: str, legend: list[str]) -> ReportTable:
    names = list(groups[0]["accuracy"]) if groups else []
    attends, compared = any(group["entropy"] is not None for group in groups), len(names) == 2
    rows = []
    for group in groups:
        scores = list(group["accuracy"].values())
        row = [group["group"], f"{group['posts']:,}", *(f"{score:.3f}" for score in scores)]
        row += [f"{scores[-1] - scores[0]:+.3f}"] * compared
        rows.append(row + ["" if group["entropy"] is None else f"{group['entropy']:.2f}"] * attends)
    header = [
        "Neighbours",
        "Posts",
        *map(answerer_title, names),
        *["Gain"] * compared,
        *["Entropy"] * attends,
    ]
    return ReportTable(title, rows, header, legend * attends, key, "paper A's section 6.3")
