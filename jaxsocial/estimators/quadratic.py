"""`quadratic`: a quadratic form for each class, on a frozen text encoder's features."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from jaxsocial.data.corpus import Corpus, Posts
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.estimators.costs import cost_of_encoding
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.estimator import Estimator, Fit
from jaxsocial.estimators.model import Contents, Model
from jaxsocial.estimators.quadratic_forms import Quadratic, fit_quadratic
from jaxsocial.estimators.text_encoders import FrozenEncoder, load_encoder
from jaxsocial.evaluation.pooling import Pool
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.context import Context

_SECONDS_PER_POST_AND_CLASS = 2e-4
_MOST_CLASSES = 100


@dataclass(frozen=True)
class QuadraticModel(Model):
    kind = "quadratic"

    text: FrozenEncoder
    forms: Quadratic
    pool: Pool

    @property
    def reads(self) -> Reads:
        return self.text.encoder.reads

    def probabilities(self, posts: Posts) -> np.ndarray:
        scores = self.forms.scores(self.text.features(posts))
        return self.for_each_seed(self.pool.probabilities(scores[None]))

    def share_cut(self, posts: Posts) -> float:
        return self.text.encoder.share_cut(posts)

    @property
    def contents(self) -> Contents:
        return Contents(is_calibrated=True, encoders=[self.text.encoder.name])

    def state(self) -> Checkpoint:
        arrays = {"quadratic": self.forms.arrays(), "pool": self.pool.arrays()}
        return self.text.state() | Checkpoint({}, arrays)

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        forms = Quadratic.restore(state.arrays["quadratic"])
        pool = Pool.restore(state.arrays["pool"])
        return cls(state.description["seeds"], FrozenEncoder.restore(state), forms, pool)


class QuadraticEstimator(Estimator):
    is_cross_validated = True
    flags = frozenset({"text_encoder", "topic", "max_tokens"})

    @property
    def reads(self) -> Reads:
        return Reads.RAW_TEXT | Reads.where(topic=self.settings.extensions.topic)

    def obstacle(self, corpus: Corpus, split: Split) -> str | None:
        is_too_many = len(split.classes) > _MOST_CLASSES
        return f"there are more than {_MOST_CLASSES} classes" if is_too_many else None

    def cost(self, corpus: Corpus, split: Split, seeds: int) -> float:
        encoding = cost_of_encoding(self.settings, corpus, split)
        solving = len(split.train) * len(split.classes) * _SECONDS_PER_POST_AND_CLASS
        return solving + encoding.frozen(corpus.post_count)

    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        folded = FoldedSplit.of(corpus, split, context)
        text = FrozenEncoder(*load_encoder(self.settings, corpus, folded))
        features = text.encode(corpus, folded, context, folded.rows)[folded.rows]
        forms, scores = fit_quadratic(features, folded)
        model = QuadraticModel([0], text, forms, Pool.plain(len(folded.classes)))
        return Fit.cross_validated(model, scores)
