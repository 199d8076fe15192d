"""The settings that go beyond the papers. At their defaults, the models are the papers' own."""

from collections.abc import Set
from dataclasses import dataclass, field

from jaxsocial.errors import InputError
from jaxsocial.settings import Settings, setting

BEST, BEST_TEXT = "best", "best_text"
_WITH_USERS = ("random", "pv", "n2v", "swe", "brw", "gat")
_NEURAL = ("ling", *_WITH_USERS)


def text_alone(model: str) -> str:
    """The model that shows what this one would score without authors."""
    return BEST_TEXT if model in (BEST, BEST_TEXT) else "ling"


@dataclass(frozen=True)
class FinetuningConfig(Settings):
    finetune_epochs: int = setting(3, "Its epochs, over which the step size falls to 0.", 1, 1000)
    finetune_rate: float | None = setting(
        None, "Its greatest step size. By default 1e-4 at width 384, and less if wider.", 1e-8, 1
    )


@dataclass(frozen=True)
class ContactsConfig(Settings):
    title = "Richer attention"

    gat_query: str = setting("author", "What attention depends on.", choices=("author", "post"))
    gat_scoring: str = setting("v1", "The paper's Eq. 2, or GATv2's.", choices=("v1", "v2"))
    neighbour_labels: bool = setting(False, "The GAT also reads users' training labels.")
    neighbour_texts: bool = setting(False, "The GAT also reads neighbours' past texts.")
    hops: int = setting(1, "The GAT's layers.", 1, 2)
    fanout: tuple[int, ...] = setting(
        (50, 5), "With any of these flags: the most neighbours at each hop.", 1, 10_000
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.hops <= len(self.fanout) <= 2:
            raise InputError("--fanout takes a number for each of the --hops, as in 50,5.")


@dataclass(frozen=True)
class ExtensionsConfig(Settings):
    title = "Beyond the papers"

    text_encoder: str | None = setting(
        None,
        "A BERT- or RoBERTa-family model in place of the BiLSTM: a Hugging Face name, a folder, "
        "or auto for one that suits the corpus's language.",
    )
    finetune: bool = setting(False, "Train the --text_encoder with the classifier.")
    finetuning: FinetuningConfig = field(default_factory=FinetuningConfig)
    topic: bool = setting(False, "Read each post's topic too, such as the target of a stance.")
    characters: bool = setting(False, "linear also reads runs of two to five characters.")
    class_weights: bool = setting(False, "Give every class the same total weight in training.")
    calibrate: bool = setting(False, "Calibrate the probabilities on validation.")
    fallback: bool = setting(False, "Let the text decide where the author's side says nothing.")
    edge_weights: bool = setting(False, "node2vec and the GAT use the edges' weight column.")
    directed: bool = setting(False, "node2vec and the GAT use the edges' direction.")
    contacts: ContactsConfig = field(default_factory=ContactsConfig)
    budget_minutes: float = setting(20.0, "The time for which best plans its work.", 0.1, 100_000)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.finetune and not self.text_encoder:
            raise InputError("--finetune needs --text_encoder, such as --text_encoder=auto.")
        if not self.finetune:
            self.finetuning.refuse_changes("needs --finetune")

    @property
    def readers(self) -> dict[str, tuple[str, ...]]:
        """The encoders that read each flag."""
        return {
            "text_encoder": (*_NEURAL, BEST),
            **dict.fromkeys(["finetune", *dict(self.finetuning.items())], _NEURAL),
            **dict.fromkeys(["topic", "class_weights"], ("linear", *_NEURAL)),
            "characters": ("linear",),
            "calibrate": ("linear", *_NEURAL, BEST),
            "fallback": _WITH_USERS,
            **dict.fromkeys(["edge_weights", "directed"], ("n2v", "gat")),
            **dict.fromkeys(dict(self.contacts.items()), ("gat",)),
            "budget_minutes": (BEST,),
        }

    def refuse_unread(self, encoders: Set[str]) -> None:
        for flag in self.changes():
            if encoders.isdisjoint(self.readers[flag]):
                why = " best chooses that itself." if BEST in encoders else ""
                raise InputError(
                    f"--{flag} is for --encoder={' or '.join(self.readers[flag])}.{why}"
                )

    @property
    def changes_attention(self) -> bool:
        return bool(self.contacts.changes()) or self.edge_weights or self.directed

    def changes_classifier(self, attends: bool) -> bool:
        shared = self.text_encoder, self.topic, self.class_weights, self.fallback
        return any(shared) or (attends and self.changes_attention)

    def extras(self, with_best: bool) -> frozenset[str]:
        """What a job needs of a corpus that the papers' models do not."""
        wanted = {
            "texts": self.text_encoder or self.characters,
            "topics": self.topic,
            "ties": self.directed or self.edge_weights,
            "weights": self.edge_weights,
        }
        return frozenset(extra for extra, asked in wanted.items() if asked or with_best)
