"""Every setting of a study, with its default. A field's name is its flag."""

from dataclasses import dataclass, field

from jaxsocial.data.tasks import TASKS
from jaxsocial.errors import InputError
from jaxsocial.settings import Settings, setting

ENCODERS = ("frequency", "linear", "ling", "random", "pv", "n2v", "gat")
MOST_SEEDS = 1000
LARGEST_SEED = 2**31 - 1 - MOST_SEEDS


@dataclass(frozen=True)
class DataConfig(Settings):
    task: str = setting("hate", "The labels and their metric.", choices=tuple(TASKS))
    data: str | None = setting(
        None, "A corpus folder or a posts file. Without it, a simulated community."
    )
    metric: str | None = setting(
        None, "In place of the task's metric: accuracy, macro_f1, mean_recall or f1:LABEL[,LABEL]."
    )
    keep_hashtags: bool = setting(False, "Keep a hashtag's word after its placeholder.")
    data_seed: int = setting(
        0, "Decides the split, the order of batches and all precomputed vectors.", 0, LARGEST_SEED
    )
    homophily: float | None = setting(
        None,
        "Simulated data only: the share of edges made between like-minded users on purpose. "
        "0 gives chance homophily. By default 0.8, and 0 for sentiment.",
        0,
        1,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.data is not None and self.homophily is not None:
            raise InputError("--homophily shapes the simulated data, so it cannot go with --data.")


@dataclass(frozen=True)
class TrainingConfig(Settings):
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
    word_vectors: str | None = setting(
        None, "A GloVe or word2vec text file. Without it, vectors are learned from the corpus."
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
    pv_epochs: int = setting(30, "Paragraph Vector's epochs.", 1)


@dataclass(frozen=True)
class Node2VecConfig(Settings):
    n2v_p: float = setting(1.0, "node2vec's return parameter.", 0.01, 100)
    n2v_q: float = setting(1.0, "node2vec's in-out parameter.", 0.01, 100)
    n2v_walks: int = setting(10, "Walks from each user in an epoch.", 1, 1000)
    n2v_length: int = setting(80, "Users in a walk.", 2, 1000)
    n2v_window: int = setting(10, "The skip-gram window.", 1, 1000)
    n2v_epochs: int | None = setting(
        None, "By default as many of the paper's 20 as fit in ten million steps, and at least 1.", 1
    )


@dataclass(frozen=True)
class StudyConfig(Settings):
    corpus: DataConfig = field(default_factory=DataConfig)
    encoder: tuple[str, ...] | None = setting(
        None,
        "The models to train, with commas between. By default gat, or ling if there is no graph.",
        choices=(*ENCODERS, "all"),
    )
    seeds: int = setting(10, "Runs of each model.", 1, MOST_SEEDS)
    first_seed: int = setting(0, "The number of the first run.", 0, LARGEST_SEED)
    workdir: str | None = setting(None, "Where results go. By default, a folder under runs/.")
    training: TrainingConfig = field(default_factory=TrainingConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    node2vec: Node2VecConfig = field(default_factory=Node2VecConfig)

    @property
    def seed_numbers(self) -> list[int]:
        return list(range(self.first_seed, self.first_seed + self.seeds))
