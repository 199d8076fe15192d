"""The settings of `export` and `predict`."""

from contextlib import suppress
from dataclasses import dataclass, field

from jaxsocial.data.config import TablesConfig
from jaxsocial.errors import InputError
from jaxsocial.estimators.table import ESTIMATORS
from jaxsocial.report.config import UseConfig
from jaxsocial.settings import setting


@dataclass(frozen=True)
class _ModelConfig(UseConfig):
    encoder: str | None = setting(
        None, "The model. By default the best on validation.", choices=ESTIMATORS
    )


@dataclass(frozen=True)
class ExportConfig(_ModelConfig):
    output: str | None = setting(None, "The folder to write.", is_place=True)
    personal_data: bool = setting(
        False, "Export even a model that holds each user's training labels."
    )


@dataclass(frozen=True)
class PredictConfig(_ModelConfig):
    output: str | None = setting(None, "The CSV file to write.", is_place=True)
    posts: str | None = setting(None, "A table with text, and perhaps id, author and label.")
    edges: str | None = setting(None, "Edges to add to the study's graph.")
    seed: int | None = setting(None, "Use this seed's model, and not the mean of all.", 0)
    explain: bool = setting(
        False, "Add the words, contacts and types of edge that move each answer most."
    )
    threshold: str | None = setting(
        None, "The probability at which a post gets --positive, or f1 for validation's best."
    )
    precision: float | None = setting(
        None,
        "Choose a threshold that validation shows, with 95% confidence, to be this precise.",
        1e-6,
        1,
    )
    positive: str | None = setting(None, "The label that a threshold is for. By default, hateful.")
    tables: TablesConfig = field(default_factory=TablesConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threshold and self.precision:
            raise InputError("give --threshold or --precision, and not both.")
        if self.positive and not (self.threshold or self.precision):
            raise InputError("--positive needs --threshold or --precision.")
        if (self.output or "").lower().endswith((".xlsx", ".parquet", ".json", ".jsonl", ".gz")):
            raise InputError(f"--output={self.output}: predictions are CSV, so name a .csv file.")
        if self.tables.case_sensitive_ids is not None:
            raise InputError("--case_sensitive_ids has no use here: ids count as in the study.")
        if self.tables.split_column:
            raise InputError("--split_column has no use here: every row gets a prediction.")
        _ = self.fixed_threshold

    @property
    def fixed_threshold(self) -> float | None:
        if self.threshold is None or self.threshold.lower() == "f1":
            return None
        with suppress(ValueError):
            if 0 <= float(self.threshold) <= 1:
                return float(self.threshold)
        raise InputError(f"--threshold={self.threshold} must be f1, or between 0 and 1.")
