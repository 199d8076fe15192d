"""Fits the planned candidates of `best`. Each is stored as it ends, and none is fitted twice."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.split import Split
from jaxsocial.embeddings.pretrained import load_pretrained
from jaxsocial.errors import InputError
from jaxsocial.estimators.best.candidates import Candidate, Planner
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.pool import Member
from jaxsocial.estimators.table import BEST
from jaxsocial.evaluation.length_weighting import LengthWeighting
from jaxsocial.evaluation.significance import present
from jaxsocial.runtime import hosts
from jaxsocial.runtime.progress import log
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store, digest_of
from jaxsocial.training.context import Context

# Where a frozen encoder is this far below the linear models, the text is not of its kind.
_HOPELESS_GAP = 0.04
_FAILED = "failed"


class Entrant(NamedTuple):
    candidate: Candidate
    member: Member
    record: dict[str, Any]
    logs: np.ndarray  # of validation, as [seeds, posts, classes]

    @property
    def score(self) -> float:
        return fmean(present(self.record["validation"]))


def fit_candidates(
    settings: ModelsConfig, corpus: Corpus, split: Split, context: Context
) -> tuple[dict[str, Entrant], dict[str, str], bool]:
    """Also gives why others are left out, and whether that was for a failed download.

    A control shares its study's plan and text models.
    """
    study = replace(context, runner=context.study_runner or context.runner)
    deadline = time.monotonic() + 60 * settings.extensions.budget_minutes
    place_of_plan = study.runner.store.at(BEST).at("plan")

    def planned() -> dict[str, Any]:
        planner = Planner(settings, corpus, split, len(context.seeds), context.notes)
        candidates = [candidate.description() for candidate in planner.candidates()]
        return {"all": candidates, _FAILED: planner.failures}

    entrants: dict[str, Entrant] = {}
    skipped: dict[str, str] = {}
    plan = _remember(place_of_plan, planned, context)
    has_failed = bool(plan.get(_FAILED))
    for failure in plan.get(_FAILED, ()):
        context.notes.add(failure)
    for candidate in map(Candidate.restore, plan["all"]):
        name, owner = candidate.name, context if candidate.is_social else study
        decide = partial(_decide, candidate, entrants, deadline, has_failed)
        decision = _remember(place_of_plan.at(candidate.place or name), decide, context)
        has_failed |= decision.get(_FAILED, False)
        if why := decision["skipped"]:
            skipped[name] = why
            context.notes.add(f"best does not try {name}: {why}.")
            continue
        members = owner.runner.store.at(BEST).at("members")
        place = members.at(candidate.place or name, len(context.seeds))
        described, arrays = place.remember(partial(_fit, candidate, settings, corpus, split, owner))
        if candidate.model != "linear" and not np.ptp(arrays["logs"], axis=1).any():
            skipped[name] = "on validation, it tells nothing"
            continue
        member = Member.restore(name, Checkpoint(described["model"], arrays["model"]))
        entrants[name] = Entrant(candidate, member, described["record"], arrays["logs"])
    return entrants, skipped, has_failed


def _remember(
    place: Store, decide: Callable[[], dict[str, Any]], context: Context
) -> dict[str, Any]:
    """What rests on a failed download holds for this command only."""
    if not place.folder:
        return decide()
    if stored := place.load():
        return stored.description
    if place not in context.for_this_command:
        own = decide()
        decision = context.for_this_command[place] = hosts.on_leader(lambda: own)
        if not decision[_FAILED]:
            place.save(Checkpoint(decision, {}))
    return context.for_this_command[place]


def _decide(
    candidate: Candidate, entrants: Mapping[str, Entrant], deadline: float, after_failure: bool
) -> dict[str, Any]:
    is_late = hosts.on_leader(lambda: time.monotonic() + candidate.seconds > deadline)
    why = "the time was up" if is_late and candidate.model != "linear" else None
    if why := why or _hopeless(candidate, entrants):
        return {"skipped": why, _FAILED: after_failure}
    why = _unavailable(candidate)
    return {"skipped": why, _FAILED: bool(why)}


def _hopeless(candidate: Candidate, entrants: Mapping[str, Entrant]) -> str | None:
    is_tuned, has_frozen = candidate.flags.get("finetune"), "frozen" in entrants
    reuses = candidate.flags.get("text_encoder") and not is_tuned and candidate.name != "frozen"
    if reuses and not has_frozen:
        return "it reads the frozen encoder"
    if is_tuned and has_frozen:
        linear = max(one.score for one in entrants.values() if one.candidate.model == "linear")
        if entrants["frozen"].score < linear - _HOPELESS_GAP:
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


def _fit(
    candidate: Candidate, settings: ModelsConfig, corpus: Corpus, split: Split, context: Context
) -> Checkpoint:
    log.info("best tries %s", candidate.name)
    began, name, seeds = time.monotonic(), candidate.name, context.seeds
    own = replace(
        context,
        title=f"{BEST}/{candidate.place or name}",
        seeds=seeds[: candidate.flags.get("seeds")],
    )
    model, record = candidate.estimator(settings).fit(corpus, split, own)
    posts, by_length = corpus.posts(split.validation.rows), None
    if candidate.model == "linear":
        found = model.probabilities(posts)[0]
        by_length = LengthWeighting.fit(found, split.validation.labels, posts.documents.lengths)
    member = Member(name, model, by_length, digest_of(name, model.state().arrays))
    logs, state = member.logs(posts, seeds), member.state()
    record["seconds"] = round(time.monotonic() - began, 1)
    score = fmean(present(record["validation"]))
    log.info("%s: validation %.3f, %.0f s", name, score, record["seconds"])
    return Checkpoint(
        {"model": state.description, "record": record}, {"model": state.arrays, "logs": logs}
    )
