"""The settings of `embed`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from jaxsocial.data.config import MOST_SEEDS, DataConfig
from jaxsocial.data.tasks import TASKS
from jaxsocial.embeddings.config import FLAGS_OF_METHODS, METHODS, SocializedConfig, WalkGridConfig
from jaxsocial.errors import InputError
from jaxsocial.estimators.config import MAX_TOKENS
from jaxsocial.settings import setting
from jaxsocial.study.config import JobConfig
from jaxsocial.training.config import TrainingConfig

_OF_HIERARCHICAL = {"max_tokens", *TrainingConfig.flags()}


@dataclass(frozen=True)
class RatedDataConfig(DataConfig):
    task: str = setting("ratings", "The labels and their metric.", choices=tuple(TASKS))


@dataclass(frozen=True)
class EmbedConfig(JobConfig):
    command, stored_name = "embed", "EmbedConfig"
    model_flags = frozenset(_OF_HIERARCHICAL | SocializedConfig.flags() | WalkGridConfig.flags())

    corpus: RatedDataConfig = field(default_factory=RatedDataConfig)
    seeds: int = setting(3, "Runs of each method.", 1, MOST_SEEDS)
    method: tuple[str, ...] = setting(
        ("all",), "The methods to train, with commas between.", choices=(*METHODS, "all")
    )
    socialized: SocializedConfig = field(default_factory=SocializedConfig)
    all_text: bool = setting(
        False, "Once λ is chosen, also train on the held-out posts. The scores stay held out."
    )
    user_scale: float | None = setting(
        None,
        "The probe multiplies the author's vector by this (default: chosen on validation; the "
        "paper: 1).",
        0,
        1e6,
    )
    share: float = setting(1.0, "The share of each split that the tables use.", 1e-6, 1)
    search: bool = setting(False, "Choose the walks' settings on validation, and draw Figure 1.")
    grids: WalkGridConfig = field(default_factory=WalkGridConfig)
    attention: tuple[str, ...] | None = setting(
        None, "Also train these classifiers, for Table 6.", choices=("hcnn", "hlstm")
    )
    max_tokens: int | None = setting(None, MAX_TOKENS, 1, 100_000)
    training: TrainingConfig = field(default_factory=TrainingConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.corpus.folds and not self.corpus.fold:
            raise InputError("embed runs one fold at a time. Give --fold with --folds.")
        if not self.search:
            self.grids.refuse_changes("needs --search")
        if not self.attention:
            self.training.refuse_changes(
                "only shapes the classifiers of --attention. The vectors have --epochs and "
                "--cbow_learning_rate"
            )

    @property
    def written_models(self) -> Sequence[str]:
        return self.method

    def flags_read_by(self, models: Collection[str]) -> set[str]:
        flags = {flag for name in models for flag in FLAGS_OF_METHODS.get(name, ())}
        flags |= WalkGridConfig.flags() & {f"grid_{flag}" for flag in flags}
        return flags | (_OF_HIERARCHICAL if {"hcnn", "hlstm"} & {*models} else set())

    def also_naming(self, asked: Sequence[str], others: Sequence[str]) -> Self:
        methods = [name for name in others if name in METHODS]
        attention = (*(self.attention or ()), *(name for name in others if name not in METHODS))
        return replace(self, method=(*self.method, *methods), attention=attention or None)
