"""The control: the network rung after the authors have been dealt out again among the nodes.

The graph keeps its communities, and each author about their degree, but the links are another's.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from jaxsocial.data.corpus import Posts
from jaxsocial.data.documents import Documents
from jaxsocial.data.reads import Reads
from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.estimators.beliefs import Beliefs
from jaxsocial.estimators.ensemble.candidates import MEMBERS, fit_alone
from jaxsocial.estimators.estimator import Fit
from jaxsocial.estimators.model import Contents, Model
from jaxsocial.estimators.table import AUTHOR, BEST, NETWORK, estimator_of
from jaxsocial.graph.permutation import permuted_nodes, share_of_edges_kept
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.report.rungs import CONTROL
from jaxsocial.runtime.progress import Notes, log
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store, digest_of
from jaxsocial.store.workdir import PROGRESS
from jaxsocial.study.outcomes import Outcomes
from jaxsocial.study.rungs import Ensemble, own_models, validated_member
from jaxsocial.study.scoring import Predictions, predict_test, remembered
from jaxsocial.training.config import SearchConfig


def with_control(ensemble: Ensemble, outcomes: Outcomes, focus: str) -> Outcomes:
    """Adds the control, for which the network's members that have weight are fitted again.

    With --control, so is the `focus`, whatever its weight.
    """
    job, store = ensemble.job, Store(ensemble.job.workdir.path / CONTROL)
    graph, authors = job.data.corpus.graph, np.setdiff1d(job.data.dataset.authors, [UNKNOWN_USER])
    nodes = permuted_nodes(graph, authors, job.context.data_seed)
    weighted = [*outcomes.rungs[NETWORK].member_weights]
    wanted = {*weighted, focus} if job.config.control else {*weighted}
    names = [name for name in own_models(job, NETWORK) if name in wanted]
    runner = replace(job.context.runner, store=store.at(PROGRESS))
    context = replace(job.context, notes=Notes(quiet=True), runner=runner)
    of_models = context.reusing_vectors_of(job.workdir.progress)
    of_candidates = context.reusing_vectors_of(job.workdir.progress.at(MEMBERS))

    def fit_again(name: str, permuted: Ensemble) -> Fit:
        """Fits a model with its seeds, and with the settings that its search chose."""
        settings = replace(job.config.models, tuning=SearchConfig())
        estimator = estimator_of(name, settings.replacing(job.records[name].chosen or {}))
        split = replace(job.data.split, digest=permuted.split.digest)
        own = of_candidates if estimator.is_cross_validated else of_models
        model, held_out, record = fit_alone(estimator, permuted.corpus, split, own)
        validation = np.exp(held_out.log_probabilities)
        return validated_member(model, validation, record, permuted.corpus, permuted.split)

    def predict() -> dict[str, Predictions]:
        log.info("The control: the network's models again, with each author in another's place")
        permuted = _permuted(ensemble, nodes)
        fits = {name: fit_again(name, permuted) for name in names}
        models = {name: predict_test(fit.model, job, permuted.corpus) for name, fit in fits.items()}
        own = {name: fit for name, fit in fits.items() if name in weighted}
        return models | {CONTROL: permuted.refit_network(weighted, of_candidates, own)}

    controls = remembered(
        store.at("test", ensemble.digest, names, job.config.seeds, nodes), predict
    )
    rung = controls.pop(CONTROL)
    if focus == BEST and not outcomes.baseline:
        controls[BEST] = rung.for_seeds(job.context.seeds)
    return outcomes._replace(
        rungs={**outcomes.rungs, CONTROL: rung},
        controls=controls,
        edges_kept=share_of_edges_kept(graph, authors, nodes),
    )


def _permuted(ensemble: Ensemble, nodes: np.ndarray) -> Ensemble:
    """Moves each author's posts to another node. The lower rungs answer as they did."""
    corpus, split, users = ensemble.corpus, ensemble.split, ensemble.corpus.graph.users
    moved = np.append(nodes, np.int32(UNKNOWN_USER))
    aliases = {users[old]: users[new] for old, new in enumerate(nodes.tolist()) if old != new}
    real_names = {alias: name for name, alias in aliases.items()}
    members = dict(ensemble.members)
    if AUTHOR in members:
        members[AUTHOR] = {
            name: fit._replace(model=_UnderAliases(fit.model.seeds, fit.model, real_names))
            for name, fit in members[AUTHOR].items()
        }
    beliefs = [known.renamed(aliases) for known in ensemble.answers.beliefs]
    return replace(
        ensemble,
        corpus=corpus.with_authors_at(nodes),
        split=replace(split, nodes=moved[split.nodes], digest=digest_of(split.digest, nodes)),
        members=members,
        answers=ensemble.answers._replace(beliefs=beliefs),
    )


@dataclass(frozen=True)
class _UnderAliases(Model):
    """A model of the authors that recognises them in their new places. It is never stored."""

    kind = CONTROL

    model: Model
    real_names: Mapping[str, str]

    @property
    def reads(self) -> Reads:
        return self.model.reads & ~Reads.GRAPH

    def probabilities(self, posts: Posts) -> np.ndarray:
        return self.model.probabilities(self._real(posts))

    def covers(self, posts: Posts) -> np.ndarray:
        return self.model.covers(self._real(posts))

    def other_posts(self, posts: Posts) -> np.ndarray:
        return self.model.other_posts(self._real(posts))

    def with_words(self, documents: Documents, lexicon: Lexicon) -> Self:
        return replace(self, model=self.model.with_words(documents, lexicon))

    def with_posts(self, beliefs: Beliefs) -> Self:
        return replace(self, model=self.model.with_posts(beliefs.renamed(self.real_names)))

    @property
    def contents(self) -> Contents:
        return self.model.contents

    def state(self) -> Checkpoint:
        raise NotImplementedError

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        raise NotImplementedError

    def _real(self, posts: Posts) -> Posts:
        return posts._replace(authors=[a and self.real_names.get(a, a) for a in posts.authors])
