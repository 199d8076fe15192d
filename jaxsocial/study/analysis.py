"""analysis.json: what a report shows beyond results.json, so that it needs no corpus."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score, precision_recall_curve

from jaxsocial.estimators.table import AUTHOR, TEXT, text_alone
from jaxsocial.evaluation.bootstrap import clusters_of
from jaxsocial.evaluation.metrics import confusion_matrix
from jaxsocial.report.columns import checksum
from jaxsocial.store.records import best_on_validation
from jaxsocial.study.job import StudyJob
from jaxsocial.study.outcomes import Outcomes
from jaxsocial.study.rungs import network_model
from jaxsocial.study.scoring import Predictions

_MOST_CLASSES_DRAWN, _POINTS_ON_CURVE, _EXAMPLES, _LONGEST_EXAMPLE = 12, 100, 10, 400
_DEGREES = {"0": 0, "1": 1, "2–4": 2, "5–9": 5, "10–29": 10, "30–99": 30, "100+": 100}


def analyse(job: StudyJob, outcomes: Outcomes) -> dict[str, Any]:
    """Sets one model beside the text alone: the job's best of the network, or else its best."""
    posts, metric, classes = outcomes.posts, outcomes.metric, len(outcomes.metric.classes)
    focus = str(network_model(job) or best_on_validation(job.records, [*job.records]))
    shown = {focus: outcomes.models[focus]}
    if (alone := text_alone(focus)) in outcomes.models:
        shown = {alone: outcomes.models[alone], **shown}
    elif text := outcomes.rungs.get(TEXT):
        shown = {TEXT: text, **shown}
    answers = {name: one.answers for name, one in outcomes.rungs.items() if name != AUTHOR}
    answers |= {name: one.answers for name, one in shown.items()}
    judged = (
        [metric.flagged_class]
        if metric.flagged_class is not None
        else np.unique(posts.labels).tolist()
    )
    right = {name: np.mean(one.classes == posts.labels, axis=0) for name, one in shown.items()}

    def grouped(groups: Mapping[str, np.ndarray]) -> list[dict[str, Any]]:
        return [
            {
                "group": group,
                "posts": int(chosen.sum()),
                "accuracy": {name: float(own[chosen].mean()) for name, own in right.items()},
                "entropy": _mean_if_any(posts.entropy[chosen]),
            }
            for group, chosen in groups.items()
            if chosen.any() and posts.degrees.any()
        ]

    bins = np.digitize(posts.degrees, list(_DEGREES.values())) - 1
    drawn = shown if classes <= _MOST_CLASSES_DRAWN else {}
    return {
        **outcomes.inspection,
        "focus": focus,
        "confusion": {
            name: np.mean([confusion_matrix(posts.labels, run, classes) for run in one.classes], 0)
            .round(1)
            .tolist()
            for name, one in drawn.items()
        },
        "precision_recall": {
            name: {
                outcomes.metric.classes[label]: _curve(
                    posts.labels == label, one.ensemble[:, label]
                )
                for label in np.unique(posts.labels)
            }
            for name, one in drawn.items()
        },
        "by_degree": grouped({name: bins == number for number, name in enumerate(_DEGREES)}),
        "by_neighbours": grouped(
            {
                "Most share the label": posts.agreeing > 0.5,
                "Half or fewer do": (posts.agreeing > 0) & (posts.agreeing <= 0.5),
                "None does": posts.agreeing == 0,
                "No labelled neighbour": np.isnan(posts.agreeing),
            }
        ),
        "changed": _changed_posts(outcomes, *shown.values()) if len(shown) > 1 else None,
        "posts": {
            "ids": posts.ids.tolist(),
            "checksums": [checksum(text) if text else None for text in posts.texts],
            "authors": clusters_of(posts.authors.tolist()).tolist(),
            "labels": posts.labels.tolist(),
            "answers": {name: one.tolist() for name, one in answers.items()},
            "judged": {metric.classes[one]: one for one in judged[:_MOST_CLASSES_DRAWN]},
            "errors": {name: (1 - own).round(4).tolist() for name, own in right.items()},
        },
    }


def _mean_if_any(values: np.ndarray) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))


def _curve(is_positive: np.ndarray, probabilities: np.ndarray) -> dict[str, Any]:
    precision, recall, _ = precision_recall_curve(is_positive, probabilities)
    kept = np.unique(np.linspace(0, len(recall) - 1, _POINTS_ON_CURVE).round().astype(int))
    return {
        "precision": precision[kept].round(4).tolist(),
        "recall": recall[kept].round(4).tolist(),
        "average": float(average_precision_score(is_positive, probabilities)),
    }


def _changed_posts(outcomes: Outcomes, text: Predictions, social: Predictions) -> dict[str, Any]:
    """Lists the posts that only one of the two models gets right, the starkest first."""
    posts, classes = outcomes.posts, outcomes.metric.classes
    before, after = text.answers, social.answers
    shift = np.abs(social.ensemble - text.ensemble)[np.arange(len(before)), posts.labels]

    def examples(chosen: np.ndarray) -> dict[str, Any]:
        ranked = sorted(np.flatnonzero(chosen), key=lambda i: (not posts.texts[i], -shift[i]))
        one_each = {posts.authors[i] or i: i for i in reversed(ranked)}
        return {
            "count": len(ranked),
            "examples": [
                {
                    "id": posts.ids[i],
                    "author": posts.authors[i],
                    "text": posts.texts[i][:_LONGEST_EXAMPLE]
                    + "…" * (len(posts.texts[i]) > _LONGEST_EXAMPLE),
                    "label": classes[posts.labels[i]],
                    "before": classes[before[i]],
                    "after": classes[after[i]],
                }
                for i in ranked
                if one_each[posts.authors[i] or i] == i
            ][:_EXAMPLES],
        }

    return {
        "fixed": examples((after == posts.labels) & (before != after)),
        "broken": examples((before == posts.labels) & (before != after)),
    }
