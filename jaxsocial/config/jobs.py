"""The settings of run and embed."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import ClassVar

from jaxsocial.config.extensions import BEST, BEST_TEXT, ExtensionsConfig
from jaxsocial.data.config import LARGEST_SEED, MOST_SEEDS, DataConfig
from jaxsocial.data.tasks import TASKS
from jaxsocial.embeddings.config import METHODS, Node2VecConfig, SocializedConfig, WalkGridConfig
from jaxsocial.errors import InputError
from jaxsocial.runtime.config import RuntimeConfig
from jaxsocial.settings import Settings, setting
from jaxsocial.training.config import SearchConfig, TrainingConfig

ENCODERS = ("frequency", "linear", "ling", "random", "pv", "n2v", "swe", "brw", "gat")
MODELS = (*ENCODERS, BEST_TEXT, BEST)


@dataclass(frozen=True)
class ModelConfig(Settings):
    title = "The classifier"

    word_vectors: str | None = setting(
        None,
        "A GloVe or word2vec file, or a gensim-data name such as glove-twitter-200. Without it, "
        "vectors are learned from the corpus.",
    )
    train_word_vectors: bool | None = setting(
        None, "Train the word vectors with the classifier. By default, only learned ones are."
    )
    word_dropout: float = setting(0.3, "Dropout rate of the word vectors.", 0, 0.95)
    max_tokens: int = setting(100, "The BiLSTM reads this many tokens of a post.", 1, 100_000)
    lstm_units: int = setting(50, "The BiLSTM's units in each direction.", 1, 4096)
    classifier_units: int = setting(50, "The classifier's hidden units.", 1, 4096)
    user_dimensions: int = setting(200, "The size of random, pv and n2v vectors.", 1, 4096)
    gat_units: int = setting(50, "The units of one attention head.", 1, 4096)
    gat_heads: int = setting(2, "Attention heads.", 1, 64)
    gat_vectors: str = setting(
        "n2v", "The user vectors that the GAT reads.", choices=("n2v", "swe", "brw")
    )
    pv_epochs: int = setting(30, "Paragraph Vector's epochs.", 1)


@dataclass(frozen=True)
class JobConfig(Settings):
    title = "The job"
    command: ClassVar[str]
    stored_name: ClassVar[str]  # goes into the digest that names a default workdir

    corpus: DataConfig = field(default_factory=DataConfig)
    seeds: int = setting(10, "Runs of each model.", 1, MOST_SEEDS)
    first_seed: int = setting(0, "The number of the first run.", 0, LARGEST_SEED)
    bfloat16: bool = setting(False, "Multiply matrices in bfloat16, for speed on a GPU or TPU.")
    report: bool = setting(True, "End with report.html. --noreport leaves it out.")
    runtime: RuntimeConfig = field(default_factory=RuntimeConfig)

    @property
    def seed_numbers(self) -> list[int]:
        return list(range(self.first_seed, self.first_seed + self.seeds))

    @property
    def extras(self) -> frozenset[str]:
        return frozenset()


@dataclass(frozen=True)
class StudyConfig(JobConfig):
    command, stored_name = "run", "StudyConfig"

    encoder: tuple[str, ...] | None = setting(
        None,
        "The models to train, with commas between. By default gat, or ling if there is no graph. "
        "all is paper A's table, and best the most accurate ensemble that --budget_minutes allows.",
        choices=(*ENCODERS, BEST, "all"),
    )
    control: bool | None = setting(
        None,
        "Train the best network model again on a rewired graph, which a verdict needs. By default "
        "whenever ling trains too. --control adds ling, and --nocontrol saves the time.",
    )
    training: TrainingConfig = field(default_factory=TrainingConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    node2vec: Node2VecConfig = field(default_factory=Node2VecConfig)
    socialized: SocializedConfig = field(default_factory=SocializedConfig)
    tuning: SearchConfig = field(default_factory=SearchConfig)
    extensions: ExtensionsConfig = field(default_factory=ExtensionsConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        asked = {*(self.encoder or ["gat"])}
        self.extensions.refuse_unread(asked | set(ENCODERS if "all" in asked else ()))
        if self.model.word_vectors and (self.extensions.text_encoder or asked == {BEST}):
            raise InputError("--word_vectors is for the BiLSTM, which this job does not train.")
        if self.tuning.search and asked == {BEST}:
            raise InputError(
                "best chooses its own settings. It has --budget_minutes, not --search."
            )
        if not self.tuning.search:
            self.tuning.refuse_changes("needs --search=paper, budget or grid")
        changed = self.training.changes() | self.model.changes()
        if both := [name for name in self.tuning.axes if name in changed]:
            name = both[0]
            raise InputError(f"the search varies --{name}. --grid_{name}={changed[name]} fixes it.")
        if not {"all", "swe", "brw"} & {*(self.encoder or ()), self.model.gat_vectors}:
            self.socialized.refuse_changes(
                "only shapes the vectors of swe and brw. The classifier has --max_epochs, and "
                "node2vec the flags that begin with --n2v_"
            )

    def wants_control(self, models: Collection[str]) -> bool:
        return ("ling" in models or BEST in models) if self.control is None else self.control

    @property
    def extras(self) -> frozenset[str]:
        return self.extensions.extras(with_best=BEST in (self.encoder or ()))


@dataclass(frozen=True)
class RatedDataConfig(DataConfig):
    task: str = setting("ratings", "The labels and their metric.", choices=tuple(TASKS))


@dataclass(frozen=True)
class EmbedConfig(JobConfig):
    command, stored_name = "embed", "EmbedConfig"

    corpus: RatedDataConfig = field(default_factory=RatedDataConfig)
    seeds: int = setting(3, "Runs of each method.", 1, MOST_SEEDS)
    method: tuple[str, ...] = setting(
        ("all",), "The methods to train, with commas between.", choices=(*METHODS, "all")
    )
    socialized: SocializedConfig = field(default_factory=SocializedConfig)
    share: float = setting(1.0, "The share of each split that the tables use.", 1e-6, 1)
    search: bool = setting(False, "Choose the walks' settings on validation, and draw Figure 1.")
    grids: WalkGridConfig = field(default_factory=WalkGridConfig)
    attention: tuple[str, ...] | None = setting(
        None, "Also train these classifiers, for Table 6.", choices=("hcnn", "hlstm")
    )
    max_tokens: int = setting(300, "Table 6's models read this many tokens of a post.", 1, 100_000)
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
