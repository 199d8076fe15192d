"""The settings of `sample` and `measure`."""

from dataclasses import dataclass, field

from jaxsocial.data.config import NewTablesConfig
from jaxsocial.data.tasks import TASKS
from jaxsocial.errors import InputError
from jaxsocial.serving.config import MOST_TO_LABEL, RANDOM_SAMPLE, DesignConfig, GroupsConfig
from jaxsocial.settings import Settings, setting


@dataclass(frozen=True)
class PileConfig(Settings):
    data: str | None = setting(None, "The posts: a table, or a corpus folder.")
    edges: str | None = setting(None, "An edge list, in place of the folder's.")
    task: str = setting("custom", "The labels. With custom, any.", choices=tuple(TASKS))
    classes: tuple[str, ...] | None = setting(None, "The labels of a custom task, as in yes,no.")
    tables: NewTablesConfig = field(default_factory=NewTablesConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.classes and self.task != "custom":
            raise InputError(f"--task={self.task} has its own labels, so takes no --classes.")
        if self.tables.split_column:
            raise InputError("--split_column has no use here: every row counts.")

    def require(self, *flags: str) -> None:
        if lacking := [flag for flag in flags if getattr(self, flag) is None]:
            raise InputError(f"--{lacking[0]} is needed. See --help.")


@dataclass(frozen=True)
class SampleConfig(PileConfig):
    size: int = setting(200, "How many posts to draw.", 1, MOST_TO_LABEL)
    output: str | None = setting(None, "The sheet to write, as .csv or .xlsx.", is_place=True)
    workdir: str | None = setting(
        None, "A trained model. Posts that it is unsure of get a greater chance.", is_place=True
    )
    keep_columns: tuple[str, ...] | None = setting(
        None, "Columns of the posts to copy onto the sheet, or all."
    )
    design: DesignConfig = field(default_factory=DesignConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.design.check_times(self.tables)
        if self.output and not self.output.lower().endswith((".csv", ".xlsx")):
            raise InputError(f"--output={self.output} must end in .csv or .xlsx.")
        if self.workdir and (self.classes or self.task != "custom"):
            raise InputError(
                "the model of --workdir has its own labels. Give no --task or --classes."
            )


@dataclass(frozen=True)
class MeasureConfig(PileConfig):
    workdir: str | None = setting(None, "The folder for the shares and the report.", is_place=True)
    baseline: str | None = setting(
        None, "Another model's labels or probabilities by id. They help to predict, and no more."
    )
    assume: str | None = setting(
        None,
        "State that the labels at hand, without the blank rows, are a random sample.",
        choices=(RANDOM_SAMPLE,),
    )
    groups: GroupsConfig = field(default_factory=GroupsConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.groups.check_times(self.tables)
