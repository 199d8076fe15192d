"""The models that `best` tries. Counts decide them and no clock, so a command repeats exactly."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxsocial.config.extensions import ContactsConfig, ExtensionsConfig, FinetuningConfig
from jaxsocial.config.jobs import StudyConfig
from jaxsocial.data.corpus import SPLITS
from jaxsocial.embeddings.encoder_features import subwords_of
from jaxsocial.embeddings.node2vec import node2vec_epochs
from jaxsocial.embeddings.pretrained import outline_of
from jaxsocial.errors import InputError
from jaxsocial.graph.arcs import edge_weights_of
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.pipeline.features import Features
from jaxsocial.pipeline.solved import PROPAGATION, QUADRATIC
from jaxsocial.pipeline.text_encoders import AUTO, suitable_encoders
from jaxsocial.training.config import SearchConfig

# Shares of the budget. A frozen encoder gets little if it would read only the posts' beginnings.
_FOR_ENCODERS, _FOR_BEGINNINGS, _FOR_SOLVING, _FOR_AUTHORS = 0.65, 0.15, 0.05, 0.2
# Operations a second on real tokens, in a pass forward. An accelerator's is a cautious guess.
_OF_A_CORE, _OF_AN_ACCELERATOR, _MOST_CORES = 50e9, 3e12, 8
_PASSES_IN_A_STEP, _POSTS_COUNTED = 4.3, 500
_SECONDS_PER_WALK_STEP, _SECONDS_TO_SOLVE, _COMPILATION = 3.5e-6, 1e-3, 15
_SECONDS_TO_SPREAD, _MOST_TENDENCIES = 3e-7, 20_000_000  # for each edge and class; in all
_FEW_POSTS, _MOST_TUNED_RUNS, _MOST_FORMS = 5000, 3, 100


@dataclass(frozen=True)
class Candidate:
    name: str
    model: str  # a row of Table 2, a solved one, or labels for a GAT without user vectors
    flags: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    reads_text: bool = True

    @property
    def is_social(self) -> bool:
        return self.model not in ("linear", "ling", QUADRATIC)

    def config(self, study: StudyConfig) -> StudyConfig:
        flags = self.flags
        extensions = ExtensionsConfig(
            finetune=flags.get("finetune", False),
            text_encoder=flags.get("text_encoder"),
            finetuning=FinetuningConfig().replacing(flags),
            contacts=ContactsConfig().replacing(flags),
        )
        return replace(
            study,
            encoder=("all",),
            seeds=min(study.seeds, flags.get("seeds", study.seeds)),
            training=study.training.replacing(flags),
            model=study.model.replacing(flags | {"word_vectors": None}),
            tuning=SearchConfig(),
            extensions=extensions.replacing(flags),
        )


def plan_candidates(features: Features) -> list[dict[str, Any]]:
    """In the order of training. Those of the text do not depend on the authors or their graph."""
    inputs, budget = features.inputs, 60 * features.config.extensions.budget_minutes
    topics = [topic for topic in inputs.posts("train").topics or () if topic]
    has_words = any(character.isalpha() for topic in set(topics) for character in topic)
    shared = {
        "topic": inputs.has_familiar_topics or has_words,
        "class_weights": inputs.metric.name != "accuracy",
    }
    linear = [
        Candidate("linear", "linear"),
        Candidate("characters", "linear", shared | {"characters": True}),
    ]
    frozen, tuned = _with_encoders(features, shared, budget)
    social: list[Candidate] = []
    left = _FOR_AUTHORS * budget
    for candidate in _social(features, frozen[0].flags if frozen else None, left):
        if candidate.seconds <= left or not social:
            social.append(candidate)
            left -= candidate.seconds
        else:
            inputs.notes.add(f"best does not try {candidate.name}: --budget_minutes is too short.")
    return [asdict(candidate) for candidate in (*linear, *frozen, *social, *tuned)]


def _with_encoders(
    features: Features, shared: dict[str, Any], budget: float
) -> tuple[list[Candidate], list[Candidate]]:
    """Frozen and fine-tuned. A larger frozen encoder gains more than a small tuned one adds."""
    inputs, costs = features.inputs, _encoder_costs(features, shared["topic"])
    lengths = inputs.posts("train").documents.lengths
    reads_most = np.minimum(lengths, features.config.model.max_tokens).sum() > lengths.sum() / 2
    share = _FOR_ENCODERS if reads_most else _FOR_BEGINNINGS
    passes = {name: per_post * len(inputs.corpus.posts) for name, per_post in costs.items()}
    frozen = []
    for name in [name for name in passes if passes[name] <= share * budget][-1:]:
        flags = shared | {"text_encoder": name, "classifier_units": 128}
        frozen.append(Candidate("frozen", "ling", flags, passes[name]))
        solving = len(lengths) * _SECONDS_TO_SOLVE
        if len(inputs.corpus.classes) <= _MOST_FORMS and solving <= _FOR_SOLVING * budget:
            flags = {"text_encoder": name, "topic": shared["topic"]}
            frozen.append(Candidate(QUADRATIC, QUADRATIC, flags, solving))
    if costs and not frozen:
        inputs.notes.add(
            f"Warning: best goes without {Path(next(iter(costs))).name} frozen, which needs more "
            "than its share of --budget_minutes."
        )
    left = _FOR_ENCODERS * budget - sum(candidate.seconds for candidate in frozen)
    return frozen, list(_tuned(features, costs, shared, left))[:1]


def _speed() -> float:
    if jax.default_backend() != "cpu":
        return _OF_AN_ACCELERATOR
    return _OF_A_CORE * min(jax.local_device_count(), os.cpu_count() or 1, _MOST_CORES)


def _encoder_costs(features: Features, topic: bool) -> dict[str, float]:
    """The seconds of one pass over a post, the cheapest encoder first."""
    named, posts = features.config.extensions.text_encoder, features.inputs.posts("train")
    counted = slice(None, None, len(posts.authors) // _POSTS_COUNTED + 1)
    texts, topics = (posts.texts or [])[counted], (posts.topics or [])[counted] if topic else None

    def cost(name: str) -> float:
        shape, tokenizer = outline_of(name)
        pieces = subwords_of(tokenizer, shape, texts, topics, features.config.model.max_tokens)
        return float(pieces.lengths.mean()) * shape.operations_per_token / _speed()

    if named and named.lower() != AUTO:
        return {named: cost(named)}
    costs = {}
    for name in suitable_encoders(features.inputs):
        try:
            costs[name] = cost(name)
        except InputError as error:
            features.inputs.notes.add(f"Warning: best goes without an encoder: {error}")
            break
    return costs


def _tuned(
    features: Features, costs: dict[str, float], shared: dict[str, Any], seconds: float
) -> Iterator[Candidate]:
    """The ways of fine-tuning that fit, the most promising first."""
    train, validation, test = (len(features.inputs.corpus.splits[split]) for split in SPLITS)
    epochs, batch_size = (3, 16) if train < _FEW_POSTS else (2, 32)
    passes = epochs * (_PASSES_IN_A_STEP * train + validation) + validation + test
    for name in reversed(costs):
        for runs in range(min(_MOST_TUNED_RUNS, features.config.seeds), 0, -1):
            if (cost := runs * passes * costs[name] + 4 * _COMPILATION) <= seconds:
                flags = {"text_encoder": name, "finetune": True, "finetune_epochs": epochs}
                flags |= {"seeds": runs, "batch_size": batch_size, "dropout": 0.1}
                yield Candidate("fine-tuned", "ling", shared | flags, cost)


def _social(features: Features, text: dict[str, Any] | None, seconds: float) -> Iterator[Candidate]:
    """All but one read no text: as evidence apart from the text's, theirs adds the most to it."""
    corpus, config = features.inputs.corpus, features.config
    train, later = (corpus.authors[corpus.splits[split]] for split in ("train", "validation"))
    graph, train = corpus.graph, train[train != UNKNOWN_USER]
    shared = {"class_weights": features.inputs.metric.name != "accuracy", "max_epochs": 20}

    def cost(microseconds_per_post: float) -> float:
        posts = 8 * len(corpus.splits["train"]) * config.seeds
        return _COMPILATION + posts * microseconds_per_post * 1e-6 * _OF_A_CORE / _speed()

    if graph.degrees[train].any():
        settings = config.node2vec
        steps = np.count_nonzero(graph.degrees) * settings.n2v_walks * settings.n2v_length
        walking = float(steps * node2vec_epochs(graph, settings) * _SECONDS_PER_WALK_STEP)
        model, walking = ("gat", walking) if walking <= seconds / 2 else ("labels", 0.0)
        labels = shared | {"neighbour_labels": True, "gat_scoring": "v2"}
        spreading = graph.edge_count * len(corpus.classes) * _SECONDS_TO_SPREAD
        if spreading <= seconds / 2 and len(graph.users) * len(corpus.classes) <= _MOST_TENDENCIES:
            yield Candidate(PROPAGATION, PROPAGATION, seconds=spreading, reads_text=False)
        yield Candidate("labels", "labels", labels, cost(30), reads_text=False)
        if model == "gat":
            yield Candidate("node2vec", "n2v", shared, walking + cost(5), reads_text=False)
        whole = labels | {"neighbour_texts": True, "hops": 2} | (text or {})
        whole |= {"gat_query": "post", "fallback": True} if text else {}
        yield Candidate("attention", model, whole, cost(300), reads_text=bool(text))
        if ties := _telling_ties(features):
            yield Candidate("ties", model, labels | ties, walking + cost(50), reads_text=False)
    if np.mean(np.isin(later, train)) > 0.2:
        yield Candidate("author", "random", shared, cost(10), reads_text=False)


def _telling_ties(features: Features) -> dict[str, bool]:
    """A list with no edge both ways may well be that of an undirected graph."""
    ties = features.ties
    mutual = np.mean((ties > 0).all(axis=1))
    found = {"edge_weights": np.ptp(edge_weights_of(ties)) > 0, "directed": 0 < mutual < 1}
    return {flag: True for flag, is_telling in found.items() if is_telling}
