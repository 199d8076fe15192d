"""The typed entries of results.json that a later command reads back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from statistics import fmean
from typing import Any, NamedTuple, Self


@dataclass(kw_only=True)
class Record:
    """What a job has found of one model. A list has an entry for each seed, None if it diverged."""

    validation: list[float | None] = field(default_factory=list)
    test: list[float | None] = field(default_factory=list)
    epochs: list[int] = field(default_factory=list)
    resumed_from: int = 0
    single_class_seeds: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    seconds: float | None = None
    details: dict[str, Any] = field(default_factory=dict)  # further entries, which are only shown

    @classmethod
    def from_json(cls, entries: Mapping[str, Any]) -> Self:
        names = {one.name.rstrip("_"): one.name for one in fields(cls)}
        details = {key: value for key, value in entries.items() if key not in names}
        return cls(**{names[key]: entries[key] for key in names.keys() & entries}, details=details)

    def to_json(self) -> dict[str, Any]:
        """Returns its entries, without the optional ones that it lacks."""
        entries = {
            one.name.rstrip("_"): getattr(self, one.name)
            for one in fields(self)
            if getattr(self, one.name) is not None or one.default is not None
        }
        return entries.pop("details") | entries


@dataclass(kw_only=True)
class ModelRecord(Record):
    """The record of a classifier."""

    out_of_fold: bool | None = None  # it has learned from the validation posts too
    validation_curves: list[list[float]] | None = None
    chosen: dict[str, Any] | None = None  # the settings that a search found
    trials: list[dict[str, Any]] | None = None


@dataclass(kw_only=True)
class EmbeddingRecord(Record):
    """The record of one of paper B's methods."""

    lambda_: float | None
    samples: dict[str, list[float]] | None = None  # by group of users: the scores of ten probes
    all_text: bool | None = None  # it has been trained again, on the held-out posts too


class SavedRungs(NamedTuple):
    """The rungs that `predict` serves. The checkpoint of the top one holds the lower ones."""

    folder: str
    test: dict[str, float]  # each rung's score, from the lowest up


class Digests(NamedTuple):
    """Digests of all the data that a job's models read, so that no other data continues it."""

    corpus: str | None
    word_vectors: str | None = None
    extra: Mapping[str, str] = {}  # by the words with which a message names each


def best_on_validation(records: Mapping[str, Record], among: Sequence[str]) -> str | None:
    """Returns the model with the highest mean validation score, or in a tie the later one."""

    def mean_score(name: str) -> float:
        return fmean(score for score in records[name].validation if score is not None)

    return max((name for name in reversed(among) if name in records), key=mean_score, default=None)
