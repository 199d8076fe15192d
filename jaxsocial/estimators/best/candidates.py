"""The models that `best` tries. Counts decide them and no clock, so a command repeats exactly."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.documents import FEWEST_TOKENS_READ, share_cut, tokens_to_read
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.embeddings.config import Node2VecConfig
from jaxsocial.errors import InputError
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.costs import Cost
from jaxsocial.estimators.estimator import Estimator
from jaxsocial.estimators.table import estimator_of
from jaxsocial.estimators.text_encoders import suitable_encoders
from jaxsocial.graph.arcs import edge_weights_of
from jaxsocial.runtime.progress import Notes
from jaxsocial.store.steps import digest_of
from jaxsocial.training.config import TrainingConfig

# Shares of the budget. A frozen encoder gets little if it would read only the posts' beginnings.
_FOR_ENCODERS, _FOR_BEGINNINGS, _FOR_SOLVING, _FOR_AUTHORS = 0.65, 0.15, 0.05, 0.2
_MOST_PROPAGATED = 20_000_000  # users times classes
_FEW_POSTS, _MOST_TUNED_RUNS = 5000, 3
# A candidate has the job's own values of these. Its other settings are its own, or the defaults.
INHERITED_FLAGS = frozenset(
    {"max_tokens", "classifier_units", "gat_units", "gat_heads", "user_dimensions"}
    | TrainingConfig.flags()
    | Node2VecConfig.flags()
)


@dataclass(frozen=True)
class Candidate:
    name: str
    model: str  # in the table of estimators
    flags: Mapping[str, Any] = field(default_factory=dict)  # may lower the `seeds` too
    seconds: float = 0.0
    reads_text: bool = True
    place: str = ""  # where its work is stored, if not under its name

    @property
    def is_social(self) -> bool:
        return Reads.AUTHOR in self.estimator(ModelsConfig()).reads

    def estimator(self, job: ModelsConfig) -> Estimator:
        inherited = {flag: value for flag, value in job.items() if flag in INHERITED_FLAGS}
        values = {
            **inherited,
            **self.flags,
            "without_text": not self.reads_text,
            "calibrate": False,
        }
        return estimator_of(self.model, ModelsConfig().replacing(values))

    def description(self) -> dict[str, Any]:
        named = {"name": self.name, "model": self.model, "flags": dict(self.flags)}
        return named | {"seconds": self.seconds, "reads_text": self.reads_text, "place": self.place}

    @classmethod
    def restore(cls, description: Mapping[str, Any]) -> "Candidate":
        name, model, flags, seconds, reads_text = (
            description[key] for key in ("name", "model", "flags", "seconds", "reads_text")
        )
        return cls(name, model, flags, seconds, reads_text, description.get("place", ""))


@dataclass(frozen=True)
class Planner:
    settings: ModelsConfig
    corpus: Corpus
    split: Split
    seeds: int
    notes: Notes
    failures: list[str] = field(default_factory=list)  # the encoders that could not be fetched

    def candidates(self) -> list[Candidate]:
        """In the order of training. Those of the text do not depend on the authors or the graph."""
        topics = set(filter(None, self.corpus.posts(self.split.train.rows).topics or ()))
        has_words = any(character.isalpha() for topic in topics for character in topic)
        shared = {"topic": self.split.has_familiar_topics(self.corpus) or has_words} | self._balance
        linear = [
            Candidate("linear", "linear"),
            Candidate("characters", "linear", shared | {"characters": True}),
        ]
        frozen, tuned = self._with_encoders(shared)
        social: list[Candidate] = []
        left = _FOR_AUTHORS * self._budget
        for candidate in self._social(frozen[0].flags if frozen else {}, left):
            if candidate.seconds <= left or not social:
                social.append(candidate)
                left -= candidate.seconds
            else:
                self.notes.add(
                    f"best does not try {candidate.name}: --budget_minutes is too short."
                )
        others = [*frozen, *social, *tuned]
        if self.failures:  # the next plan may have other candidates of the same names
            others = [
                replace(one, place=f"{one.name}-{digest_of(one.flags)[:8]}") for one in others
            ]
        return [*linear, *others]

    @property
    def _budget(self) -> float:
        return 60 * self.settings.extensions.budget_minutes

    @property
    def _balance(self) -> dict[str, Any]:
        return {"class_weights": self.split.metric.name != "accuracy"}

    def _cost(self, candidate: Candidate) -> Cost:
        return candidate.estimator(self.settings).cost(self.corpus, self.split)

    def _with_encoders(self, shared: dict[str, Any]) -> tuple[list[Candidate], list[Candidate]]:
        """Frozen and fine-tuned. A larger frozen encoder gains more than a small tuned one adds."""
        lengths, asked = (
            self.corpus.documents.lengths[self.split.train.rows],
            self.settings.classifier.max_tokens,
        )
        for max_tokens in dict.fromkeys(
            [tokens_to_read(lengths, asked), asked or FEWEST_TOKENS_READ]
        ):
            options = self._frozen(shared := shared | {"max_tokens": max_tokens})
            share = _FOR_ENCODERS if share_cut(lengths, max_tokens) < 0.5 else _FOR_BEGINNINGS
            frozen = [one for one in options if one.seconds <= share * self._budget][-1:]
            if frozen or not options:
                break
        names = [one.flags["text_encoder"] for one in options]
        if frozen:
            frozen += self._quadratic(frozen[0])
        elif names:
            self.notes.add(
                f"Warning: best goes without {Path(names[0]).name} frozen, which needs more than "
                "its share of --budget_minutes."
            )
        left = _FOR_ENCODERS * self._budget - sum(candidate.seconds for candidate in frozen)
        return frozen, list(itertools.islice(self._tuned(names, shared, left), 1))

    def _frozen(self, shared: dict[str, Any]) -> list[Candidate]:
        """With each encoder that can be had, the cheapest first."""
        named, options = self.settings.extensions.text_encoder, []
        for name in suitable_encoders(named, self.corpus.documents.select(self.split.train.rows)):
            one = Candidate(
                "frozen", "ling", shared | {"text_encoder": name, "classifier_units": 128}
            )
            try:
                options.append(replace(one, seconds=self._cost(one).encoding))
            except InputError as error:
                if name == named:
                    raise
                self.failures.append(f"Warning: best goes without an encoder: {error}")
                break
        return options

    def _quadratic(self, frozen: Candidate) -> list[Candidate]:
        flags = {flag: frozen.flags[flag] for flag in ("text_encoder", "topic", "max_tokens")}
        one = Candidate("quadratic", "quadratic", flags)
        if one.estimator(self.settings).obstacle(self.corpus, self.split):
            return []
        seconds = self._cost(one).once
        return [replace(one, seconds=seconds)] if seconds <= _FOR_SOLVING * self._budget else []

    def _tuned(
        self, names: list[str], shared: dict[str, Any], seconds: float
    ) -> Iterator[Candidate]:
        """The ways of fine-tuning that fit, the most promising first."""
        epochs, batch_size = (3, 16) if len(self.split.train) < _FEW_POSTS else (2, 32)
        for name in reversed(names):
            flags = shared | {"text_encoder": name, "finetune": True, "finetune_epochs": epochs}
            flags |= {"batch_size": batch_size, "dropout": 0.1}
            cost = self._cost(Candidate("fine-tuned", "ling", flags))
            for runs in range(min(_MOST_TUNED_RUNS, self.seeds), 0, -1):
                if cost.training(runs) <= seconds:
                    yield Candidate(
                        "fine-tuned", "ling", flags | {"seeds": runs}, cost.training(runs)
                    )

    def _social(self, text: Mapping[str, Any], seconds: float) -> Iterator[Candidate]:
        """All but one read no text, since evidence apart from the text's adds the most to it."""
        corpus, split, shared = self.corpus, self.split, self._balance | {"max_epochs": 20}
        train = corpus.authors[corpus.with_author(split.train.rows)]

        def priced(
            name: str, model: str, flags: dict[str, Any], pays_for_vectors: bool = True
        ) -> Candidate:
            one = Candidate(name, model, flags, reads_text="text_encoder" in flags)
            cost = self._cost(one)
            return replace(one, seconds=cost.training(self.seeds) + pays_for_vectors * cost.vectors)

        if corpus.graph.degrees[train].any():
            walking = self._cost(Candidate("node2vec", "n2v")).vectors
            attending = "gat" if walking <= seconds / 2 else "labels"
            labels = shared | {"neighbour_labels": True, "gat_scoring": "v2"}
            propagation = priced("propagation", "propagation", {})
            size = len(corpus.graph.users) * len(split.classes)
            if propagation.seconds <= seconds / 2 and size <= _MOST_PROPAGATED:
                yield propagation
            yield priced("labels", "labels", labels)
            if attending == "gat":
                yield priced("node2vec", "n2v", shared)
            whole = {**labels, "neighbour_texts": True, "hops": 2, **text}
            whole |= {"gat_query": "post", "fallback": True} if text else {}
            yield priced("attention", attending, whole, pays_for_vectors=False)
            if telling := _telling_arcs(corpus.arc_weights_or_ones):
                yield priced("ties", attending, labels | telling)
        if np.mean(np.isin(corpus.authors[split.validation.rows], train)) > 0.2:
            yield priced("author", "random", shared)


def _telling_arcs(arc_weights: np.ndarray) -> dict[str, bool]:
    """A list with no edge both ways may well be that of an undirected graph."""
    mutual = np.mean((arc_weights > 0).all(axis=1))
    found = {"edge_weights": np.ptp(edge_weights_of(arc_weights)) > 0, "directed": 0 < mutual < 1}
    return {flag: True for flag, is_telling in found.items() if is_telling}
