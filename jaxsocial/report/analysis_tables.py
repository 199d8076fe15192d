"""The tables of the error analysis, from analysis.json."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from jaxsocial.evaluation.bootstrap import rate_interval
from jaxsocial.report.text import Json, ReportTable, model_title, rows_of

_MOST_GROUPS = 30
_BREAKDOWNS = {
    "by_degree": "Accuracy by the author's number of neighbours",
    "by_neighbours": "Accuracy by whether the neighbours share the post's label",
}


def accuracy_tables(analysis: Json) -> list[ReportTable]:
    """Tabulates accuracy as in paper A's §6.3, and not the metric, as a group may lack a class."""
    return [_accuracy(analysis[key], key) for key in _BREAKDOWNS if analysis.get(key)]


def error_tables(analysis: Json, column: str, values: Mapping[str, str]) -> list[ReportTable]:
    """Tabulates error rates by a --group_by column, whose `values` are keyed by post id."""
    posts = analysis["posts"]
    groups: dict[str, list[int]] = {}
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
    header = [column, "Posts", *map(model_title, errors)]
    overall = ReportTable(f"Error rate by {column}", rows, header, key=f"errors-{column}")
    return [overall, *(_rates(posts, label, column, ranked) for label in posts.get("judged", ()))]


def _rates(
    posts: Json, label: str, column: str, groups: Sequence[tuple[str, list[int]]]
) -> ReportTable:
    """Tabulates each group's false-positive and false-negative rates for one label."""
    number = posts["judged"][label]
    authors = np.array(posts["authors"])
    has_label = np.array(posts["labels"]) == number
    is_wrong = {
        name: (np.array(predicted) == number) != has_label
        for name, predicted in posts["answers"].items()
    }

    def rate(wrong: np.ndarray, among: np.ndarray) -> str:
        if not len(among):
            return "n/a"
        low, high = rate_interval(wrong[among], authors[among])
        return f"{wrong[among].mean():.1%} ({low:.0%} to {high:.0%}) of {len(among):,}"

    rows = []
    for value, positions in groups:
        members = np.array(positions)
        negatives, positives = members[~has_label[members]], members[has_label[members]]
        for name, wrong in is_wrong.items():
            rates = rate(wrong, negatives), rate(wrong, positives)
            rows.append([value[:80], model_title(name), *rates])
    legend = [
        f"A false positive is a post wrongly predicted as {label}, and a false negative a post of "
        "that label that is missed. The 95% intervals allow for posts that share an author."
    ]
    header = column, "Model", "False-positive rate", "False-negative rate"
    return ReportTable(f"Errors about {label} by {column}", rows, header, legend, f"rates-{column}")


def _accuracy(groups: Sequence[Json], key: str) -> ReportTable:
    columns = {
        "Neighbours": [group["group"] for group in groups],
        "Posts": [f"{group['posts']:,}" for group in groups],
    }
    scores = {name: [group["accuracy"][name] for group in groups] for name in groups[0]["accuracy"]}
    for name, accuracies in scores.items():
        columns[model_title(name)] = [f"{accuracy:.3f}" for accuracy in accuracies]
    if len(scores) == 2:
        columns["Gain"] = [f"{new - old:+.3f}" for old, new in zip(*scores.values(), strict=True)]
    legend = []
    if any(group["entropy"] is not None for group in groups):
        columns["Entropy"] = ["" if g["entropy"] is None else f"{g['entropy']:.2f}" for g in groups]
        legend.append(
            "Attention is the weight that the GAT gives each neighbour. Its entropy is 1 for an "
            "even spread, and 0 for all on one user."
        )
    source = "paper A's section 6.3"
    return ReportTable(_BREAKDOWNS[key], rows_of(columns), [*columns], legend, key, source)
