"""Stacks a job's own models and the quick ones into its rungs, and saves those."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.dataset import Network
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.errors import InputError
from jaxsocial.estimators.beliefs import Beliefs
from jaxsocial.estimators.ensemble.best import (
    Slower,
    ablation,
    add_slower_members,
    log_provisional_result,
)
from jaxsocial.estimators.ensemble.budget import Planner
from jaxsocial.estimators.ensemble.candidates import Candidate, fit_candidates, quick_candidates
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.rungs import (
    Members,
    collective_member,
    fit_rungs,
    with_pooling_members,
)
from jaxsocial.estimators.ensemble.stacker import Stack
from jaxsocial.estimators.ensemble.text_answers import TextAnswers, predict_timelines
from jaxsocial.estimators.estimator import Fit, HeldOut
from jaxsocial.estimators.model import Model
from jaxsocial.estimators.network.other_posts import LEAST_SHARE_SEEN
from jaxsocial.estimators.table import (
    AUTHOR,
    BEST,
    BEST_TEXT,
    COLLECTIVE,
    ESTIMATORS,
    NETWORK,
    TEXT,
    reads_of,
    rung_of,
)
from jaxsocial.evaluation.pooling import log_probabilities
from jaxsocial.store.records import ModelRecord, best_on_validation
from jaxsocial.store.steps import digest_of
from jaxsocial.store.workdir import SCORED
from jaxsocial.study.job import StudyJob
from jaxsocial.study.saving import save_model, save_scored, saved_model
from jaxsocial.study.scoring import Predictions, predict_test, remembered
from jaxsocial.training.context import Context


def own_models(job: StudyJob, rung: str | None = None) -> list[str]:
    """Lists the job's estimators, stored or asked for, or those of them that join a rung."""
    names = [name for name in ESTIMATORS if name in job.asked or name in job.records]
    has_edges = bool(job.data.dataset.graph.edge_count)
    return [name for name in names if rung in (None, rung_of(name, job.config.models, has_edges))]


def network_model(job: StudyJob) -> str | None:
    """Names the job's best model of the network on validation, if there is to be a verdict."""
    if not job.config.verdict:
        return None
    if BEST in job.asked and job.data.dataset.graph.edge_count:
        return BEST
    return best_on_validation(job.records, own_models(job, NETWORK))


@dataclass(frozen=True)
class Ensemble:
    job: StudyJob
    corpus: Corpus
    split: FoldedSplit
    candidates: Sequence[Candidate]
    members: Members  # the candidates' fits, the job's own, and those that pool the text's answers
    timelines: Sequence[Beliefs]
    answers: TextAnswers
    slower: Slower | None = None  # with best
    baseline: np.ndarray | None = None  # its probabilities, if it is among the members

    @classmethod
    def fit(cls, job: StudyJob, split: Split) -> "Ensemble | None":
        """Fits the members, if the job has `best` or a verdict. Its own models must be saved."""
        is_best, settings, corpus = BEST in job.asked, job.config.models, job.data.corpus
        if not (is_best or network_model(job)):
            return None
        split = FoldedSplit.of(corpus, split, job.context)
        candidates = quick_candidates(corpus, split)
        if not any(Reads.GRAPH in reads_of(name, settings) for name in (*job.asked, *job.records)):
            candidates = [candidate for candidate in candidates if candidate.rung != NETWORK]
        planner = Planner(settings, corpus, split, job.context)
        candidates = planner.affordable(candidates) if is_best else candidates
        members = fit_candidates(candidates, settings, corpus, split, job.context)
        if network_model(job):
            members.setdefault(NETWORK, {})
        timelines = predict_timelines(corpus, split)
        slower = None
        if is_best:
            provisional, _ = with_pooling_members(members, corpus, split, timelines)
            log_provisional_result(fit_rungs(provisional, corpus, split), split)
            slower = add_slower_members(members, candidates, planner)
            candidates += slower.fitted
            _keep_finished_best(job, slower)
        # Without known authors or timelines, the job's models of the author have nothing to add.
        knows_authors = split.share_seen >= LEAST_SHARE_SEEN or len(corpus.timeline_rows)
        for rung in (TEXT, AUTHOR, NETWORK) if knows_authors else (TEXT, NETWORK):
            for name in own_models(job, rung):
                if name not in members.get(rung, ()):
                    members.setdefault(rung, {})[name] = _saved_member(job, name, split)
        members, answers = with_pooling_members(members, corpus, split, timelines)
        return cls(job, corpus, split, candidates, members, timelines, answers, slower)

    def with_baseline(self, name: str, fit: Fit, table: np.ndarray) -> "Ensemble":
        members = {**self.members, TEXT: {**self.members[TEXT], name: fit}}
        members, answers = with_pooling_members(members, self.corpus, self.split, self.timelines)
        return replace(self, members=members, answers=answers, baseline=table)

    @cached_property
    def rungs(self) -> dict[str, Stack]:
        return fit_rungs(self.members, self.corpus, self.split)

    @property
    def digest(self) -> str:
        """Names the fitted rungs and the posts that they know, for storing what follows."""
        logs = {name: rung.logs for name, rung in self.rungs.items()}
        return digest_of(logs, self.baseline, self.answers.beliefs[-1].values)

    def predict_test(self) -> dict[str, Predictions]:
        def predict() -> dict[str, Predictions]:
            return {name: predict_test(rung.model, self.job) for name, rung in self.rungs.items()}

        return remembered(self.job.workdir.progress.at("rungs").at("test", self.digest), predict)

    def refit_network(
        self,
        names: Collection[str],
        context: Context,
        own: Mapping[str, Fit],
        network: Network | None = None,
    ) -> Predictions:
        """Fits and tests the top rung again, with the named members and the job's `own` models."""
        corpus, split = self.corpus, self.split
        if network:
            corpus = replace(corpus, graph=network.graph, arc_weights=network.arc_weights)
        chosen = [one for one in self.candidates if one.rung == NETWORK and one.name in names]
        added = fit_candidates(chosen, self.job.config.models, corpus, split, context).get(
            NETWORK, {}
        )
        if COLLECTIVE in names:
            added |= collective_member(corpus, split, self.answers)
        top = fit_rungs({**self.members, NETWORK: {**own, **added}}, corpus, split)[NETWORK]
        return predict_test(top.model, self.job, corpus, network)

    @property
    def names(self) -> dict[str, str]:
        """The rung that each --encoder stands for. The last one names the top rung's folder."""
        names = {rung: rung for rung in self.rungs}
        if self.slower and self.job.data.dataset.graph.edge_count:
            names[BEST_TEXT] = TEXT
        return names | ({BEST: [*self.rungs][-1]} if self.slower else {})

    def save(self, test: Mapping[str, Predictions]) -> str:
        """Saves the top rung, which holds the lower ones, and returns its folder."""
        seeds, folder = self.job.context.seeds, [*self.names][-1]
        fits = {
            name: self.rungs[rung].as_fit(self.split, seeds) for name, rung in self.names.items()
        }
        save_model(self.job, folder, fits[folder].model)
        for name, rung in self.names.items():
            save_scored(self.job, name, fits[name], test[rung].for_seeds(seeds) if test else None)
        return folder

    def record_of_best(self, rung: str) -> ModelRecord:
        """Describes `best` or `best_text`: its validation score, and what each member is worth."""
        assert self.slower
        stack = self.rungs[rung]
        members = {TEXT: self.members[TEXT]} if rung == TEXT else self.members
        details = {
            "picked": [*stack.model.member_weights],
            "candidates": ablation(members, stack, self.candidates, self.corpus, self.split),
            "untried": self.slower.untried,
            "budget_minutes": self.job.config.models.extensions.budget_minutes,
            "failed_download": self.slower.has_failed,
            "tokens_cut": stack.model.share_cut(
                self.job.data.corpus.posts(self.job.data.test.rows)
            ),
        }
        seconds = sum(
            fit.record.seconds or 0 for added in members.values() for fit in added.values()
        )
        record = stack.as_fit(self.split, self.job.context.seeds).record
        return replace(record, seconds=round(seconds, 1), details=details)


def _keep_finished_best(job: StudyJob, slower: Slower) -> None:
    finished = job.records.get(BEST, ModelRecord())
    if slower.has_failed and finished.details.get("failed_download") is False:
        raise InputError(
            "best needs a text encoder that could not be fetched, so its finished model "
            "stays as it is. Repeat the command when the Hugging Face hub can be reached."
        )


def _saved_member(job: StudyJob, name: str, split: FoldedSplit) -> Fit:
    model = saved_model(job, name)
    validation = job.workdir.load(name, SCORED).arrays["validation"]
    return validated_member(model, validation, job.records[name], job.data.corpus, split)


def validated_member(
    model: Model, validation: np.ndarray, record: ModelRecord, corpus: Corpus, split: FoldedSplit
) -> Fit:
    """Makes a member of a model and its [seeds, validation posts, classes] probabilities."""
    count = split.validation_count
    covered = model.covers(corpus.posts(split.rows[-count:]))
    return Fit(model, HeldOut(log_probabilities(validation[:, :count]), covered), record)
