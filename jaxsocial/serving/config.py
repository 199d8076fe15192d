"""The settings of `export` and `predict`."""

from contextlib import suppress
from dataclasses import dataclass, field

from jaxsocial.data.config import LARGEST_SEED, PERIODS, NewTablesConfig
from jaxsocial.errors import InputError
from jaxsocial.estimators.table import MODEL_NAMES, RUNGS
from jaxsocial.report.config import UseConfig
from jaxsocial.settings import Settings, setting

MOST_TO_LABEL = 20_000
STABLE_ERRORS, RANDOM_SAMPLE = "stable_errors", "random_sample"


@dataclass(frozen=True)
class ThresholdConfig(Settings):
    threshold: str | None = setting(
        None, "The probability from which a post is --positive, or f1 to maximise validation F1."
    )
    precision: float | None = setting(
        None,
        "Choose a threshold with at least this precision on held-out posts, at 95% confidence.",
        1e-6,
        1,
    )
    positive: str | None = setting(None, "The label that a threshold is for. By default, hateful.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threshold and self.precision:
            raise InputError("give --threshold or --precision, and not both.")
        if self.positive and not (self.threshold or self.precision):
            raise InputError("--positive needs --threshold or --precision.")
        _ = self.fixed  # raises if --threshold is wrong

    @property
    def fixed(self) -> float | None:
        if self.threshold is None or self.threshold.lower() == "f1":
            return None
        with suppress(ValueError):
            if 0 <= float(self.threshold) <= 1:
                return float(self.threshold)
        raise InputError(f"--threshold={self.threshold} must be f1, or between 0 and 1.")


@dataclass(frozen=True)
class _ModelConfig(UseConfig):
    encoder: str | None = setting(
        None,
        "A model that the job trained, or one of its stacked models (rungs): text, with_author or "
        "with_network. By default the top rung, or without rungs the best model on validation.",
        choices=lambda: [*MODEL_NAMES, *RUNGS],
    )
    decision: ThresholdConfig = field(default_factory=ThresholdConfig)


@dataclass(frozen=True)
class ExportConfig(_ModelConfig):
    output: str | None = setting(None, "The folder to write.", is_place=True)
    personal_data: bool = setting(False, "Export even a model that holds users or their graph.")


@dataclass(frozen=True)
class GroupsConfig(Settings):
    group_by: str | None = setting(
        None,
        "A column, or day, week or month. Each group gets its own shares, and an equal part of a "
        "sheet.",
    )
    unit: str = setting(
        "post",
        "What counts once in a share, and has an equal chance on a sheet.",
        choices=("post", "author"),
    )

    def check_times(self, tables: NewTablesConfig) -> None:
        is_by_time = (self.group_by or "").strip().lower() in PERIODS
        if (tables.time_column or tables.time_format) and not is_by_time:
            raise InputError("--time_column and --time_format need --group_by=day, week or month.")


@dataclass(frozen=True)
class DesignConfig(GroupsConfig):
    data_seed: int = setting(0, "The seed with which a sheet is drawn.", 0, LARGEST_SEED)


@dataclass(frozen=True)
class FindingsConfig(Settings):
    title = "Findings"

    keep_columns: tuple[str, ...] | None = setting(
        None, "Columns of the posts to copy into the output, or all."
    )
    authors: str | None = setting(
        None, "A CSV file for each author's label. A graph for Gephi goes beside it.", is_place=True
    )
    shares: str | None = setting(
        None,
        "A CSV file for each class's share, corrected by a --labelled sample. A plot goes beside.",
        is_place=True,
    )
    assume: str | None = setting(
        None,
        "For --shares without a sheet: that the model errs as it did on validation, or that the "
        "posts with a label are a random sample.",
        choices=(STABLE_ERRORS, RANDOM_SAMPLE),
    )
    to_label: int | None = setting(
        None,
        "Make the output a sheet of this many posts to label, as `sample` does.",
        1,
        MOST_TO_LABEL,
    )
    design: DesignConfig = field(default_factory=DesignConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.shares or self.to_label):
            self.design.refuse_changes("needs --shares or --to_label")
        if self.assume and not self.shares:
            raise InputError("--assume needs --shares.")
        if self.assume == STABLE_ERRORS and self.design.unit == "author":
            raise InputError("--unit=author needs a sample, and cannot go with stable errors.")


@dataclass(frozen=True)
class PredictConfig(_ModelConfig):
    output: str | None = setting(None, "The CSV file to write.", is_place=True)
    posts: str | None = setting(None, "A table with text, and perhaps id, author and label.")
    edges: str | None = setting(None, "Edges to add to the study's graph.")
    timelines: str | None = setting(
        None, "Further posts of the authors, which inform the answers and get none themselves."
    )
    seed: int | None = setting(None, "Use one seed of the job's own model, and not their mean.", 0)
    explain: bool = setting(
        False, "Add what the author's other posts, and each word, contact and type of edge, change."
    )
    findings: FindingsConfig = field(default_factory=FindingsConfig)
    tables: NewTablesConfig = field(default_factory=NewTablesConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        findings, tables = self.findings, self.tables
        files = {"output": self.output, "authors": findings.authors, "shares": findings.shares}
        others = ".xlsx", ".parquet", ".json", ".jsonl", ".gz", ".gexf", ".png", ".pdf"
        for flag, file in files.items():
            is_workbook = findings.to_label and flag == "output"
            if (file or "").lower().endswith(others[bool(is_workbook) :]):
                raise InputError(f"--{flag}={file}: it is written as CSV, so name a .csv file.")
        if tables.case_sensitive_ids is not None:
            raise InputError("--case_sensitive_ids has no use here: ids count as in the study.")
        if tables.split_column:
            raise InputError("--split_column has no use here: every row gets a prediction.")
        findings.design.check_times(tables)
        if findings.to_label and self.explain:
            raise InputError(
                "a sheet of --to_label hides the model's answers, so has no --explain."
            )
