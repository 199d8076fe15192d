"""The settings of the estimators."""

from dataclasses import dataclass, field

from jaxsocial.embeddings.config import Node2VecConfig
from jaxsocial.errors import InputError
from jaxsocial.settings import Settings, setting
from jaxsocial.training.config import SearchConfig, TrainingConfig
from jaxsocial.users.config import UsersConfig

MAX_TOKENS = (
    "A neural model reads this many tokens of a post. By default 100 to 1,000: enough for 97% of "
    "the training posts."
)
# A stack's candidates take these settings from the job, and have their own values of the others.
INHERITED_FLAGS = frozenset(
    {"max_tokens", "classifier_units"} | TrainingConfig.flags() | Node2VecConfig.flags()
)
BEST_FLAGS = INHERITED_FLAGS | {"budget_minutes", "text_encoder", "calibrate"}


@dataclass(frozen=True)
class ClassifierConfig(Settings):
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
    user_dropout: float | None = setting(
        None, "Dropout rate of the user vectors (default: 0.75, or less for narrow ones).", 0, 0.95
    )
    hidden_author_weight: float | None = setting(
        None,
        "Each post is also classified with its author hidden, for this share of the loss and for "
        "early stopping (default: 0.5; the paper: 0).",
        0,
        0.95,
    )
    max_tokens: int | None = setting(None, MAX_TOKENS, 1, 100_000)
    lstm_units: int = setting(50, "The BiLSTM's units in each direction.", 1, 4096)
    classifier_units: int = setting(50, "The classifier's hidden units.", 1, 4096)
    gat_units: int = setting(50, "The units of one attention head.", 1, 4096)
    gat_heads: int = setting(2, "Attention heads.", 1, 64)
    attention_speed: float | None = setting(
        None,
        "The attention's learning rate, as a multiple of the other layers'. By default 5. At 0, "
        "attention stays a plain mean of the neighbours.",
        0,
        1000,
    )


@dataclass(frozen=True)
class FinetuningConfig(Settings):
    finetune_epochs: int = setting(3, "The epochs of fine-tuning.", 1, 1000)
    finetune_rate: float | None = setting(
        None,
        "Fine-tuning's peak learning rate. By default 1e-4 for an encoder of 384 dimensions, and "
        "less for larger ones.",
        1e-8,
        1,
    )


@dataclass(frozen=True)
class AttentionConfig(Settings):
    title = "Richer attention"

    gat_query: str = setting("author", "What attention depends on.", choices=("author", "post"))
    gat_scoring: str = setting(
        "v1",
        "v1 is the original GAT. v2 can rank neighbours differently for each author.",
        choices=("v1", "v2"),
    )
    neighbour_labels: bool = setting(False, "The GAT also reads users' training labels.")
    neighbour_texts: bool = setting(False, "The GAT also reads neighbours' past texts.")
    hops: int = setting(1, "The GAT's layers.", 1, 2)
    fanout: tuple[int, ...] = setting(
        (50, 5), "With any of these flags, the most neighbours sampled at each hop.", 1, 10_000
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.hops <= len(self.fanout) <= 2:
            raise InputError("--fanout takes a number for each of the --hops, as in 50,5.")


@dataclass(frozen=True)
class ExtensionsConfig(Settings):
    """Options that go beyond the papers. At their defaults, the models are the papers' own."""

    title = "Beyond the papers"

    text_encoder: str | None = setting(
        None,
        "A BERT, RoBERTa or MPNet model in place of the BiLSTM: a Hugging Face name, a folder, "
        "or auto for one that suits the corpus's language.",
    )
    finetune: bool = setting(False, "Train the --text_encoder with the classifier.")
    finetuning: FinetuningConfig = field(default_factory=FinetuningConfig)
    topic: bool = setting(False, "Read each post's topic too, such as the target of a stance.")
    characters: bool = setting(False, "--encoder=linear also reads character 2- to 5-grams.")
    class_weights: bool = setting(False, "Give every class the same total weight in training.")
    calibrate: bool | None = setting(
        None, "Probabilities are calibrated on validation. --nocalibrate leaves them raw."
    )
    fallback: bool = setting(False, "Use the text alone if nothing is known of the author.")
    without_text: bool = setting(False, "A classifier with user vectors reads only those.")
    attention: AttentionConfig = field(default_factory=AttentionConfig)
    budget_minutes: float = setting(10.0, "The time budget of --encoder=best.", 0.1, 100_000)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.finetune and not self.text_encoder:
            raise InputError("--finetune needs --text_encoder, such as --text_encoder=auto.")
        if not self.finetune:
            self.finetuning.refuse_changes("needs --finetune")


@dataclass(frozen=True)
class ModelsConfig(Settings):
    """The settings of all estimators. Each one's `flags` say which of them it reads."""

    training: TrainingConfig = field(default_factory=TrainingConfig)
    classifier: ClassifierConfig = field(default_factory=ClassifierConfig)
    users: UsersConfig = field(default_factory=UsersConfig)
    tuning: SearchConfig = field(default_factory=SearchConfig)
    extensions: ExtensionsConfig = field(default_factory=ExtensionsConfig)
