"""Pools the candidates that validation speaks for."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.reads import ON_REQUEST, Reads
from jaxsocial.data.split import Split
from jaxsocial.estimators.best.candidates import INHERITED_FLAGS
from jaxsocial.estimators.best.contest import Entrant, fit_candidates
from jaxsocial.estimators.costs import Cost
from jaxsocial.estimators.estimator import FAILED_DOWNLOAD, Estimator, Fit
from jaxsocial.estimators.pool import PoolModel
from jaxsocial.evaluation.bootstrap import clusters_of
from jaxsocial.evaluation.selection import Selection
from jaxsocial.training.context import Context


class BestEstimator(Estimator):
    reads = Reads.TEXT | Reads.AUTHOR | Reads.GRAPH | Reads.TIMELINES | ON_REQUEST
    # Its pool is always calibrated.
    flags = frozenset({"budget_minutes", "text_encoder", "calibrate", *INHERITED_FLAGS})

    def obstacle(self, corpus: Corpus, split: Split) -> str | None:
        """It does without whatever a corpus lacks."""
        return None

    def cost(self, corpus: Corpus, split: Split) -> Cost:
        return Cost(60 * self.settings.extensions.budget_minutes)

    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        entrants, skipped, has_failed = fit_candidates(self.settings, corpus, split, context)
        social = [name for name, one in entrants.items() if one.candidate.is_social]
        if Reads.AUTHOR not in self.reads:
            entrants = {name: one for name, one in entrants.items() if name not in social}
        selection = Selection(
            {name: one.logs for name, one in entrants.items()},
            [name for name in social if name in entrants],
            split.validation.labels,
            clusters_of(corpus.posts(split.validation.rows).authors),
            split.class_shares,
            split.metric,
        )
        chosen = selection.choose()
        chosen = [chosen[i] for i in np.argsort(-selection.pool(chosen).weights, kind="stable")]
        pool, members = selection.pool(chosen), [entrants[name].member for name in chosen]
        weights = dict(zip(chosen, pool.weights.tolist(), strict=True))
        if Reads.AUTHOR in self.reads:
            picked = ", ".join(f"{name} ({weight:.2f})" for name, weight in weights.items())
            context.notes.add(f"best picked, with their weights: {picked}.")
        records = [one.record for one in entrants.values()]
        record = {
            "validation": selection.scores(chosen),
            "epochs": [max(max(one["epochs"]) for one in records)] * len(context.seeds),
            "resumed_from": max(one.get("resumed_from", 0) for one in records),
            "picked": chosen,
            "candidates": _ablation(entrants, weights, selection),
            "untried": skipped,
            FAILED_DOWNLOAD: has_failed,
        }
        return Fit(
            PoolModel(context.seeds, members, pool, selection.decision_weights(chosen)), record
        )


class BestOfText(BestEstimator):
    """The same candidates, without those that read authors."""

    reads = Reads.TEXT | Reads.RAW_TEXT | Reads.TOPIC


def _ablation(
    entrants: Mapping[str, Entrant], weights: Mapping[str, float], selection: Selection
) -> dict[str, Any]:
    def measured(names: Sequence[str]) -> dict[str, float] | None:
        if not names:
            return None
        return {"score": fmean(selection.scores(names)), "loss": selection.losses(names).mean()}

    return {
        name: {
            "model": entrant.candidate.model,
            "flags": entrant.candidate.flags,
            "reads_text": entrant.candidate.reads_text,
            "is_social": entrant.candidate.is_social,
            "seconds": entrant.record["seconds"],
            "weight": weights.get(name, 0.0),
            "alone": measured([name]),
            "with": measured(list({**weights, name: 0})),
            "without": measured([other for other in weights if other != name]),
        }
        for name, entrant in entrants.items()
    }
