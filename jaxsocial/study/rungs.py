"""The rungs of a verdict: the text, then who the author is, then their network.

Each is a pool of all that the rung below has, and more. No test label is read here.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.data.baseline import read_baseline
from jaxsocial.data.corpus import Corpus
from jaxsocial.data.dataset import Arrival, Network
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Subset
from jaxsocial.errors import InputError
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.stacking.folds import Folds
from jaxsocial.estimators.stacking.ridge import Scores, ridge_members
from jaxsocial.estimators.stacking.spreading import spreading_members
from jaxsocial.estimators.stacking.stack import Pooled, Stack
from jaxsocial.estimators.stacking.views import View, author_view, graph_views, text_views
from jaxsocial.estimators.table import BEST, ESTIMATORS, estimator_of
from jaxsocial.evaluation.bootstrap import clusters_of
from jaxsocial.evaluation.pooling import log_probabilities
from jaxsocial.evaluation.selection import best_on_validation
from jaxsocial.report.rungs import AUTHOR, NETWORK, TEXT
from jaxsocial.runtime import hosts
from jaxsocial.runtime.progress import log
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store
from jaxsocial.store.workdir import SCORED, Workdir
from jaxsocial.study.config import StudyConfig
from jaxsocial.study.data import StudyData
from jaxsocial.study.scoring import SeedPredictions

BASELINE = "baseline"
_MOST_POSTS, _LEAST_SHARE_SEEN = 200_000, 0.02


def rung_of(name: str, settings: ModelsConfig, has_edges: bool) -> str | None:
    """The lowest that a model may join. The user's own vectors count as a network."""
    estimator = estimator_of(name, settings)
    if "user_vectors" in estimator.flags or (Reads.GRAPH in estimator.reads and has_edges):
        return NETWORK
    if Reads.AUTHOR in estimator.reads:
        return AUTHOR
    return TEXT if estimator.reads else None


def network_model(results: Mapping[str, Any]) -> str | None:
    """The best of the job's own models in the network rung. No test score chooses it."""
    models, settings = results["models"], ModelsConfig().replacing(results["config"])
    has_edges = bool(results["data"]["graph"]["edges"])
    among = [n for n in ESTIMATORS if n in models and rung_of(n, settings, has_edges) == NETWORK]
    is_wanted = results["config"]["verdict"]
    return best_on_validation(models, [BEST] if BEST in among else among) if is_wanted else None


def given_baseline(config: StudyConfig, data: StudyData) -> SeedPredictions | None:
    if not config.baseline:
        return None
    validation, path = data.split.validation.rows, Path(config.baseline).expanduser()
    posts = [data.dataset.posts[row] for row in np.append(validation, data.test.rows).tolist()]
    found = read_baseline(path, posts, data.metric.classes, config.corpus, data.notes)[None]
    return SeedPredictions([0], found[:, len(validation) :], validation=found[:, : len(validation)])


def baseline_of(config: StudyConfig, data: StudyData, workdir: Workdir) -> SeedPredictions | None:
    """The workdir keeps it, so that a later command cannot weaken the text rung by omission."""
    if given := given_baseline(config, data):
        workdir.save(BASELINE, given.checkpoint(), SCORED)
        return given
    if not hosts.on_leader((workdir.path / BASELINE).exists):
        return None
    if not workdir.holds(BASELINE, SCORED):
        raise InputError(f"{workdir.path / BASELINE} is damaged. Give --baseline again.")
    data.notes.add(
        "The text rung has an earlier --baseline. Deleting the workdir's baseline folder drops it."
    )
    return SeedPredictions.restore(workdir.load(BASELINE, SCORED))


@dataclass(frozen=True)
class Ladder:
    config: StudyConfig
    data: StudyData
    models: Mapping[str, SeedPredictions]
    baseline: SeedPredictions | None
    store: Store

    def rungs(self) -> dict[str, Pooled]:
        found = {TEXT: self._stack.pooled(self._below[TEXT])}
        if AUTHOR in self._below:
            found[AUTHOR] = self._above(found[TEXT], self._below[TEXT], self._below[AUTHOR])
        own = self._slow(self.models, NETWORK)
        return found | {NETWORK: self.network_rung(found, own, self.data.dataset.network)}

    def network_rung(
        self, rungs: Mapping[str, Pooled], slow: Mapping[str, Scores], network: Network
    ) -> Pooled:
        """On the real `network`, or on the control's."""
        corpus, added = replace(self.data.corpus, graph=network.graph), dict(slow)
        reads = (estimator_of(name, self.config.models).reads for name in self.models)
        if network.graph.edge_count and any(Reads.GRAPH in one for one in reads):
            fit = partial(self._of_graph, corpus, network.arrivals)
            added |= self._remembered(fit, "network", network.graph.neighbours)
        below = {name: one for rung in self._below.values() for name, one in rung.items()}
        return self._above(rungs.get(AUTHOR, rungs[TEXT]), below, added)

    def scores_of(self, model: SeedPredictions) -> Scores:
        assert model.validation is not None
        validation = model.validation.mean(axis=0)[: self._stack.validation]
        return Scores(log_probabilities(validation), log_probabilities(model.ensemble))

    def _above(
        self, rung: Pooled, below: Mapping[str, Scores], added: Mapping[str, Scores]
    ) -> Pooled:
        """If the `added` members get no weight, it is the rung below."""
        pooled = self._stack.pooled({**below, **added})
        return pooled if pooled.weights.keys() & added.keys() else rung

    @cached_property
    def _below(self) -> dict[str, dict[str, Scores]]:
        """What each rung under the network's adds."""
        corpus, known, test = self.data.corpus, self._known, self.data.test.rows
        views = text_views(corpus.posts(known), corpus.posts(test))
        # So that a corpus with no text at all has a rung too.
        blank = Scores(
            *(np.zeros((len(rows), len(self.data.metric.classes))) for rows in (known, test))
        )
        members = {
            TEXT: (self._remembered(partial(self._ridges, views), "text") or {"blank": blank})
            | self._slow(self.models, TEXT)
        }
        if self.baseline:
            members[TEXT][BASELINE] = self.scores_of(self.baseline)
        has_timelines = len(corpus.timeline_rows) and self._slow(self.models, AUTHOR)
        if self._share_seen >= _LEAST_SHARE_SEEN or has_timelines:
            own = self._ridges([("author", author_view(corpus, known, test))])
            members[AUTHOR] = own | self._slow(self.models, AUTHOR)
        return members

    def _slow(self, models: Mapping[str, SeedPredictions], rung: str) -> dict[str, Scores]:
        return {name: self.scores_of(models[name]) for name in self._models_of(models, rung)}

    def _models_of(self, names: Iterable[str], rung: str) -> list[str]:
        has_edges = bool(self.data.corpus.graph.edge_count)
        return [name for name in names if rung_of(name, self.config.models, has_edges) == rung]

    def _ridges(self, views: Iterable[tuple[str, View]]) -> dict[str, Scores]:
        return ridge_members(views, self._stack.labels, len(self.data.metric.classes), self._folds)

    def _of_graph(self, corpus: Corpus, arrivals: Sequence[Arrival]) -> dict[str, Scores]:
        known, test = Subset(self._known, self._stack.labels), self.data.test.rows
        classes = len(self.data.metric.classes)
        spread = spreading_members(corpus, known, test, arrivals, classes, self._folds)
        return self._ridges(graph_views(corpus, known.rows, test, arrivals)) | spread

    def _remembered(
        self, fit: Callable[[], dict[str, Scores]], what: str, *key: Any
    ) -> dict[str, Scores]:
        def fitted() -> Checkpoint:
            log.info("Fitting the verdict's quick models of the %s", what)
            found = fit()
            arrays = {str(number): one._asdict() for number, one in enumerate(found.values())}
            return Checkpoint({"names": list(found)}, arrays)

        described, arrays = self.store.at(what, *key).remember(fitted)
        return {name: Scores(**arrays[str(n)]) for n, name in enumerate(described["names"])}

    @cached_property
    def _known(self) -> np.ndarray:
        """The training rows, or a sample of very many, and then the validation rows."""
        train, rng = self.data.split.train.rows, np.random.default_rng(self.config.corpus.data_seed)
        sample = np.sort(rng.permutation(train)[:_MOST_POSTS])
        return np.append(sample, self.data.split.validation.rows[:_MOST_POSTS])

    @cached_property
    def _stack(self) -> Stack:
        data, validation = self.data, min(len(self.data.split.validation), _MOST_POSTS)
        labels, is_counted = data.dataset.labels[self._known], np.equal(*self._folds)
        return Stack(
            labels,
            self._authors,
            is_counted,
            validation,
            data.metric,
            {BASELINE, *self._models_of(self.models, TEXT)},
        )

    @cached_property
    def _authors(self) -> np.ndarray:
        return clusters_of(self.data.corpus.author_ids(self._known))

    @cached_property
    def _share_seen(self) -> float:
        """Of the test posts that have an author, those whose author has a labelled post."""
        corpus = self.data.corpus
        test = corpus.authors[corpus.with_author(self.data.test.rows)]
        return float(np.isin(test, corpus.authors[self._known]).sum() / max(len(test), 1))

    @cached_property
    def _folds(self) -> Folds:
        texts = self.data.dataset.text_digests.fingerprints()[self._known]
        seed = self.config.corpus.data_seed
        return Folds.like_the_test(self._authors, texts, self._share_seen, seed)
