"""`words`, `characters` and `names`: ridge regressions on one kind of term each.

Names have one of their own, as contacts do, so that no edge gets the credit for a word.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.ridge import MOST_COEFFICIENTS, Variant, cross_fitted
from jaxsocial.estimators.ensemble.stacked_model import Member, StackedModel
from jaxsocial.estimators.ensemble.stacker import blend_weights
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

_OF_ESTIMATOR = {"words": WORDS_AND_NAMES, "characters": CHARACTERS, "names": NAMES}
# They were chosen by out-of-fold scores on public corpora.
_VARIANTS = Variant(0.7), Variant(1.5, is_balanced=True), Variant(2.0, is_scaled=True)
_MOST_CLASSES_FOR_VARIANTS, _WORDS_SPELLED = 20, CHARACTERS_READ // 5
_TERMS_PER_TOKEN = {WORDS: 2, WORDS_AND_NAMES: 2, CHARACTERS: 20, NAMES: 0.1}
_SECONDS_TO_COUNT, _SECONDS_TO_SOLVE = 1.5e-6, 3e-7  # a token; a term, for each class


class TermsEstimator(Estimator):
    is_cross_validated = True
    flags = frozenset({"topic"})

    def __init__(self, name: str, settings: ModelsConfig, kinds: Sequence[str] = ()) -> None:
        super().__init__(name, settings)
        self.kinds = kinds or [_OF_ESTIMATOR[name]]

    @property
    def reads(self) -> Reads:
        return reads_of(self.kinds) | Reads.where(topic=self.settings.extensions.topic)

    def cost(self, corpus: Corpus, split: Split, seeds: int) -> float:
        lengths, classes = corpus.documents.lengths[: corpus.post_count], len(split.classes)
        tokens = np.sum(lengths.clip(max=_WORDS_SPELLED) if CHARACTERS in self.kinds else lengths)
        terms = tokens * sum(map(_TERMS_PER_TOKEN.__getitem__, self.kinds))
        solved = (classes - 1) * len(_variants(classes)) / len(_VARIANTS)
        return float(tokens * _SECONDS_TO_COUNT + terms * solved * _SECONDS_TO_SOLVE)

    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        folded = FoldedSplit.of(corpus, split, context)
        posts, writers = corpus.posts(folded.rows), corpus.writers_of(folded.rows)
        topic, classes = self.settings.extensions.topic, len(folded.classes)
        most = min(MOST_TERMS, MOST_COEFFICIENTS // classes)
        tfidf, features = Tfidf.fit(posts, writers, self.kinds, topic, most)
        features = features.astype(np.float32)
        with ThreadPoolExecutor() as threads:  # a sparse product takes only one core
            found = list(threads.map(partial(cross_fitted, features, folded), _variants(classes)))
        blend = blend_weights([one.scores for one in found], folded, is_social=False)
        scores, weights = (np.tensordot(blend, part, 1) for part in zip(*found, strict=True))
        model = NgramModel([0], tfidf, weights.astype(np.float32), np.zeros(classes))
        return _by_length(Fit.cross_validated(model, scores), posts.documents.lengths, folded)


def _variants(classes: int) -> Sequence[Variant]:
    return _VARIANTS if classes <= _MOST_CLASSES_FOR_VARIANTS else _VARIANTS[:1]


def _by_length(fit: Fit, lengths: np.ndarray, folded: FoldedSplit) -> Fit:
    """Trusts a long post more than a short one, if the labelled posts bear that out."""
    probabilities = np.exp(fit.held_out.ensemble)
    weighting = LengthWeighting.fit(probabilities, folded.labels, lengths)
    if not weighting.power:
        return fit
    member = Member(fit.model.kind, fit.model, weighting)
    model = StackedModel([0], [member], Pool.plain(len(folded.classes)), np.ones(1))
    return Fit.cross_validated(model, np.log(weighting.apply(probabilities, lengths)))
