"""`best`: trains the planned candidates, and pools those that validation speaks for."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.config.extensions import BEST
from jaxsocial.embeddings.pretrained import load_pretrained
from jaxsocial.errors import InputError
from jaxsocial.evaluation.bootstrap import clusters_of
from jaxsocial.evaluation.selection import Selection
from jaxsocial.evaluation.significance import present
from jaxsocial.pipeline.calibration import weigh_by_length
from jaxsocial.pipeline.candidates import Candidate, plan_candidates
from jaxsocial.pipeline.ensemble import apply_member, logs_by_seed, with_members
from jaxsocial.pipeline.features import Features
from jaxsocial.pipeline.neural import fit_neural
from jaxsocial.pipeline.ngrams import fit_any_linear
from jaxsocial.pipeline.solved import SOLVED, fit_solved
from jaxsocial.pipeline.trained import Fit, TrainedModel
from jaxsocial.pipeline.vectors import Vectors, with_reserved_rows
from jaxsocial.runtime import hosts
from jaxsocial.runtime.progress import log
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store, digest_of
from jaxsocial.training.problem import Table

# Where a frozen encoder is this far below the linear models, the text is not of its kind.
_HOPELESS_GAP = 0.04


class Member(NamedTuple):
    candidate: Candidate
    model: TrainedModel
    record: dict[str, Any]
    logs: np.ndarray  # of validation, as [seeds, posts, classes]

    @property
    def score(self) -> float:
        return fmean(present(self.record["validation"]))


def fit_best(features: Features, text_alone: bool = False) -> Fit:
    inputs, (members, skipped) = features.inputs, _train_candidates(features)
    if text_alone:
        members = {name: one for name, one in members.items() if not one.candidate.is_social}
    known = np.append(inputs.labels("train"), inputs.labels("validation"))
    selection = Selection(
        {name: member.logs for name, member in members.items()},
        [name for name, member in members.items() if member.candidate.is_social],
        inputs.labels("validation"),
        clusters_of(inputs.posts("validation").authors),
        np.bincount(known, minlength=len(inputs.corpus.classes)) / len(known),
        inputs.metric,
    )
    chosen = selection.choose()
    chosen = [chosen[i] for i in np.argsort(-selection.pool(chosen).weights, kind="stable")]
    pool, seeds = selection.pool(chosen), features.config.seed_numbers
    model = TrainedModel(
        {"seeds": seeds, "leanings": selection.decision_weights(chosen).tolist()},
        {"pool": pool._asdict()},
    )
    weights = dict(zip(chosen, pool.weights.tolist(), strict=True))
    if not text_alone:
        picked = ", ".join(f"{name} ({weight:.2f})" for name, weight in weights.items())
        inputs.notes.add(f"best picked, with their weights: {picked}.")
    records = [member.record for member in members.values()]
    record = {
        "validation": selection.scores(chosen),
        "epochs": [max(max(one["epochs"]) for one in records)] * len(seeds),
        "resumed_from": max(one.get("resumed_from", 0) for one in records),
        "picked": chosen,
        "candidates": _ablation(members, weights, selection),
        "untried": skipped,
    }
    return Fit(with_members(model, {name: members[name].model for name in chosen}), record)


def _ablation(
    members: Mapping[str, Member], weights: Mapping[str, float], selection: Selection
) -> dict[str, Any]:
    def measured(names: Sequence[str]) -> dict[str, float] | None:
        if not names:
            return None
        return {"score": fmean(selection.scores(names)), "loss": selection.losses(names).mean()}

    return {
        name: {
            "model": member.candidate.model,
            "flags": member.candidate.flags,
            "reads_text": member.candidate.reads_text,
            "is_social": member.candidate.is_social,
            "seconds": member.record["seconds"],
            "weight": weights.get(name, 0.0),
            "alone": measured([name]),
            "with": measured(list({**weights, name: 0})),
            "without": measured([other for other in weights if other != name]),
        }
        for name, member in members.items()
    }


def _train_candidates(features: Features) -> tuple[dict[str, Member], dict[str, str]]:
    """Also gives why others are left out. A control shares its study's plan and text models."""
    study, budget = features.original or features, 60 * features.config.extensions.budget_minutes
    began = study.best_began
    plan = _store(study).at("plan")
    planned = plan.remember(lambda: Checkpoint({"all": plan_candidates(study)}, {})).description
    members: dict[str, Member] = {}
    skipped: dict[str, str] = {}
    for candidate in (Candidate(**fields) for fields in planned["all"]):
        owner = features if candidate.is_social else study

        def decide(candidate: Candidate = candidate) -> Checkpoint:
            is_late = hosts.on_leader(lambda: time.monotonic() - began + candidate.seconds > budget)
            why = "the time was up" if is_late and candidate.model != "linear" else None
            why = why or _hopeless(candidate, members) or _unavailable(candidate)
            return Checkpoint({"skipped": why}, {})

        if why := plan.at(candidate.name).remember(decide).description["skipped"]:
            skipped[candidate.name] = why
            features.inputs.notes.add(f"best does not try {candidate.name}: {why}.")
            continue
        place = _store(owner).at("members").at(candidate.name, features.config.seeds)
        description, arrays = place.remember(partial(_train, candidate, owner))
        model = TrainedModel(description["model"], arrays["model"])
        if candidate.model in SOLVED and not model.arrays["pool"]["weights"].any():
            skipped[candidate.name] = "on validation, it tells nothing"
            continue
        members[candidate.name] = Member(candidate, model, description["record"], arrays["logs"])
    return members, skipped


def _hopeless(candidate: Candidate, members: Mapping[str, Member]) -> str | None:
    is_tuned, has_frozen = candidate.flags.get("finetune"), "frozen" in members
    reuses = candidate.flags.get("text_encoder") and not is_tuned and candidate.name != "frozen"
    if reuses and not has_frozen:
        return "it reads the frozen encoder"
    if is_tuned and has_frozen:
        linear = max(one.score for one in members.values() if one.candidate.model == "linear")
        if members["frozen"].score < linear - _HOPELESS_GAP:
            return "on validation, the frozen encoder is far below a linear model"
    return None


def _unavailable(candidate: Candidate) -> str | None:
    """The plan has fetched no weights."""
    try:
        if name := candidate.flags.get("text_encoder"):
            load_pretrained(name)
    except InputError as error:
        return str(error)
    return None


def _train(candidate: Candidate, study: Features) -> Checkpoint:
    log.info("best tries %s", candidate.name)
    features = Features(study.inputs, candidate.config(study.config), study.workdir)
    began, seeds = time.monotonic(), study.config.seed_numbers
    if candidate.model == "linear":
        model, record = fit_any_linear(features)
    elif candidate.model in SOLVED:
        model, record = fit_solved(features, candidate.model)
    else:
        attends = candidate.model in ("gat", "labels")
        title, users = f"{BEST}/{candidate.name}", _users(candidate.model, features)
        model, record = fit_neural(features, title, users, attends, candidate.reads_text)
    model.description.setdefault("seeds", seeds[:1])
    model.description["encoder"] = candidate.model
    model.description["own_seeds"] = seeds if model.description["seeds"] == seeds else []
    model.description["digest"] = digest_of(candidate.name, model.arrays)
    posts, labels = study.inputs.posts("validation"), study.inputs.labels("validation")
    if candidate.model == "linear":
        weigh_by_length(model, apply_member(model, posts), labels, posts.documents.lengths)
    logs = logs_by_seed(apply_member(model, posts), model.description["own_seeds"], seeds)
    record["seconds"] = round(time.monotonic() - began, 1)
    score = fmean(present(record["validation"]))
    log.info("%s: validation %.3f, %.0f s", candidate.name, score, record["seconds"])
    description = {"model": model.description, "record": record}
    return Checkpoint(description, {"model": model.arrays, "logs": logs})


def _users(model: str, features: Features) -> Vectors | None:
    if model == "labels":
        users = features.inputs.corpus.graph.users
        return Vectors(users, Table(with_reserved_rows(np.zeros((len(users), 1)))))
    if model == "random":
        return features.random_users()
    return None if model == "ling" else features.node2vec_users


def _store(features: Features) -> Store:
    return features.workdir.runner.store.at(BEST)
