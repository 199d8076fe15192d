"""Fits the planned candidates of `best`. Each is stored as it ends, and none is fitted twice."""

import time
from collections.abc import Mapping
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
from jaxsocial.store.steps import digest_of
from jaxsocial.training.context import Context

# Where a frozen encoder is this far below the linear models, the text is not of its kind.
_HOPELESS_GAP = 0.04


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
) -> tuple[dict[str, Entrant], dict[str, str]]:
    """Also gives why others are left out. A control shares its study's plan and text models."""
    study = replace(context, runner=context.study_runner or context.runner)
    deadline = time.monotonic() + 60 * settings.extensions.budget_minutes
    plan = study.runner.store.at(BEST).at("plan")

    def planned() -> Checkpoint:
        candidates = Planner(
            settings, corpus, split, len(context.seeds), context.notes
        ).candidates()
        return Checkpoint({"all": [candidate.description() for candidate in candidates]}, {})

    entrants: dict[str, Entrant] = {}
    skipped: dict[str, str] = {}
    for candidate in map(Candidate.restore, plan.remember(planned).description["all"]):
        name, owner = candidate.name, context if candidate.is_social else study
        decision = plan.at(name).remember(partial(_decide, candidate, entrants, deadline))
        if why := decision.description["skipped"]:
            skipped[name] = why
            context.notes.add(f"best does not try {name}: {why}.")
            continue
        place = owner.runner.store.at(BEST).at("members").at(name, len(context.seeds))
        described, arrays = place.remember(partial(_fit, candidate, settings, corpus, split, owner))
        if candidate.model != "linear" and not np.ptp(arrays["logs"], axis=1).any():
            skipped[name] = "on validation, it tells nothing"
            continue
        member = Member.restore(name, Checkpoint(described["model"], arrays["model"]))
        entrants[name] = Entrant(candidate, member, described["record"], arrays["logs"])
    return entrants, skipped


def _decide(candidate: Candidate, entrants: Mapping[str, Entrant], deadline: float) -> Checkpoint:
    is_late = hosts.on_leader(lambda: time.monotonic() + candidate.seconds > deadline)
    why = "the time was up" if is_late and candidate.model != "linear" else None
    why = why or _hopeless(candidate, entrants) or _unavailable(candidate)
    return Checkpoint({"skipped": why}, {})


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
    own = replace(context, title=f"{BEST}/{name}", seeds=seeds[: candidate.flags.get("seeds")])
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
