"""Reads --baseline: the predictions of the user's own text model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxsocial.data.config import DataConfig
from jaxsocial.data.dataset import Post
from jaxsocial.data.labels import Labels
from jaxsocial.data.tables.headers import Columns, plain
from jaxsocial.data.tables.records import Record
from jaxsocial.data.tables.table import Source, Table
from jaxsocial.data.tasks import TASKS, canonical_label
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

_MIN_PROBABILITY = 1e-4
_PROBABILITY_OF_HARD_LABEL = 0.9


def read_baseline(
    path: Path, posts: Sequence[Post], classes: Sequence[str], config: DataConfig, notes: Notes
) -> np.ndarray:
    """Returns [posts, classes] probabilities, from p_LABEL columns or else predicted labels."""
    found = _by_id(path, ("prediction",), posts, classes, config, notes)
    if missing := [post for post in posts if post.id not in found]:
        raise InputError(
            f"--baseline={path} lacks {len(missing):,} of the {len(posts):,} validation and test "
            f"posts, such as the {missing[0].split} post {missing[0].id}. It needs both, "
            "since its weight is fitted on the validation posts."
        )
    return np.maximum([found[post.id] for post in posts], _MIN_PROBABILITY)


def read_guesses(
    source: Source, posts: Sequence[Post], classes: Sequence[str], config: DataConfig, notes: Notes
) -> np.ndarray:
    """Returns a model's probabilities as `measure` takes them. A post that it lacks gets zeros."""
    found = _by_id(source, ("prediction", "label"), posts, classes, config, notes, may_abstain=True)
    if not found:
        raise InputError(f"--baseline={source} has a class for no post, such as {posts[0].id}.")
    if lacking := sum(post.id not in found for post in posts):
        notes.add(f"--baseline has no class for {lacking:,} of {len(posts):,} posts.")
    nothing = np.zeros(len(classes))
    return np.array([found.get(post.id, nothing) for post in posts])


def _by_id(
    source: Source,
    answer_columns: Sequence[str],
    posts: Sequence[Post],
    classes: Sequence[str],
    config: DataConfig,
    notes: Notes,
    may_abstain: bool = False,
) -> dict[str, np.ndarray]:
    spellings = {"id": ("id", plain(config.reading.id_column or "id")), "label": answer_columns}
    columns = Columns(spellings, ["id"], keeps_others=True)
    table = Table(source, columns, config.reading.format_of("baseline"))
    labels = Labels(config.task, config.reading, {*classes})
    wanted, failure = {post.id for post in posts}, None
    found: dict[str, np.ndarray] = {}
    for record in table:
        if (post := record.filled("id")) not in wanted:
            continue
        try:
            row = _probabilities(record, classes, labels)
        except InputError as error:
            if not may_abstain:
                raise
            failure = failure or error
            continue
        if not np.array_equal(found.setdefault(post, row), row):
            raise record.error(f"the post {post} has other predictions above. Keep one row.")
    table.note_remarks(notes)
    if failure and not found:
        raise failure
    if failure:
        notes.add("Some rows of --baseline name no class.", example=f"The first is {failure}")
    return found


def _probabilities(record: Record, classes: Sequence[str], labels: Labels) -> np.ndarray:
    def class_of(label: str) -> str | None:
        """Returns the class that a label names. An exact class name wins over --label_map."""
        own = canonical_label(label, TASKS[labels.task])
        return own if own in classes else labels.meaning(record, label)

    cells = {name[2:]: cell for name, cell in record.others.items() if name.startswith("p_")}
    answer, row = record.text("label"), np.full(len(classes), np.nan)
    if not (cells or answer):
        raise record.error(f"expected a column such as p_{classes[0]}, or one named prediction.")
    for name, cell in (cells or {answer or "": _PROBABILITY_OF_HARD_LABEL}).items():
        if (label := class_of(name)) not in classes:
            raise record.error(f"{name!r} is none of the labels {', '.join(classes[:20])}.")
        try:
            value = float(str(cell).replace(",", "."))
        except ValueError:
            value = np.nan
        if not 0 <= value <= 1:
            raise record.error(f"p_{name} must be between 0 and 1, not {str(cell)[:40]!r}.")
        number = classes.index(str(label))
        row[number] = np.nan_to_num(row[number]) + value
    # Classes with no column share what is left.
    row[np.isnan(row)] = max(1 - np.nansum(row), 0) / max(np.isnan(row).sum(), 1)
    if not row.sum():
        raise record.error("its probabilities are all 0.")
    return row / row.sum()
