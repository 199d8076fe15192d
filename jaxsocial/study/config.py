"""The settings of `run`, and those that it shares with `embed`."""

from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

from jaxsocial.data.config import LARGEST_SEED, MOST_SEEDS, DataConfig
from jaxsocial.data.reads import Reads
from jaxsocial.embeddings.config import SocializedConfig
from jaxsocial.errors import InputError
from jaxsocial.estimators.config import BEST_FLAGS, ExtensionsConfig, ModelsConfig
from jaxsocial.estimators.table import (
    BEST,
    BEST_TEXT,
    COMPARED,
    ESTIMATORS,
    MODEL_NAMES,
    NETWORK,
    RUNG_READS,
    estimator_of,
    reads_of,
    rung_of,
)
from jaxsocial.runtime.config import RuntimeConfig
from jaxsocial.settings import Settings, setting
from jaxsocial.store.results import LATER_SETTINGS
from jaxsocial.users.table import GIVEN

# No stored work depends on these. best names what it keeps by its budget.
RUNTIME_FLAGS = frozenset(
    {*RuntimeConfig.flags(), "report", "control", "verdict", "baseline", "budget_minutes"}
    | {"learning_curve", "all_text"}
)
# These ask for another model than the one that would train, so they are refused if none reads them.
_NEED_A_READER = {*ExtensionsConfig.flags(), "edge_weights", "directed", "edge_types"}


@dataclass(frozen=True)
class JobConfig(Settings):
    title = "The job"
    command: ClassVar[str]
    stored_name: ClassVar[str]  # goes into the digest that names a default workdir
    model_flags: ClassVar[Set[str]]  # those that only some models read

    corpus: DataConfig = field(default_factory=DataConfig)
    seeds: int = setting(10, "Runs of each model.", 1, MOST_SEEDS)
    first_seed: int = setting(0, "The number of the first run.", 0, LARGEST_SEED)
    bfloat16: bool | None = setting(
        None,
        "Multiply matrices in bfloat16, which is the default on a GPU or TPU that has it. "
        "--nobfloat16 keeps full precision.",
    )
    report: bool = setting(True, "End with report.html. --noreport leaves it out.")
    runtime: RuntimeConfig = field(default_factory=RuntimeConfig)

    @property
    def seed_numbers(self) -> list[int]:
        return list(range(self.first_seed, self.first_seed + self.seeds))

    @property
    def written_models(self) -> Sequence[str]:
        """The models as the command lists them."""
        raise NotImplementedError

    def flags_read_by(self, models: Collection[str]) -> set[str]:
        """Returns the flags that these models read. A name that is no model's reads none."""
        raise NotImplementedError

    def unread_flags(self, models: Collection[str]) -> list[str]:
        unread, changes = self.model_flags - self.flags_read_by(models), self.changes()
        if changes.get("gat_vectors") == GIVEN and "user_vectors" in changes:  # implied
            del changes["gat_vectors"]
        inherited = LATER_SETTINGS[self.command].items()  # from a workdir, whatever its models
        return [
            flag for flag in changes if flag in unread and (flag, changes[flag]) not in inherited
        ]

    def reads_beside(self, stored: Collection[str]) -> Reads:
        """Returns what the job reads of a corpus, in a workdir that has the `stored` models.

        It refuses a flag that none of those or of the named models could serve.
        """
        return Reads.NOTHING

    def also_naming(self, asked: Sequence[str], others: Sequence[str]) -> Self:
        """Returns settings that name the `asked` models and the `others` of the workdir."""
        raise NotImplementedError


@dataclass(frozen=True)
class StudyConfig(JobConfig):
    command, stored_name, model_flags = "run", "StudyConfig", frozenset(ModelsConfig.flags())

    encoder: tuple[str, ...] | None = setting(
        None,
        "The models to train, with commas between. By default gat, or ling if there is no graph. "
        "all is the papers' models, and best the strongest ensemble that --budget_minutes allows.",
        choices=lambda: [*ESTIMATORS, BEST, "all"],
    )
    verdict: bool = setting(
        True,
        "With a model that reads the graph, test whether it helps. --noverdict saves the time.",
    )
    baseline: str | None = setting(
        None,
        "Your own text model's predictions for the validation and test posts, which the network "
        "must then add to: a table with id, and p_LABEL for each label.",
    )
    control: bool | None = setting(
        None,
        "Train the network's models again with the authors shuffled among the nodes. By default "
        "this happens only if there is a gain to check. --control always does it, and adds ling.",
    )
    learning_curve: bool = setting(
        False, "Show how the quick models' scores grow with the number of labelled posts."
    )
    models: ModelsConfig = field(default_factory=ModelsConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        models, is_best = self.models, set(self.encoder or ()) == {BEST}
        if not self.verdict and (self.baseline or self.control):
            raise InputError("--baseline and --control serve the verdict, which --noverdict omits.")
        if models.classifier.word_vectors and (models.extensions.text_encoder or is_best):
            raise InputError("--word_vectors is for the BiLSTM, which this job does not train.")
        if models.tuning.search and is_best:
            raise InputError(
                "best chooses its own settings. It has --budget_minutes, not --search."
            )
        if not models.tuning.search:
            models.tuning.refuse_changes("needs --search=paper, budget or grid")
        changed = models.changes()
        if both := [name for name in models.tuning.axes if name in changed]:
            name = both[0]
            raise InputError(f"the search varies --{name}. --grid_{name}={changed[name]} fixes it.")

    @property
    def named_models(self) -> list[str]:
        """The models to train, in the tables' order. The corpus may yet rule some out."""
        named = {*(self.encoder or ["gat"])}
        if self.control and named != {BEST}:
            named.add("ling")
        if "all" in named:
            named |= COMPARED.keys() - (set() if self.models.users.user_vectors else {GIVEN})
        return [name for name in MODEL_NAMES if name in named]

    def flags_read_by(self, models: Collection[str]) -> set[str]:
        estimators = (estimator_of(name, self.models) for name in models if name in ESTIMATORS)
        flags = {flag for estimator in estimators for flag in estimator.flags}
        return flags | BEST_FLAGS if BEST in models else flags

    @property
    def written_models(self) -> Sequence[str]:
        return self.encoder or ()

    def reads_beside(self, stored: Collection[str]) -> Reads:
        models = [name for name in MODEL_NAMES if name in (*self.named_models, *stored)]
        self._refuse_unread_flags(models)
        has_verdict = self.verdict and NETWORK in {rung_of(name, self.models) for name in models}
        if self.baseline and not has_verdict:
            raise InputError("--baseline serves a verdict, which needs a model such as gat.")
        reads = Reads.union(reads_of(name, self.models) for name in models)
        return reads | RUNG_READS if has_verdict or self.learning_curve else reads

    def _refuse_unread_flags(self, models: Collection[str]) -> None:
        socialized = SocializedConfig.flags()
        sources = [*models, str(self.models.users.gat_vectors)]
        for flag in self.unread_flags(models):
            if flag in socialized and not socialized & self.flags_read_by(sources):
                advice = " The classifier has --max_epochs, and node2vec the --n2v_ flags."
            elif flag == "user_vectors":
                advice = f" Under gat they need --gat_vectors={GIVEN}."
            elif flag in _NEED_A_READER:
                advice = " best chooses that itself." if BEST in models else ""
            else:
                continue
            readers = (name for name in MODEL_NAMES if flag in self.flags_read_by([name]))
            raise InputError(f"--{flag} is for --encoder={' or '.join(readers)}.{advice}")

    def also_naming(self, asked: Sequence[str], others: Sequence[str]) -> Self:
        others = [name for name in others if name != BEST_TEXT]
        return replace(self, encoder=(*(self.encoder or asked), *others)) if others else self
