"""Estimators that learn from the training and the validation posts, and their stored fits."""

import time
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.estimators.estimator import OUT_OF_FOLD, Estimator, Fit
from jaxsocial.estimators.stacking.entrant import Entrant
from jaxsocial.estimators.stacking.folds import Labelled
from jaxsocial.estimators.stacking.stack import decided, stacked
from jaxsocial.evaluation.pooling import log_probabilities
from jaxsocial.runtime.progress import log
from jaxsocial.store.steps import digest_of
from jaxsocial.training.context import Context


class CrossFitted(Estimator):
    """It is quick, so it is fitted without each fold in turn, and then on all labelled posts."""

    @abstractmethod
    def cross_fit(self, corpus: Corpus, labelled: Labelled, context: Context) -> Entrant:
        """Its model has one seed, and need not be calibrated."""

    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        labelled = Labelled.of(corpus, split, context.data_seed, context.notes)
        pooled = stacked(None, {self.name: entrant_of(self, corpus, labelled, context)}, labelled)
        return fit_of(pooled, labelled, context.seeds)


def fit_of(pooled: Entrant, labelled: Labelled, seeds: Sequence[int], **more: Any) -> Fit:
    """The model has learned the validation labels, so their score is the out-of-fold one."""
    model, last = decided(pooled, labelled), slice(-labelled.validation, None)
    probabilities = np.exp(pooled.logs[last])
    answers = np.argmax(probabilities * model.decision_weights, axis=1)
    score = labelled.split.metric(labelled.labels[last], answers)
    record = {"validation": [score] * len(seeds), "epochs": [0] * len(seeds), OUT_OF_FOLD: True}
    return Fit(replace(model, seeds=seeds, out_of_fold=probabilities), record | more)


def entrant_of(
    estimator: Estimator, corpus: Corpus, labelled: Labelled, context: Context
) -> Entrant:
    """Stored by all that it depends on, so that pools, controls and later commands share it."""
    read = estimator.flags
    flags = {flag: value for flag, value in estimator.settings.items() if flag in read}
    key: list[Any] = [estimator.name, flags, labelled]
    key += [] if isinstance(estimator, CrossFitted) else [list(context.seeds)]
    if Reads.GRAPH in estimator.reads:
        graph = corpus.graph
        key += [graph.offsets, graph.neighbours, graph.relations, graph.types]
        key += [corpus.arc_weights] if Reads.WEIGHTS in estimator.reads else []
    digest = digest_of(*key)
    if digest not in context.for_this_command:
        runner, name = context.study_runner or context.runner, f"{estimator.name}-{digest[:16]}"
        own = replace(context, runner=runner.at("members"), study_runner=None, title=name)
        place = own.runner.store.at("fitted").at(name)
        stored = place.remember(lambda: _fitted(estimator, corpus, labelled, own).checkpoint())
        context.for_this_command[digest] = Entrant.restore(stored, digest)
    return context.for_this_command[digest]


def _fitted(estimator: Estimator, corpus: Corpus, labelled: Labelled, context: Context) -> Entrant:
    began = time.monotonic()
    if not context.notes.quiet:
        log.info("Fitting %s", estimator.name)
    if isinstance(estimator, CrossFitted):
        entrant = estimator.cross_fit(corpus, labelled, context)
    else:
        model = estimator.fit(corpus, labelled.split, context).model
        posts = corpus.posts(labelled.rows[-labelled.validation :])
        logs = log_probabilities(model.probabilities(posts)).mean(axis=0)
        entrant = Entrant(model, logs, model.knows(posts))
    return entrant._replace(seconds=round(time.monotonic() - began, 1))
