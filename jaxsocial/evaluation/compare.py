"""`jaxsocial.compare`: the verdict's test, for any two sets of predictions."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from jaxsocial.errors import InputError
from jaxsocial.evaluation.comparison import Gain, gain_of, units_of
from jaxsocial.evaluation.metrics import METRICS, Metric


def compare(
    labels: Iterable[Any],
    first: Iterable[Any],
    second: Iterable[Any],
    authors: Iterable[Any] | None = None,
    metric: str = "macro_f1",
) -> Gain:
    """Tests how much better `second` predicts the `labels` than `first` does.

    Returns the gain, with its 95% interval and the p-value of a paired permutation test that is
    clustered by author. Each argument has one entry for each post. Without `authors`, all posts
    count as independent. Posts whose author is missing count as by one person. `metric` is
    accuracy, macro_f1, mean_recall or f1:LABEL[,LABEL].
    """
    columns = {"labels": _as_text(labels), "first": _as_text(first), "second": _as_text(second)}
    for name, column in columns.items():
        if None in column:
            raise InputError(f"`{name}` has no value at position {column.index(None)}.")
    author_names = None if authors is None else _as_text(authors)
    given = columns if author_names is None else columns | {"authors": author_names}
    sizes = {name: len(column) for name, column in given.items()}
    if len({*sizes.values()}) > 1 or not sizes["labels"]:
        raise InputError(
            f"each argument needs one entry for each post, but their sizes are {sizes}."
        )
    classes, numbers = np.unique(np.array([*columns.values()], str), return_inverse=True)
    truth, before, after = numbers.reshape(3, -1)
    for name, predicted in (("first", before), ("second", after)):
        if len(np.unique(truth)) > 1 and not np.isin(predicted, truth).any():
            raise InputError(
                f"`{name}` has values such as {str(classes[predicted[0]])!r}, and `labels` such "
                f"as {str(classes[truth[0]])!r}. Give predicted labels, spelled as those are."
            )
    if not (chosen := Metric.named(metric, classes.tolist())):
        raise InputError(f"metric={metric!r} is not {METRICS} {','.join(classes[:20])}.")
    units = np.arange(len(truth)) if author_names is None else units_of(author_names)
    return gain_of(chosen, truth, units, before, after)


def _as_text(values: Iterable[Any]) -> list[Any]:
    """Converts values to text, so 1, 1.0 and "1" are one label. A missing value becomes None."""

    def name(value: Any) -> str | None:
        is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
        is_gap = value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>"))
        return None if is_gap else str(int(value) if is_whole else value).strip() or None

    return list(map(name, values))
