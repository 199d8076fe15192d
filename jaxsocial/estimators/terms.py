"""`words`, `characters` and `names`: ridge regressions on one kind of term each.

Names (hashtags, handles and link hosts) have a model of their own because an edge made from a
mention is also in the text, and the network must not get the credit for a word.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from jaxsocial.data.corpus import Corpus, Posts
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.ridge import (
    MOST_COEFFICIENTS,
    Solution,
    Variant,
    blended,
    cross_fitted,
)
from jaxsocial.estimators.ensemble.stacked_model import Member, StackedModel
from jaxsocial.estimators.estimator import Estimator, Fit
from jaxsocial.estimators.ngram_model import NgramModel
from jaxsocial.estimators.tfidf import (
    CHARACTERS,
    CHARACTERS_READ,
    MOST_TERMS,
    NAMES,
    WORDS,
    WORDS_AND_NAMES,
    Tfidf,
    reads_of,
)
from jaxsocial.evaluation.length_weighting import LengthWeighting
from jaxsocial.evaluation.pooling import Pool
from jaxsocial.training.context import Context

_KIND_OF_TERM = {"words": WORDS_AND_NAMES, "characters": CHARACTERS, "names": NAMES}
# These were chosen by out-of-fold scores on public corpora.
_VARIANTS = Variant(0.7), Variant(1.5, is_balanced=True), Variant(2.0, is_scaled=True)
_MOST_CLASSES_FOR_VARIANTS = 20
_WORDS_READ = CHARACTERS_READ // 5  # of a post, for its character n-grams
_TERMS_PER_TOKEN = {WORDS: 2, WORDS_AND_NAMES: 2, CHARACTERS: 20, NAMES: 0.1}
_SECONDS_PER_TOKEN, _SECONDS_PER_TERM_AND_CLASS = 3.5e-6, 3e-7


class TermsEstimator(Estimator):
    is_cross_validated = True
    flags = frozenset({"topic"})

    def __init__(self, name: str, settings: ModelsConfig, kinds: Sequence[str] = ()) -> None:
        super().__init__(name, settings)
        self.kinds = kinds or [_KIND_OF_TERM[name]]

    @property
    def reads(self) -> Reads:
        return reads_of(self.kinds) | Reads.where(topic=self.settings.extensions.topic)

    def cost(self, corpus: Corpus, split: Split, seeds: int) -> float:
        lengths, classes = corpus.documents.lengths[: corpus.post_count], len(split.classes)
        tokens = np.sum(lengths.clip(max=_WORDS_READ) if CHARACTERS in self.kinds else lengths)
        terms = tokens * sum(map(_TERMS_PER_TOKEN.__getitem__, self.kinds))
        terms *= 1 + self.settings.extensions.topic  # each also counts within its topic
        solved = (classes - 1) * len(_variants(classes)) / len(_VARIANTS)
        return float(tokens * _SECONDS_PER_TOKEN + terms * solved * _SECONDS_PER_TERM_AND_CLASS)

    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        folded = FoldedSplit.of(corpus, split, context)
        model, solution = fit_terms(corpus, folded, self.kinds, self.settings.extensions.topic)
        lengths = corpus.documents.lengths[folded.rows]
        return _by_length(Fit.cross_validated(model, solution.scores), lengths, folded)


def fit_terms(
    corpus: Corpus,
    split: FoldedSplit,
    kinds: Sequence[str],
    topics: bool,
    further: Posts | None = None,
) -> tuple[NgramModel, Solution]:
    """Blends the regressions on these kinds of term. Every fit also scores the `further` posts."""
    posts, writers = corpus.posts(split.rows), corpus.writers_of(split.rows)
    classes = len(split.classes)
    most = min(MOST_TERMS, MOST_COEFFICIENTS // classes)
    tfidf, features = Tfidf.fit(posts, writers, kinds, topics, most)
    features = features.astype(np.float32)
    of_further = tfidf.matrix(further).astype(np.float32) if further else None
    solve = partial(cross_fitted, features, split, further=of_further)
    with ThreadPoolExecutor() as threads:  # a sparse product takes only one core
        solution = blended(list(threads.map(solve, _variants(classes))), split, is_social=False)
    weights = solution.coefficients.astype(np.float32)
    return NgramModel([0], tfidf, weights, np.zeros(classes)), solution


def _variants(classes: int) -> Sequence[Variant]:
    return _VARIANTS if classes <= _MOST_CLASSES_FOR_VARIANTS else _VARIANTS[:1]


def _by_length(fit: Fit, lengths: np.ndarray, folded: FoldedSplit) -> Fit:
    """Makes predictions for long posts more confident, if the out-of-fold ones support that."""
    probabilities = np.exp(fit.held_out.ensemble)
    weighting = LengthWeighting.fit(probabilities, folded.labels, lengths)
    if not weighting.power:
        return fit
    member = Member(fit.model.kind, fit.model, weighting)
    model = StackedModel([0], [member], Pool.plain(len(folded.classes)), np.ones(1))
    return Fit.cross_validated(model, np.log(weighting.apply(probabilities, lengths)))
