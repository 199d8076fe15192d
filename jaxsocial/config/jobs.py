"""The settings of run and embed."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, ClassVar

from jaxsocial.config.extensions import BEST, BEST_TEXT, ExtensionsConfig
from jaxsocial.data.config import LARGEST_SEED, MOST_SEEDS, DataConfig
from jaxsocial.data.tasks import TASKS
from jaxsocial.errors import InputError
from jaxsocial.settings import Settings, setting

ENCODERS = ("frequency", "linear", "ling", "random", "pv", "n2v", "swe", "brw", "gat")
MODELS = (*ENCODERS, BEST_TEXT, BEST)
METHODS = ("w2v", "swe", "frw", "srw", "brw")
MOST_TRIALS = 100_000
PAPER_GRID: dict[str, tuple] = {
    "batch_size": (4, 8, 16, 32, 64),
    "dropout": tuple(tenths / 10 for tenths in range(10)),
    "l2": (0.0, 1e-5, 1e-4),
    "gat_units": (10, 15, 20, 25, 30, 50),
    "gat_heads": (1, 2, 3, 4),
}


@dataclass(frozen=True)
class TrainingConfig(Settings):
    title = "Training a neural classifier"

    batch_size: int = setting(32, "Posts in a step.", 1, 4096)
    learning_rate: float = setting(0.001, "Adam's step size.", 1e-8, 1)
    dropout: float = setting(0.5, "Dropout rate of the classifier's input.", 0, 0.95)
    l2: float = setting(1e-5, "L2 regularisation.", 0, 1)
    max_epochs: int = setting(50, "The most epochs that a seed trains.", 1)
    patience: int = setting(
        400, "A seed stops after this many steps, and two epochs, without a better validation.", 1
    )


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
class Node2VecConfig(Settings):
    title = "node2vec"

    n2v_p: float = setting(1.0, "node2vec's return parameter.", 0.01, 100)
    n2v_q: float = setting(1.0, "node2vec's in-out parameter.", 0.01, 100)
    n2v_walks: int = setting(10, "Walks from each user in an epoch.", 1, 1000)
    n2v_length: int = setting(80, "Users in a walk.", 2, 1000)
    n2v_window: int = setting(10, "The skip-gram window.", 1, 1000)
    n2v_epochs: int | None = setting(
        None, "By default as many of the paper's 20 as fit in ten million steps, and at least 1.", 1
    )

    @property
    def stored_key(self) -> dict[str, Any]:
        return {
            "n2v_p": self.n2v_p,
            "n2v_q": self.n2v_q,
            "n2v_walks": self.n2v_walks,
            "n2v_length": self.n2v_length,
            "n2v_window": self.n2v_window,
            "n2v_epochs": self.n2v_epochs,
        }


@dataclass(frozen=True)
class SocializedConfig(Settings):
    title = "Socialized embeddings"

    dimensions: int = setting(100, "The size of socialized word and user vectors.", 1, 4096)
    window: int = setting(5, "CBOW's widest window, on each side.", 1, 32)
    negatives: int = setting(5, "Negative samples for each word.", 1, 256)
    subsampling: float = setting(1e-4, "The threshold for frequent words; 0 keeps all.", 0, 1)
    min_count: int = setting(5, "Rarer words get no socialized vector.", 1)
    min_documents: int = setting(0, "Users with fewer posts get no vector and no walks.", 0)
    epochs: int = setting(5, "Epochs of socialized embeddings.", 1, 10_000)
    cbow_learning_rate: float = setting(0.05, "η at the start; it falls linearly.", 1e-8, 1)
    lambda_: tuple[float, ...] | None = setting(
        None,
        "λ, the regulariser's weight, or several to choose among on validation. By default it "
        "is chosen among three that suit the graph and the paper's 8.",
        0,
        1e6,
    )
    r1: float | None = setting(None, "The least norm of a user vector. By default √0.2·r2.", 0, 1e3)
    r2: float = setting(0.25, "The greatest norm of a user vector.", 1e-6, 1e3)
    walks: int = setting(10, "n, the walks for each post.", 1, 1000)
    walk_length: int = setting(60, "l, the users in a walk.", 2, 1000)
    p: float = setting(0.5, "The return parameter of srw and brw.", 0.01, 100)
    q: float = setting(1.0, "The in-out parameter of srw and brw.", 0.01, 100)
    alpha: float = setting(0.12, "α, brw's restart rate.", 0, 1)
    beta: float = setting(0.5, "β. The lower, the more brw favours few friends.", -0.99, 1e6)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lower_bound > self.r2:
            raise InputError(f"--r1={self.r1} must not be above --r2={self.r2}.")

    @property
    def lower_bound(self) -> float:
        return 0.2**0.5 * self.r2 if self.r1 is None else self.r1

    @property
    def stored_key(self) -> dict[str, Any]:
        return {
            "dimensions": self.dimensions,
            "window": self.window,
            "negatives": self.negatives,
            "subsampling": self.subsampling,
            "min_count": self.min_count,
            "min_documents": self.min_documents,
            "epochs": self.epochs,
            "cbow_learning_rate": self.cbow_learning_rate,
            "lambda_": self.lambda_,
            "r1": self.r1,
            "r2": self.r2,
            "walks": self.walks,
            "walk_length": self.walk_length,
            "p": self.p,
            "q": self.q,
            "alpha": self.alpha,
            "beta": self.beta,
        }


@dataclass(frozen=True)
class WalkGridConfig(Settings):
    title = "The grids of --search"

    grid_walks: tuple[int, ...] = setting((5, 10, 20, 40), "The n that --search tries.", 1, 1000)
    grid_walk_length: tuple[int, ...] = setting((20, 40, 60, 80), "The l that it tries.", 2, 1000)
    grid_p: tuple[float, ...] = setting((0.25, 0.5, 1.0, 2.0), "The p that it tries.", 0.01, 100)
    grid_q: tuple[float, ...] = setting((0.25, 0.5, 1.0, 2.0), "The q that it tries.", 0.01, 100)
    grid_alpha: tuple[float, ...] = setting((0.0, 0.06, 0.12, 0.24), "The α that it tries.", 0, 1)
    grid_beta: tuple[float, ...] = setting(
        (-0.9, 0.0, 0.5, 1.0), "The β that it tries.", -0.99, 1e6
    )


@dataclass(frozen=True)
class SearchConfig(Settings):
    title = "Hyperparameter search"

    search: str | None = setting(
        None,
        "Choose each model's settings on validation. paper: all of the paper's grid. budget: a "
        "sample of it, with poor trials dropped early. grid: all of the --grid_ flags' values.",
        choices=("paper", "budget", "grid"),
    )
    search_trials: int = setting(16, "The trials of --search=budget, for each model.", 2, 100_000)
    search_seeds: int = setting(1, "A trial's score is the mean of this many seeds.", 1, MOST_SEEDS)
    grid_batch_size: tuple[int, ...] | None = setting(None, "Batch sizes to search.", 1, 4096)
    grid_dropout: tuple[float, ...] | None = setting(None, "Dropout rates to search.", 0, 0.95)
    grid_l2: tuple[float, ...] | None = setting(None, "L2 weights to search.", 0, 1)
    grid_gat_units: tuple[int, ...] | None = setting(None, "Head widths to search.", 1, 4096)
    grid_gat_heads: tuple[int, ...] | None = setting(None, "Numbers of heads to search.", 1, 64)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.search == "grid" and not self.axes:
            raise InputError("--search=grid needs values to try, such as --grid_dropout=0.3,0.5.")
        if self.search != "budget" and self.search_trials != SearchConfig.search_trials:
            raise InputError("--search_trials needs --search=budget.")
        if (cells := math.prod(map(len, self.axes.values()))) > MOST_TRIALS:
            raise InputError(f"the grid has {cells:,} trials. The limit is {MOST_TRIALS:,}.")

    @property
    def axes(self) -> dict[str, tuple]:
        """The values to try, by the flag that they stand in for."""
        own = {name: getattr(self, f"grid_{name}") for name in PAPER_GRID}
        others = PAPER_GRID if self.search in ("paper", "budget") else {}
        return others | {name: tuple(dict.fromkeys(own[name])) for name in own if own[name]}


@dataclass(frozen=True)
class RuntimeConfig(Settings):
    """Where and how a job runs. None of this changes a result beyond rounding."""

    title = "Devices, hosts and the cache"

    workdir: str | None = setting(None, "Where results go. By default, a folder under runs/.")
    cache: str | None = setting(
        None, "Keeps downloads, vectors and compiled programs. By default ~/.cache/jaxsocial."
    )
    runs_at_once: int | None = setting(
        None, "The most seeds and trials that train together. By default, what fits in memory.", 1
    )
    distributed: bool = setting(False, "Join the other hosts of a TPU slice or a Slurm job.")
    coordinator: str | None = setting(None, "Elsewhere, join them at process 0's HOST:PORT.")
    processes: int | None = setting(None, "With --coordinator: how many processes there are.", 1)
    process: int | None = setting(None, "With --coordinator: this one's number, from 0.", 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len({part is None for part in (self.coordinator, self.processes, self.process)}) > 1:
            raise InputError("--coordinator, --processes and --process go together.")
        if self.coordinator and not re.fullmatch(r".+:\d{1,5}", self.coordinator):
            raise InputError(f"--coordinator={self.coordinator} must be HOST:PORT.")
        if self.processes and (self.process or 0) >= self.processes:
            raise InputError(
                f"--process={self.process} must be below --processes={self.processes}."
            )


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
