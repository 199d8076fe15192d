"""Applies a loaded model to one batch of posts, with the threshold and explanations asked for."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.corpus import Posts
from jaxsocial.data.dataset import Post
from jaxsocial.data.reads import Reads
from jaxsocial.estimators.beliefs import Beliefs
from jaxsocial.evaluation.thresholds import decide
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving.config import STABLE_ERRORS, PredictConfig
from jaxsocial.serving.effects import CONTACT, SHOWN, Explainer
from jaxsocial.serving.loaded import Loaded

_NEIGHBOURS_SHOWN, DIGITS = 3, 6


class Applied(NamedTuple):
    probabilities: np.ndarray
    alone: np.ndarray  # without the authors' other unlabelled posts, for stable errors
    of_text: np.ndarray  # from the text alone, for explanations and authors
    answers: np.ndarray
    is_seen: np.ndarray  # the model was fitted on the post's text
    columns: list[Any]  # of the output


class Predictor:
    def __init__(
        self, loaded: Loaded, config: PredictConfig, notes: Notes, others: Beliefs | None = None
    ) -> None:
        self.loaded, self.explains = loaded, config.explain
        self.model = loaded.model.with_posts(others) if others else loaded.model
        self.classes, self.decision = loaded.metric.classes, loaded.decision(config.decision)
        if self.decision:
            notes.add(self.decision.note)
        self._explainer = Explainer(
            self.model, partial(loaded.mean_of, self.model), loaded.tokenizer
        )
        self._kinds = self._explainer.kinds if self.explains else []
        self._shows_attention = self.explains and bool(self.model.explains)
        self._shows_other_posts = self.explains and Reads.OTHER_POSTS in self.model.reads
        self._needs_alone = config.findings.assume == STABLE_ERRORS
        self._needs_text = self.explains or bool(config.findings.authors)
        self._text_model = self.model
        if self._needs_text:
            without_author = f"{loaded.name} when it is given no author", self.model
            whose, self._text_model = loaded.text_model or without_author
            notes.add(f"{'text_alone' if self.explains else 'own_words'} is the answer of {whose}.")

    @property
    def reads_topic(self) -> bool:
        return Reads.TOPIC in self.model.reads | self._text_model.reads

    @property
    def text_weights(self) -> np.ndarray:
        """The decision weights of the model that answers from the text alone."""
        nobody = self.loaded.read([Post("", "")])
        return np.reshape(self._text_model.decision_weights(nobody), -1)

    @property
    def reads_words(self) -> bool:
        return bool(self._text_model.reads & (Reads.TEXT | Reads.RAW_TEXT))

    @property
    def header(self) -> list[str]:
        header = ["id", "prediction", *(f"p_{label}" for label in self.classes)]
        header += ["text_alone", "text_alone_p"] * self.explains
        header += ["other_posts", "other_posts_effect"] * self._shows_other_posts
        ranks = range(1, _NEIGHBOURS_SHOWN + 1)
        attention = [name for rank in ranks for name in (f"neighbour_{rank}", f"weight_{rank}")]
        header += ["own_weight", *attention] * self._shows_attention
        for kind, rank in itertools.product(self._kinds, range(1, SHOWN + 1)):
            header += [f"{kind}_{rank}", f"{kind}_effect_{rank}"]
        return [*header, "seen_in_training"]

    def answers(self, probabilities: np.ndarray, decision_weights: np.ndarray) -> np.ndarray:
        if self.decision:
            positive = self.classes.index(self.decision.positive)
            return decide(probabilities, positive, self.decision.threshold)
        return np.argmax(probabilities * decision_weights, axis=1)

    def apply(self, posts: Sequence[Post], from_first_pass: Mapping[str, Any]) -> Applied:
        loaded = self.loaded
        read = loaded.read(posts)._replace(**from_first_pass)
        probabilities = loaded.mean_of(self.model, read)
        answers = self.answers(probabilities, self.model.decision_weights(read))
        columns: list[Any] = [[post.id for post in posts], [self.classes[n] for n in answers]]
        columns += probabilities.astype(float).round(DIGITS).T.tolist()
        of_text = probabilities
        if self._needs_text:
            of_text = loaded.mean_of(self._text_model, read._replace(authors=[None] * len(posts)))
        if self.explains:
            text_alone = np.argmax(of_text * self.text_weights, axis=1)
            columns.append([self.classes[n] for n in text_alone])
            chosen = of_text[np.arange(len(posts)), text_alone]
            columns.append(chosen.astype(float).round(DIGITS).tolist())
            columns += self._explanations(posts, read, probabilities, answers)
        trained = loaded.trained_texts
        is_seen = trained.holds(posts) if trained else np.zeros(len(posts), bool)
        columns.append(is_seen.tolist() if trained else [None] * len(posts))
        alone = probabilities
        if self._needs_alone:
            alone = loaded.mean_of(self.model, read._replace(reads_others=(True, False)))
        return Applied(probabilities, alone, of_text, answers, is_seen, columns)

    def _explanations(
        self, posts: Sequence[Post], read: Posts, probabilities: np.ndarray, answers: np.ndarray
    ) -> list[Any]:
        columns: list[Any] = []
        if self._shows_other_posts:
            without = self.loaded.mean_of(self.model, read._replace(reads_others=(False, False)))
            drops = (probabilities - without)[np.arange(len(posts)), answers]
            columns.append(self.model.other_posts(read).sum(axis=1).astype(int).tolist())
            columns.append((drops.astype(float).round(DIGITS) + 0.0).tolist())
        # An export can name only the users whose ids it has been given.
        ids: dict[Any, Any] = {}
        if (names := self.loaded.names).salt:
            ids = names.ids | dict(zip(read.authors, (post.author for post in posts), strict=True))
        if self._shows_attention:
            columns += zip(*self._attention(read, ids), strict=True)
        for kind in self._kinds:
            effects = self._explainer.effects(kind, read, answers)
            named = ids if kind == CONTACT else {}
            columns += zip(*(_cells(pairs, named, SHOWN) for pairs in effects), strict=True)
        return columns

    def _attention(self, posts: Posts, ids: Mapping[Any, Any]) -> Iterator[list[Any]]:
        model = self.model.with_words(posts.documents, self.loaded.lexicon)
        for attention in model.attention(posts, _NEIGHBOURS_SHOWN):
            pairs = zip(attention.neighbours, attention.weights, strict=True)
            yield [round(attention.own, DIGITS), *_cells(pairs, ids, _NEIGHBOURS_SHOWN)]


def _cells(pairs: Iterable[tuple[str, float]], ids: Mapping[Any, Any], most: int) -> list[Any]:
    cells = [cell for name, size in pairs for cell in (ids.get(name, name), round(size, DIGITS))]
    return cells + [None] * (2 * most - len(cells))
