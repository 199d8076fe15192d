"""Fits the candidates of `best`. Each is stored as it ends, and none is fitted twice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from jaxsocial.data.corpus import Corpus
from jaxsocial.embeddings.model_files import ModelFiles
from jaxsocial.errors import InputError
from jaxsocial.estimators.best.plan import Planner
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.stacking.candidates import Candidate, quick_candidates
from jaxsocial.estimators.stacking.entrant import Entrant
from jaxsocial.estimators.stacking.folds import Labelled
from jaxsocial.estimators.stacking.stack import climbed, score_and_loss
from jaxsocial.estimators.table import BEST, RUNGS, TEXT
from jaxsocial.runtime import hosts
from jaxsocial.runtime.progress import Notes, log
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.context import Context

Entrants = Mapping[str, tuple[Candidate, Entrant]]


class Outcome(NamedTuple):
    entrants: Entrants
    untried: dict[str, str]  # with the reason
    has_failed: bool  # to fetch an encoder, which the next command tries again


@dataclass(frozen=True)
class Contest:
    settings: ModelsConfig
    corpus: Corpus
    labelled: Labelled
    context: Context

    def run(self) -> Outcome:
        quick, untried = quick_candidates(self.corpus, self.labelled), {}
        entrants = {one.name: self._entered(one) for one in quick}
        if not self.context.is_control:
            self._once("provisional", partial(self._announce, entrants))
        slower, failures = self._plan(quick)
        for candidate in slower:
            if why := self._hopeless(candidate, entrants):
                untried[candidate.name] = why
                self.context.notes.add(f"best does not try {candidate.name}: {why}.")
            elif why := self._once(f"fetch {candidate.name}", partial(_unavailable, candidate)):
                untried[candidate.name] = why
                failures = [*failures, f"Warning: best does not try {candidate.name}: {why}."]
            else:
                entrants[candidate.name] = self._entered(candidate)
        for failure in failures:
            self.context.notes.add(failure)
        return Outcome(entrants, untried, bool(failures))

    def _entered(self, candidate: Candidate) -> tuple[Candidate, Entrant]:
        return candidate, candidate.entrant(self.settings, self.corpus, self.labelled, self.context)

    def _plan(self, quick: Sequence[Candidate]) -> tuple[list[Candidate], list[str]]:
        """It is stored, so that a control, or the job on another machine, carries on with it."""
        context, budget = self.context, self.settings.extensions.budget_minutes
        store = (context.study_runner or context.runner).store
        place = store.at(BEST).at("plan", budget, len(context.seeds))

        def planned() -> dict[str, Any]:
            notes = Notes(quiet=True)
            planner = Planner(self.settings, self.corpus, self.labelled, len(context.seeds), notes)
            slower = [[one.name, one.description()] for one in planner.slower(quick)]
            return {"slower": slower, "notes": notes.lines, "failures": planner.failures}

        stored = place.load()
        plan = stored.description if stored else self._once("plan", planned)
        if not (stored or plan["failures"]):
            place.save(Checkpoint(plan, {}))
        for note in plan["notes"]:
            context.notes.add(note)
        return [Candidate.restore(*one) for one in plan["slower"]], plan["failures"]

    def _once(self, name: str, decide: Callable[[], Any]) -> Any:
        """What may rest on a failed download holds for all hosts, and for this command only."""
        if name not in self.context.for_this_command:
            own = decide()
            self.context.for_this_command[name] = hosts.on_leader(lambda: own)
        return self.context.for_this_command[name]

    def _announce(self, entrants: Entrants) -> None:
        rungs = pools_of(entrants, self.labelled).items()
        scores = {rung: score_and_loss(one, self.labelled)["score"] for rung, one in rungs}
        log.info(
            "Provisional result, in %s by cross-validation on training and validation: %s.",
            self.labelled.split.metric.title,
            ", ".join(f"{rung.replace('_', ' ')} {one:.3f}" for rung, one in scores.items()),
        )

    def _hopeless(self, candidate: Candidate, entrants: Entrants) -> str | None:
        tried = [name for name, (one, _) in entrants.items() if "text_encoder" in one.flags]
        if not (tried and "text_encoder" in candidate.flags):
            return None
        is_heard = pools_of(entrants, self.labelled)[TEXT].weights.keys() & tried
        return None if is_heard else f"{tried[-1]} adds nothing to the n-grams"


def pools_of(entrants: Entrants, labelled: Labelled) -> dict[str, Entrant]:
    """Of each rung that has a candidate."""
    pools: dict[str, Entrant] = {}
    below = None
    for rung in RUNGS:
        if added := {name: one for name, (own, one) in entrants.items() if own.rung == rung}:
            pools[rung] = below = climbed(below, added, labelled, is_social=rung != TEXT)
    return pools


def pool_of(entrants: Entrants, labelled: Labelled) -> Entrant:
    return [*pools_of(entrants, labelled).values()][-1]


def _unavailable(candidate: Candidate) -> str | None:
    """The plan has fetched no weights."""
    try:
        if name := candidate.flags.get("text_encoder"):
            ModelFiles(name).fetch()
    except InputError as error:
        return str(error)
    return None
