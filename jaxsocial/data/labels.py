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
_MISSING_CODE = re.compile(r"\.[a-z_]?|-(7{2,}|8{2,}|9+)|9{3,}|\?+|--+")
# Columns in which Prodigy, Mechanical Turk, Label Studio and Appen take a row's label back.
_REVIEWS = {
    "answer": {"reject", "ignore"},
    "assignmentstatus": {"rejected"},
    "was_cancelled": {"true"},
    "_tainted": {"true"},
}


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
        """Adds the columns that reject labels, and those of several annotators."""
        used = {name for names in columns.spellings.values() for name in names}
        reviews = {f"review by {name}": (name,) for name in _REVIEWS.keys() - used}
        columns = columns._replace(spellings={**columns.spellings, **reviews})
        if not self._annotators:
            return columns
        return columns._replace(
            spellings={**columns.spellings, **self._annotators},
            required=[column for column in columns.required if column != "label"],
            flags={**columns.flags, "label": None},
        )

    def votes(self, record: Record) -> list[str] | None:
        """Returns the row's labels, one per filled label column, or None to skip the row."""
        columns = [column for column in self._annotators if column in record.fields] or ["label"]
        written = [cell for column in columns for cell in self._written(record, column)]
        if written and _is_rejected(record):
            self.skipped["rejected"] += 1
            return []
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
        if "-" in seen and "+" not in seen:
            raise InputError(
                f"{table.source}: the label '-' would be a class of its own. If it marks a post "
                "with no label, give --label_map=-= and, if it is a class, --label_map=-=NAME."
            )
        for label in sorted(seen):
            if len(parts := label.split(",")) > 1 and seen >= set(map(self._canonical, parts)):
                raise InputError(
                    f"{table.source}: the label {label[:60]!r} would be a class of its own."
                    f"{_ONE_LABEL} --label_map or --skip_labels takes it in double quotes."
                )

    def _spelling(self, label: str) -> str:
        label = label if self.as_in_0_2 else normalized("NFKC", label)
        return canonical_label(label, TASKS[self.task])

    def _written(self, record: Record, column: str) -> list[str]:
        """Returns the cell's label, or one for each annotator if it holds a list of their lists."""
        cell = record.fields.get(column)
        if isinstance(cell, Coded):
            is_named = str(cell.code) in self._map.keys() | self.skipped.keys()
            cell = cell.code if is_named or self.as_in_0_2 else cell
        elif isinstance(items := self._parsed_cell(cell), list):
            has_annotators = any(isinstance(item, list) for item in items)
            lists = [*map(_flattened, items if has_annotators else [items])]
            if any(len(labels) > 1 for labels in lists):
                raise record.error(f"it has the labels {str(cell)[:60]}.{_ONE_LABEL}")
            cells = [record.holding("label", labels[0]) for labels in lists if labels]
            return [label for one in cells if (label := one.text("label"))]
        return [label] if (label := record.holding("label", cell).text("label")) else []

    def _parsed_cell(self, cell: object) -> object:
        """Parses a cell that holds a list. A known label stays whole, even if it has brackets."""
        if isinstance(cell, str) and (cell in _MISSING or self._canonical(cell) in self._known):
            return cell
        return cell if self.as_in_0_2 else structured(cell)

    def summary(self) -> str:
        counts = ", ".join(f"{count:,} {label}" for label, count in self.skipped.items())
        return f"Labels that do not count: {counts}."


def _is_rejected(record: Record) -> bool:
    cells = ((record.fields.get(f"review by {name}"), words) for name, words in _REVIEWS.items())
    return any(cell is not None and plain(cell) in words for cell, words in cells)


def _flattened(item: object) -> list[object]:
    if isinstance(item, list):
        return [inner for one in item for inner in _flattened(one)]
    return [] if item is None else [item]


def _why_not_a_class(written: str) -> str:
    """Returns a hint if the label looks like a missing value, a score or several labels."""
    if written in _MISSING or _MISSING_CODE.fullmatch(written):
        return f" If it marks a post with no label, give --label_map='{written}='."
    if " " in written and written.endswith("?"):
        return " It looks like a question. If the row describes the columns, delete it."
    if _SCORE.fullmatch(written.lower()):
        return " It looks like a score. Make classes of the scores first, as by a threshold."
    return _ONE_LABEL * bool(_SEVERAL.search(written))


def split_of(record: Record) -> str | None:
    written = record.text("split")
    if written and written.lower() not in _SPLITS:
        raise record.error(f"unknown split {written[:60]!r}. Use {', '.join(SPLITS)}.")
    return written and _SPLITS[written.lower()]
