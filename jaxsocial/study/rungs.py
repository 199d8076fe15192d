"""The rungs of a verdict: the text, then who the author is, then their network.

Each is a pool of all that the rung below has, and more. No test label is read here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from jaxsocial.data.corpus import Posts
from jaxsocial.data.dataset import Network
from jaxsocial.data.reads import Reads
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.estimator import OUT_OF_FOLD
from jaxsocial.estimators.model import Model
from jaxsocial.estimators.pool import PoolModel
from jaxsocial.estimators.stacking.candidates import Candidate, quick_candidates
from jaxsocial.estimators.stacking.entrant import Entrant
from jaxsocial.estimators.stacking.folds import Labelled
from jaxsocial.estimators.stacking.stack import climbed, decided
from jaxsocial.estimators.table import (
    AUTHOR,
    BEST,
    BEST_TEXT,
    ESTIMATORS,
    NETWORK,
    TEXT,
    estimator_of,
)
from jaxsocial.evaluation.pooling import Pool, log_probabilities
from jaxsocial.evaluation.selection import best_on_validation
from jaxsocial.report.rungs import ALL_TYPES, ALONE, WITHOUT
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store
from jaxsocial.study.baseline import BASELINE
from jaxsocial.study.config import StudyConfig
from jaxsocial.study.data import StudyData
from jaxsocial.study.scoring import Pooled, SeedPredictions, predict_test
from jaxsocial.training.context import Context
from jaxsocial.training.groups import Runner

VERDICT_READS = Reads.RAW_TEXT | Reads.TOPIC
# Each type of edge is fitted twice, and these are the models that are quick enough for it.
_OF_TYPES = "contacts", "spectrum", "propagation"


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


@dataclass(frozen=True)
class _Answers(Model):
    """Stands in a pool for a model that has been applied to the test posts."""

    kind, reads = "answers", Reads.NOTHING

    test: np.ndarray  # [posts, classes]
    is_heard: np.ndarray

    def probabilities(self, posts: Posts) -> np.ndarray:
        return self.test[None]

    def knows(self, posts: Posts) -> np.ndarray:
        return self.is_heard

    def state(self) -> Checkpoint:
        return Checkpoint({}, {"test": self.test, "heard": self.is_heard})

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        return cls([0], state.arrays["test"], state.arrays["heard"])


@dataclass(frozen=True)
class Ladder:
    config: StudyConfig
    data: StudyData
    records: Mapping[str, Mapping[str, Any]]  # of the job's own models
    models: Mapping[str, SeedPredictions]
    baseline: SeedPredictions | None
    context: Context

    def rungs(self) -> dict[str, Pooled]:
        found = {rung: self._on_test(pool) for rung, pool in self._below.items()}
        return found | {NETWORK: self.network_rung(self.models, self.data.dataset.network)}

    def network_rung(self, models: Mapping[str, SeedPredictions], network: Network) -> Pooled:
        """On the real `network`, or on the control's with the `models` that trained on that."""
        candidates = [one for one in self._candidates if one.rung == NETWORK]
        added = self._entrants(candidates, network) | self._slow(models, NETWORK, network)
        return self._above(added)

    def by_type(self) -> dict[tuple[str, str], Pooled]:
        """The quick models of the network with all edges, and with and without each type."""
        network = self.data.dataset.network
        candidates = [one for one in self._candidates if one.name in _OF_TYPES]
        if len(types := network.graph.types) < 2 or not candidates:
            return {}
        kept = {(ALL_TYPES, ""): {*types}}
        for one in types:
            kept |= {(ALONE, one): {one}, (WITHOUT, one): {*types} - {one}}
        return {
            key: self._above(self._entrants(candidates, network.of_types(some)))
            for key, some in kept.items()
        }

    @cached_property
    def _candidates(self) -> list[Candidate]:
        """With best in the job, its own take the place of its two pools."""
        record = self.records.get(BEST, {})
        if record.get(OUT_OF_FOLD):
            return [Candidate.restore(*one) for one in record["candidates"].items()]
        reads = Reads.union(estimator_of(name, self.config.models).reads for name in self.models)
        # Or the verdict would depend on which of the job's models reads the weights.
        quick = quick_candidates(replace(self.data.corpus, arc_weights=None), self._labelled)
        return [one for one in quick if one.rung != NETWORK or Reads.GRAPH in reads]

    @cached_property
    def _below(self) -> dict[str, Entrant]:
        """The pools under the network's."""
        network, pools = self.data.dataset.network, dict[str, Entrant]()
        for rung in (TEXT, AUTHOR):
            quick = self._entrants([one for one in self._candidates if one.rung == rung], network)
            slow = self._slow(self.models, rung, network)
            if rung == TEXT and self.baseline:
                slow[BASELINE] = self._entrant_of(self.baseline, None)
            if quick or (slow and len(self.data.corpus.timeline_rows)):
                pools[rung] = climbed(pools.get(TEXT), quick | slow, self._labelled, rung != TEXT)
        return pools

    def _above(self, added: Mapping[str, Entrant]) -> Pooled:
        below = self._below.get(AUTHOR, self._below[TEXT])
        return self._on_test(climbed(below, added, self._labelled, is_social=True))

    def _on_test(self, pool: Entrant) -> Pooled:
        model = decided(pool, self._labelled)
        test = model.probabilities(self.data.corpus.posts(self.data.test.rows))[0]
        return Pooled(test, model.decision_weights, pool.weights)

    def _slow(
        self, models: Mapping[str, SeedPredictions], rung: str, network: Network
    ) -> dict[str, Entrant]:
        """The job's own models, unless they are among the candidates."""
        settings, has_edges, found = self.config.models, bool(network.graph.edge_count), {}
        quick = {one.name for one in self._candidates}
        for name, one in models.items():
            is_pool = name in (BEST, BEST_TEXT) and self.records[name].get(OUT_OF_FOLD)
            if rung_of(name, settings, has_edges) == rung and not (is_pool or name in quick):
                needs_edges = rung == NETWORK and not settings.users.user_vectors
                found[name] = self._entrant_of(one, network if needs_edges else None)
        return found

    def _entrant_of(self, model: SeedPredictions, network: Network | None) -> Entrant:
        """With a `network`, it is heard only about authors who have an edge."""
        assert model.validation is not None
        logs = log_probabilities(model.validation.mean(axis=0)[: self._labelled.validation])
        before, later = np.ones(len(logs), bool), np.ones(len(self.data.test), bool)
        if network:
            before = network.graph.degrees_of(self._labelled.nodes[-len(logs) :]) > 0
            later = self._is_linked(network)
        return Entrant(_Answers([0], model.ensemble, later), logs, before)

    def _entrants(self, candidates: Sequence[Candidate], network: Network) -> dict[str, Entrant]:
        """Their predictions are stored. The models themselves are only if they are best's."""
        if not candidates:
            return {}
        graph, rows = network.graph, self.data.test.rows
        corpus = replace(self.data.corpus, graph=graph, arc_weights=network.arc_weights)
        key: list[Any] = [[one.name, one.description()] for one in candidates]
        if reads_graph := candidates[0].rung == NETWORK:
            graphs = graph, *(arrival.graph for arrival in network.arrivals)
            key += [[one.neighbours, one.relations] for one in graphs]
        is_kept = BEST in self.records and graph is self.data.corpus.graph
        context = self.context if is_kept else replace(self.context, runner=Runner(Store()))
        plain = Pool.plain(self._labelled.classes)

        def answered(candidate: Candidate) -> dict[str, np.ndarray]:
            one = candidate.entrant(self.config.models, corpus, self._labelled, context)
            of_all_runs = PoolModel([0], [one.member("")], plain, np.ones(1))
            heard = self._is_linked(network) if reads_graph else one.model.knows(corpus.posts(rows))
            answers = _Answers([0], predict_test(of_all_runs, corpus, rows, network)[0], heard)
            return answers.state().arrays | {"logs": one.logs, "known": one.is_heard}

        def fitted() -> Checkpoint:
            return Checkpoint({}, {str(n): answered(one) for n, one in enumerate(candidates)})

        stored = self.context.runner.store.at("rungs").at("answers", key).remember(fitted).arrays
        parts = ((one.name, stored[str(number)]) for number, one in enumerate(candidates))
        return {
            name: Entrant(_Answers.restore(Checkpoint({}, one)), one["logs"], one["known"])
            for name, one in parts
        }

    def _is_linked(self, network: Network) -> np.ndarray:
        """For each test post."""
        authors = np.array(self.data.corpus.author_ids(self.data.test.rows), object)
        linked = network.graph.degrees_of(network.graph.nodes_of(authors)) > 0
        for posts, later, _ in network.arrivals:
            linked[posts] |= later.degrees_of(later.nodes_of(authors[posts])) > 0
        return linked

    @cached_property
    def _labelled(self) -> Labelled:
        return Labelled.of(
            self.data.corpus, self.data.split, self.context.data_seed, self.context.notes
        )
