"""Fits the quick candidates, then the slower ones that the budget allows, and pools them."""

from typing import Any

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.reads import ON_REQUEST, Reads
from jaxsocial.data.split import Split
from jaxsocial.estimators.best.contest import Contest, Entrants, pool_of
from jaxsocial.estimators.estimator import BUDGET, FAILED_DOWNLOAD, Estimator, Fit
from jaxsocial.estimators.stacking.candidates import INHERITED_FLAGS
from jaxsocial.estimators.stacking.cross_fitting import fit_of
from jaxsocial.estimators.stacking.entrant import Entrant
from jaxsocial.estimators.stacking.folds import Labelled
from jaxsocial.estimators.stacking.stack import score_and_loss, stacked
from jaxsocial.estimators.table import TEXT
from jaxsocial.training.context import Context


class BestEstimator(Estimator):
    reads = Reads.TEXT | Reads.AUTHOR | Reads.GRAPH | Reads.TYPES | Reads.TIMELINES | ON_REQUEST
    # Its pool is always calibrated.
    flags = frozenset({BUDGET, "text_encoder", "calibrate", *INHERITED_FLAGS})

    def obstacle(self, corpus: Corpus, split: Split) -> str | None:
        """It does without whatever a corpus lacks."""
        return None

    def cost(self, corpus: Corpus, split: Split, seeds: int) -> float:
        return 60 * self.settings.extensions.budget_minutes

    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        labelled = Labelled.of(corpus, split, context.data_seed, context.notes)
        entrants, untried, has_failed = Contest(self.settings, corpus, labelled, context).run()
        if Reads.AUTHOR not in self.reads:
            entrants = {name: one for name, one in entrants.items() if one[0].rung == TEXT}
        pooled = pool_of(entrants, labelled)
        picked = sorted(pooled.weights, key=lambda name: -pooled.weights[name])
        if Reads.AUTHOR in self.reads:
            listed = ", ".join(f"{name} ({pooled.weights[name]:.2f})" for name in picked)
            context.notes.add(f"best picked, with their weights: {listed}.")
        record = {
            "picked": picked,
            "candidates": _ablation(entrants, pooled, labelled),
            "untried": untried,
            BUDGET: self.settings.extensions.budget_minutes,
            FAILED_DOWNLOAD: has_failed,
        }
        return fit_of(pooled, labelled, context.seeds, **record)


class BestOfText(BestEstimator):
    """The same candidates, without those that read authors."""

    reads = Reads.TEXT | Reads.RAW_TEXT | Reads.TOPIC


def _ablation(entrants: Entrants, pooled: Entrant, labelled: Labelled) -> dict[str, Any]:
    """One that trained only once is judged on the validation posts."""

    def measured(name: str, pool: Entrant | None) -> dict[str, float] | None:
        return pool and score_and_loss(pool, labelled, len(entrants[name][1].logs))

    def without(name: str) -> Entrant | None:
        others = {other: one for other, one in entrants.items() if other != name}
        return pool_of(others, labelled) if name in pooled.weights else pooled

    return {
        name: candidate.description()
        | {
            "reads_text": candidate.rung == TEXT,
            "is_social": candidate.rung != TEXT,
            "seconds": entrant.seconds,
            "weight": pooled.weights.get(name, 0.0),
            "alone": measured(name, stacked(None, {name: entrant}, labelled)),
            "with": measured(name, pooled),
            "without": measured(name, without(name)),
        }
        for name, (candidate, entrant) in entrants.items()
    }
