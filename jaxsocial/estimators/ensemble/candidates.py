"""The models that a rung may stack. Each is stored as it ends, so none is fitted twice."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.embeddings.model_files import ModelFiles
from jaxsocial.errors import InputError
from jaxsocial.estimators.config import INHERITED_FLAGS, ModelsConfig
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.rungs import Members
from jaxsocial.estimators.ensemble.stacker import fit_stacker
from jaxsocial.estimators.estimator import Estimator, Fit, HeldOut
from jaxsocial.estimators.table import estimator_of, restore_model, rung_of
from jaxsocial.estimators.text_encoders import AUTO
from jaxsocial.graph.arcs import edge_weights_of
from jaxsocial.runtime import hosts
from jaxsocial.runtime.progress import Notes, log
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.records import ModelRecord
from jaxsocial.store.steps import digest_of
from jaxsocial.training.context import Context

MEMBERS = "members"  # their folder among a job's progress


class DownloadFailed(InputError):
    """A model's text encoder could not be fetched."""


@dataclass(frozen=True)
class Candidate:
    name: str
    model: str  # in the table of estimators
    # Beside settings, these may lower the numbers of `seeds` and of `training_posts`.
    flags: Mapping[str, Any] = field(default_factory=dict)

    @property
    def rung(self) -> str:
        return str(rung_of(self.model, ModelsConfig()))

    def estimator(self, settings: ModelsConfig) -> Estimator:
        inherited = {flag: value for flag, value in settings.items() if flag in INHERITED_FLAGS}
        values = {**inherited, **self.flags, "calibrate": False}
        return estimator_of(self.model, ModelsConfig().replacing(values))

    def description(self) -> dict[str, Any]:
        return {"model": self.model, "flags": dict(self.flags)}


def quick_candidates(corpus: Corpus, split: FoldedSplit) -> list[Candidate]:
    """Lists the quick models that can run on this corpus."""
    topic = {"topic": True} if split.has_familiar_topics(corpus) else {}
    flags: dict[str, dict[str, Any]] = {"words": topic, "characters": topic, "names": {}}
    if corpus.graph.edge_count:
        weighted = np.ptp(edge_weights_of(corpus.arc_weights_or_ones)) > 0
        flags["contacts"] = {"edge_weights": True} if weighted else {}
        flags |= {"spectrum": {}, "neighbours": {}, "propagation": {}}
    every = (Candidate(name, name, own) for name, own in flags.items())
    return [one for one in every if not one.estimator(ModelsConfig()).obstacle(corpus, split)]


def fit_candidates(
    candidates: Iterable[Candidate],
    settings: ModelsConfig,
    corpus: Corpus,
    split: FoldedSplit,
    context: Context,
) -> Members:
    members: Members = {}
    for candidate in candidates:
        own = replace(context, seeds=context.seeds[: candidate.flags.get("seeds")])
        sample = split.sample(candidate.flags.get("training_posts"))
        fit = _stored_fit(candidate.estimator(settings), corpus, sample, own)
        members.setdefault(candidate.rung, {})[candidate.name] = fit
    return members


def fit_alone(estimator: Estimator, corpus: Corpus, split: Split, context: Context) -> Fit:
    """Fits a model that is to answer by itself, so a cross-validated one is calibrated too."""
    if estimator.is_cross_validated:
        split = FoldedSplit.of(corpus, split, context)
        fit = _stored_fit(estimator, corpus, split, context)
    else:
        fit = estimator.fit(corpus, split, replace(context, title=estimator.name))
    if not fit.record.out_of_fold:
        return fit
    folded = FoldedSplit.of(corpus, split, context)
    return fit_stacker(None, {estimator.name: fit}, folded).as_fit(folded, context.seeds)


def _stored_fit(estimator: Estimator, corpus: Corpus, split: Split, context: Context) -> Fit:
    """Fits an estimator, unless a fit with the same settings, labels and graph is stored."""
    read = estimator.flags
    flags = {flag: value for flag, value in estimator.settings.items() if flag in read}
    key: list[Any] = [estimator.name, flags, split]
    key += [] if estimator.is_cross_validated else [list(context.seeds)]
    if Reads.GRAPH in estimator.reads:
        graph = corpus.graph
        key += [graph.offsets, graph.neighbours, graph.relations, graph.types]
        key += [corpus.arc_weights] if Reads.WEIGHTS in estimator.reads else []
    title, runner = f"{estimator.name}-{digest_of(*key)[:16]}", context.runner.at(MEMBERS)

    def fit() -> Checkpoint:
        if (encoder := flags.get("text_encoder") or AUTO).lower() != AUTO:
            _fetch(encoder)
        if not context.notes.quiet:
            log.info("Fitting %s", estimator.name)
        began, notes = time.monotonic(), Notes(quiet=True)
        own = replace(context, runner=runner, title=title, notes=notes)
        model, held_out, _ = estimator.fit(corpus, split, own)
        described, arrays = model.checkpoint()
        seconds = round(time.monotonic() - began, 1)
        return Checkpoint(
            {"model": described, "seconds": seconds, "notes": notes.lines},
            {"model": arrays, "logs": held_out.ensemble, "heard": held_out.covered},
        )

    described, arrays = runner.store.at("fitted").at(title).remember(fit)
    for note in described["notes"]:
        context.notes.add(note)
    return Fit(
        restore_model(Checkpoint(described["model"], arrays["model"])),
        HeldOut(arrays["logs"][None], arrays["heard"]),
        ModelRecord(seconds=described["seconds"], out_of_fold=estimator.is_cross_validated),
    )


def _fetch(encoder: str) -> None:
    """Fetches a text encoder on every host. All hosts get process 0's outcome."""
    failure = None
    try:
        ModelFiles(encoder).fetch()
    except InputError as error:
        failure = str(error)
    if agreed := hosts.on_leader(lambda: failure):
        raise DownloadFailed(agreed)
