"""The verdict of `embed`: do user vectors improve on word2vec, for other users too?"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxsocial.embeddings.socialized import Embedding
from jaxsocial.evaluation.comparison import SWAPS, gain_of, units_of
from jaxsocial.evaluation.selection import best_on_validation
from jaxsocial.evaluation.significance import LEVEL, present
from jaxsocial.store.workdir import SCORED, Workdir
from jaxsocial.study.embedding_scores import EmbeddingScores
from jaxsocial.study.judgement import LEAST_AUTHORS, shortfall
from jaxsocial.training.problem import take_runs


def weigh_embeddings(
    results: Mapping[str, Any], scoring: EmbeddingScores, workdir: Workdir
) -> dict[str, Any]:
    """The best method on validation is judged, by the test that judges `run`'s rungs."""
    models, test, probing = results["models"], scoring.test, scoring.probing
    method = (
        best_on_validation(models, [name for name in models if name != "w2v"])
        if len(test)
        else None
    )
    if not method or "w2v" not in models:
        return {"verdict": {"answer": "untested", "model": method}}
    units = units_of(probing.corpus.author_ids(test.rows))
    runs = {name: _predictions(name, models[name], scoring, workdir) for name in models}
    gains = {
        name: gain_of(probing.split.metric, test.labels, units, runs["w2v"], own)
        for name, own in runs.items()
        if name != "w2v"
    }
    gain, authors = gains[method], int(units.max()) + 1
    verdict = {"answer": "helps" if gain.low > 0 else "hurts", "model": method, **gain._asdict()}
    if authors < LEAST_AUTHORS:
        verdict["answer"] = "too_few_authors"
    elif gain.p >= LEVEL:
        verdict |= {"answer": "no_gain", **shortfall(gain, authors)}
    return {
        "verdict": verdict,
        "bootstrap": {"resamples": SWAPS, "authors": authors, "level": LEVEL},
        "gains": {name: one._asdict() for name, one in gains.items()},
    }


def _predictions(
    method: str, record: Mapping[str, Any], scoring: EmbeddingScores, workdir: Workdir
) -> np.ndarray:
    if workdir.holds(method, SCORED):
        return workdir.load(method, SCORED).arrays["test"]
    tables = workdir.load(method).arrays
    runs = (take_runs(tables, run) for run in range(len(tables["words"])))
    embeddings = (
        Embedding(one["words"], one["outputs"], one.get("users"), None, []) for one in runs
    )
    return scoring.predictions(embeddings, present(record["C"]))
