"""`best` adds the slower candidates that its budget allows, and reports what each is worth."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from jaxsocial.data.corpus import Corpus
from jaxsocial.estimators.ensemble.budget import Planner
from jaxsocial.estimators.ensemble.candidates import Candidate, DownloadFailed, fit_candidates
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.rungs import Members, fit_rungs
from jaxsocial.estimators.ensemble.stacker import Stack, fit_stacker
from jaxsocial.estimators.table import TEXT
from jaxsocial.runtime.progress import log


class Slower(NamedTuple):
    fitted: list[Candidate]
    untried: dict[str, str]  # with the reason
    has_failed: bool  # to fetch an encoder, which the next command tries again


def log_provisional_result(rungs: Mapping[str, Stack], split: FoldedSplit) -> None:
    scores = (
        f"{name.replace('_', ' ')} {rung.score_and_loss(split)['score']:.3f}"
        for name, rung in rungs.items()
    )
    log.info(
        "Provisional result, in %s by cross-validation on training and validation: %s.",
        split.metric.title,
        ", ".join(scores),
    )


def add_slower_members(members: Members, quick: Sequence[Candidate], planner: Planner) -> Slower:
    """Fits the planned candidates in turn, and adds them to the `members`."""
    split, notes = planner.split, planner.context.notes
    planned, has_failed = planner.stored_plan(quick)
    fitted: list[Candidate] = []
    untried, inputs = {}, (planner.settings, planner.corpus, split, planner.context)
    for candidate in planned:
        if why := _why_pointless(candidate, fitted, members, planner):
            untried[candidate.name] = why
            notes.add(f"best does not try {candidate.name}: {why}.")
            continue
        try:
            members[candidate.rung] |= fit_candidates([candidate], *inputs)[candidate.rung]
            fitted.append(candidate)
        except DownloadFailed as failure:
            untried[candidate.name], has_failed = str(failure), True
            notes.add(f"Warning: best does not try {candidate.name}: {failure}")
    return Slower(fitted, untried, has_failed)


def ablation(
    members: Members,
    stack: Stack,
    candidates: Sequence[Candidate],
    corpus: Corpus,
    split: FoldedSplit,
) -> dict[str, Any]:
    """Scores each member alone, and the top rung with and without it, on its held-out posts."""
    weights, described = stack.model.member_weights, {one.name: one for one in candidates}

    def without(name: str) -> Stack:
        others = {rung: _without(name, added) for rung, added in members.items()}
        return [*fit_rungs(others, corpus, split).values()][-1] if name in weights else stack

    table = {}
    for rung, added in members.items():
        for name, fit in added.items():
            posts = len(fit.held_out.covered)
            table[name] = described.get(name, Candidate(name, name)).description() | {
                "reads_text": rung == TEXT or name not in described,
                "is_social": rung != TEXT,
                "seconds": fit.record.seconds or 0.0,
                "weight": weights.get(name, 0.0),
                "alone": fit_stacker(None, {name: fit}, split).score_and_loss(split, posts),
                "with": stack.score_and_loss(split, posts),
                "without": without(name).score_and_loss(split, posts),
            }
    return table


def _without(name: str, added: Mapping[str, Any]) -> dict[str, Any]:
    return {other: fit for other, fit in added.items() if other != name}


def _why_pointless(
    candidate: Candidate, fitted: Sequence[Candidate], members: Members, planner: Planner
) -> str | None:
    """Rules a larger text encoder out if the smaller ones got no weight."""
    encoders = [one.name for one in fitted if "text_encoder" in one.flags]
    if not (encoders and "text_encoder" in candidate.flags):
        return None
    text = fit_rungs({TEXT: members[TEXT]}, planner.corpus, planner.split)[TEXT]
    weights = text.model.member_weights
    return None if weights.keys() & encoders else f"{encoders[-1]} adds nothing to the n-grams"
