"""A finished study, and the differences that can be measured in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from jaxsocial.estimators.table import restore_model
from jaxsocial.evaluation.comparison import gain_of, units_of
from jaxsocial.evaluation.meta_analysis import Estimate, mean_difference
from jaxsocial.evaluation.significance import present
from jaxsocial.store.results import RESULTS, read_results
from jaxsocial.store.workdir import SCORED, Workdir
from jaxsocial.study.config import JobConfig, StudyConfig
from jaxsocial.study.data import StudyData
from jaxsocial.study.reproduce.studies import Study
from jaxsocial.study.scoring import Predictions
from jaxsocial.study.verdict.judgement import LEAST_AUTHORS

_LEAST_HOMOPHILY = 0.05  # above chance


@dataclass(frozen=True)
class Finished:
    study: Study
    config: JobConfig

    @property
    def workdir(self) -> Workdir:
        return Workdir(Path(str(self.config.runtime.workdir)))

    @cached_property
    def results(self) -> dict[str, Any]:
        return read_results(self.workdir.path / RESULTS)

    @property
    def models(self) -> dict[str, Any]:
        return self.results["models"]

    @cached_property
    def data(self) -> StudyData:
        return StudyData.load(self.config.corpus, self.config.runtime.cache)

    @property
    def homophily(self) -> float | None:
        """The share of edges between authors that join like labels, less its chance level."""
        graph = self.results["data"]["graph"]
        return (
            None if graph["homophily"] is None else graph["homophily"] - graph["chance_homophily"]
        )

    @property
    def has_homophily(self) -> bool:
        return (self.homophily or 0) >= _LEAST_HOMOPHILY

    def gain(self, model: str, over: str, of: "Finished | None" = None) -> Estimate | None:
        """Compares a model with another of this study, or `of` one with the same split."""
        other = of or self
        if model not in self.models or over not in other.models:
            return None
        test = self.data.test
        units = units_of(self.data.corpus.author_ids(test.rows))
        runs = other._predictions(over), self._predictions(model)
        return Estimate(*gain_of(self.data.metric, test.labels, units, *runs)[:3])

    def _predictions(self, model: str) -> np.ndarray:
        scored = self.workdir.load(model, SCORED)
        is_classifier = isinstance(self.config, StudyConfig)
        return Predictions.restore(scored).classes if is_classifier else scored.arrays["test"]

    def flattening(self) -> Estimate | None:
        """Correlates, by rank, the test authors' degrees with the evenness of their attention."""
        corpus, rows = self.data.corpus, self.data.test.rows
        rows = rows[np.unique(corpus.authors[rows], return_index=True)[1]]
        attention = restore_model(self.workdir.load("gat")).attention(corpus.posts(rows), 1)
        pairs = np.array([(own.degree, own.entropy) for own in attention if own.degree])
        if len(pairs) < LEAST_AUTHORS or not np.ptp(pairs, axis=0).all():
            return None
        correlation = stats.pearsonr(*stats.rankdata(pairs, axis=0).T)
        return Estimate(correlation.statistic, *correlation.confidence_interval())


def gain_by_seeds(scores: Sequence[float | None], baseline: Sequence[float | None]) -> Estimate:
    return mean_difference(present(scores), present(baseline))
