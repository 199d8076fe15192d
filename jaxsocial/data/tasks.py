"""The tasks: which labels each allows, and what it is scored by."""

import re
from collections.abc import Mapping
from typing import NamedTuple


class Task(NamedTuple):
    labels: tuple[str, ...]  # if empty, the labels of the training split are used
    metric: str
    synonyms: Mapping[str, str] = {}


TASKS = {
    "hate": Task(("normal", "hateful"), "f1:hateful"),
    "stance": Task(
        ("against", "neutral", "favor"), "f1:favor,against", {"none": "neutral", "favour": "favor"}
    ),
    "sentiment": Task(("negative", "neutral", "positive"), "mean_recall"),
    "ratings": Task(("1", "2", "3", "4", "5"), "accuracy"),
    "custom": Task((), "macro_f1"),
}


def canonical_label(label: str, task: Task) -> str:
    """Normalises a label, so that `FAVOR` equals `favor` and `5.0` equals `5`."""
    label = re.sub(r"^(-?\d+)\.0+$", r"\1", label.strip().lower())
    return task.synonyms.get(label, label)
