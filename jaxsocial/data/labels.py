"""Converts labels and splits from their spelling in a table to the task's own."""

import functools
import re
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass, field

from jaxsocial.data.characters import normalized
from jaxsocial.data.config import PostColumnsConfig
from jaxsocial.data.dataset import SPLITS
from jaxsocial.data.tables.cells import Coded, structured
from jaxsocial.data.tables.headers import Columns, plain
from jaxsocial.data.tables.records import Record
from jaxsocial.data.tables.table import Table
from jaxsocial.data.tasks import TASKS, canonical_label
from jaxsocial.data.user_ids import PLACEHOLDERS
from jaxsocial.errors import InputError

_SPLITS = {split: split for split in SPLITS} | {
    "training": "train",
    "dev": "validation",
    "development": "validation",
    "val": "validation",
    "valid": "validation",
    "testing": "test",
}
_ONE_LABEL = " A post can have only one label: keep one, or make a study of each."
_SCORE = re.compile(r"-?0?[.,]\d*[1-9]\d*|-?\d(\.\d+)?e-\d+")
_SEVERAL = re.compile(r"[;|]")
# `none` and `NONE` are not missing values here, since several public corpora have such a class.
_MISSING = PLACEHOLDERS - {"none", "NONE"}


@dataclass
class Labels:
    task: str
    reading: PostColumnsConfig
    classes: Set[str] = frozenset()  # those of a trained model, which need no checks
    as_in_0_2: bool = False  # for a model of release 0.2.0, which took every cell as one label
    skipped: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._canonical = functools.cache(self._spelling)
        self.skipped.update(dict.fromkeys(map(self._canonical, self.reading.skip_labels or ()), 0))
        self._map = {
            self._canonical(old): self._canonical(new) or None
            for old, _, new in (pair.rpartition("=") for pair in self.reading.label_map or ())
        }
        names = map(plain, (self.reading.label_column or "").split(","))
        self._annotators = {f"label of {name}": (name,) for name in names if name}
        self._annotators = self._annotators if len(self._annotators) > 1 else {}
        self._known = {*self._map, *self.skipped, *self.classes}
        self._seen: set[str] = set()

    def among(self, columns: Columns) -> Columns:
        """Adds a column for each annotator, if --label_column lists several."""
        if not self._annotators:
            return columns
        return columns._replace(
            spellings={**columns.spellings, **self._annotators},
            required=[column for column in columns.required if column != "label"],
            flags={**columns.flags, "label": None},
        )

    def votes(self, record: Record) -> list[str] | None:
        """Returns the row's labels, one per filled label column, or None to skip the row."""
        columns = ["label"] if "label" in record.fields else self._annotators
        written = [cell for column in columns if (cell := self._written(record, column))]
        skipped = [label for label in map(self._canonical, written) if label in self.skipped]
        self.skipped.update(skipped)
        kept = [cell for cell in written if self._canonical(cell) not in self.skipped]
        votes = [label for cell in kept if (label := self.meaning(record, cell))]
        return None if skipped and not votes else votes

    def meaning(self, record: Record, written: str) -> str | None:
        canonical, allowed = self._canonical(written), TASKS[self.task].labels
        label = self._map.get(canonical, canonical)
        if label and allowed and label not in allowed:
            raise record.error(
                f"unknown label {written[:60]!r}. --task={self.task} takes {', '.join(allowed)}. "
                "--label_map=OLD=NEW renames a label, --skip_labels leaves its posts out, and "
                "--task=custom takes any." + _why_not_a_class(written)
            )
        is_checked = allowed or canonical in self._known
        if not is_checked and written not in self._seen and not self.as_in_0_2:
            self._seen.add(written)
            if what := _why_not_a_class(written):
                raise record.error(
                    f"the label {written[:60]!r} would be a class of its own.{what} If it is a "
                    f"class, name it: --label_map='{written[:60]}=NAME'."
                )
        return label

    def check(self, table: Table) -> None:
        """Checks the label columns and the labels seen, after the whole table has been read."""
        missing = [
            name for column, (name,) in self._annotators.items() if column not in table.found
        ]
        if missing and table.rows and "label" not in table.found:
            raise InputError(
                f"{table.source}: no '{missing[0]}' column, which --label_column names."
            )
        seen = set(map(self._canonical, self._seen))
        for label in sorted(seen):
            if len(parts := label.split(",")) > 1 and seen >= set(map(self._canonical, parts)):
                raise InputError(
                    f"{table.source}: the label {label[:60]!r} would be a class of its own."
                    f"{_ONE_LABEL} --label_map or --skip_labels takes it in double quotes."
                )

    def _spelling(self, label: str) -> str:
        label = label if self.as_in_0_2 else normalized("NFKC", label)
        return canonical_label(label, TASKS[self.task])

    def _written(self, record: Record, column: str) -> str | None:
        cell = record.fields.get(column)
        if isinstance(cell, Coded):
            is_named = str(cell.code) in self._map.keys() | self.skipped.keys()
            cell = cell.code if is_named or self.as_in_0_2 else cell
        elif isinstance(items := self._parsed_cell(cell), list):
            if len(items) > 1:
                raise record.error(f"it has the labels {str(cell)[:60]}.{_ONE_LABEL}")
            cell = items[0] if items else None
        return record.holding("label", cell).text("label")

    def _parsed_cell(self, cell: object) -> object:
        """Parses a cell that holds a list. A known label stays whole, even if it has brackets."""
        if isinstance(cell, str) and (cell in _MISSING or self._canonical(cell) in self._known):
            return cell
        return cell if self.as_in_0_2 else structured(cell)

    def summary(self) -> str:
        counts = ", ".join(f"{count:,} {label}" for label, count in self.skipped.items())
        return f"Rows left out for their label: {counts}."


def _why_not_a_class(written: str) -> str:
    """Returns a hint if the label looks like a missing value, a score or several labels."""
    if written in _MISSING:
        return f" If it marks a post with no label, give --label_map='{written}='."
    if _SCORE.fullmatch(written.lower()):
        return " It looks like a score. Make classes of the scores first, as by a threshold."
    return _ONE_LABEL * bool(_SEVERAL.search(written))


def split_of(record: Record) -> str | None:
    written = record.text("split")
    if written and written.lower() not in _SPLITS:
        raise record.error(f"unknown split {written[:60]!r}. Use {', '.join(SPLITS)}.")
    return written and _SPLITS[written.lower()]
