"""From labels and splits as they are written to those of the task."""

import functools
from collections import Counter
from dataclasses import dataclass, field

from jaxsocial.data.config import PostColumnsConfig
from jaxsocial.data.dataset import SPLITS
from jaxsocial.data.tables.records import Record
from jaxsocial.data.tasks import TASKS, canonical_label

_SPLITS = {split: split for split in SPLITS} | {
    "training": "train",
    "dev": "validation",
    "development": "validation",
    "val": "validation",
    "valid": "validation",
    "testing": "test",
}


@dataclass
class Labels:
    task: str
    reading: PostColumnsConfig
    skipped: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._canonical = functools.cache(lambda label: canonical_label(label, TASKS[self.task]))
        self.skipped.update(dict.fromkeys(map(self._canonical, self.reading.skip_labels or ()), 0))
        self._map = {
            self._canonical(old): self._canonical(new) or None
            for old, _, new in (pair.rpartition("=") for pair in self.reading.label_map or ())
        }

    def skips(self, record: Record) -> bool:
        """Counts the record, if so."""
        if self.skipped and (label := self._canonical(record.text("label") or "")) in self.skipped:
            self.skipped[label] += 1
            return True
        return False

    def of(self, record: Record) -> str | None:
        written = record.text("label")
        if written is None:
            return None
        canonical, allowed = self._canonical(written), TASKS[self.task].labels
        label = self._map.get(canonical, canonical)
        if label and allowed and label not in allowed:
            raise record.error(
                f"unknown label {written[:60]!r}. --task={self.task} takes {', '.join(allowed)}. "
                "--label_map=OLD=NEW renames a label, --skip_labels leaves its posts out, and "
                "--task=custom takes any."
            )
        return label

    def summary(self) -> str:
        counts = ", ".join(f"{count:,} {label}" for label, count in self.skipped.items())
        return f"Rows left out for their label: {counts}."


def split_of(record: Record) -> str | None:
    written = record.text("split")
    if written and written.lower() not in _SPLITS:
        raise record.error(f"unknown split {written[:60]!r}. Use {', '.join(SPLITS)}.")
    return written and _SPLITS[written.lower()]
