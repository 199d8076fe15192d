"""The verdict of `embed`: do user vectors improve on word2vec, and is that the friends' doing?"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from jaxsocial.data.split import Subset
from jaxsocial.embeddings.config import SocializedConfig
from jaxsocial.embeddings.embedder import Embedder, trial_of
from jaxsocial.evaluation.comparison import SWAPS, Gain, gain_of, units_of
from jaxsocial.evaluation.significance import LEVEL
from jaxsocial.graph.permutation import permuted_nodes
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.report.rungs import CONTROL
from jaxsocial.runtime.progress import log
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.records import best_on_validation
from jaxsocial.store.workdir import SCORED
from jaxsocial.study.job import EmbedJob
from jaxsocial.study.verdict.judgement import LEAST_AUTHORS, shortfall

_AUTHOR = "author"
_CHANGES = {_AUTHOR: "λ = 0", CONTROL: "each author in another's place"}


def weigh_embeddings(
    job: EmbedJob, embedder: Embedder, settings: SocializedConfig, test: Subset
) -> dict[str, Any]:
    """Judges the best method on validation, by the permutation test that judges `run`'s rungs."""
    social = [name for name in job.records if name != "w2v"]
    method = best_on_validation(job.records, social) if len(test) else None
    if not method or "w2v" not in job.records:
        return {"verdict": {"answer": "untested", "model": method}}
    metric, units = embedder.split.metric, units_of(embedder.corpus.author_ids(test.rows))
    runs = {name: job.workdir.load(name, SCORED).arrays["test"] for name in job.records}
    gains = {name: gain_of(metric, test.labels, units, runs["w2v"], runs[name]) for name in social}
    gain, authors = gains[method], int(units.max()) + 1
    verdict = {"answer": "helps" if gain.low > 0 else "hurts", "model": method, **gain._asdict()}
    if authors < LEAST_AUTHORS:
        verdict["answer"] = "too_few_authors"
    elif gain.p >= LEVEL:
        verdict |= {"answer": "no_gain", **shortfall(gain, authors)}

    def gain_over(other: Embedder, lambda_: float, name: str) -> Gain:
        predictions = _retrained(other, method, settings, lambda_, test, name)
        return gain_of(metric, test.labels, units, predictions, runs[method])

    if authors >= LEAST_AUTHORS:
        verdict["friends"] = _weigh_friends(embedder, job.records[method].lambda_, gain_over)
    return {
        "verdict": verdict,
        "bootstrap": {"resamples": SWAPS, "authors": authors, "level": LEVEL},
        "gains": {name: one._asdict() for name, one in gains.items()},
    }


def _weigh_friends(
    embedder: Embedder, lambda_: float | None, gain_over: Callable[[Embedder, float, str], Gain]
) -> dict[str, Any]:
    """Compares a method with itself at λ = 0 and then, if it gains, with the authors permuted."""
    if not lambda_:
        return {"answer": "untested", "comparisons": {}}
    gains = {_AUTHOR: gain_over(embedder, 0.0, _AUTHOR)}
    if gains[_AUTHOR].low > 0:
        corpus = embedder.corpus
        authors = np.setdiff1d(corpus.authors, [UNKNOWN_USER])
        nodes = permuted_nodes(corpus.graph, authors, embedder.context.data_seed)
        permuted = replace(embedder, corpus=corpus.with_authors_at(nodes))
        gains[CONTROL] = gain_over(permuted, lambda_, CONTROL)
    answer = "helps" if all(gain.low > 0 for gain in gains.values()) else "no_gain"
    return {
        "answer": "hurts" if gains[_AUTHOR].high < 0 else answer,
        "comparisons": {name: gain._asdict() for name, gain in gains.items()},
    }


def _retrained(
    embedder: Embedder,
    method: str,
    settings: SocializedConfig,
    lambda_: float,
    test: Subset,
    name: str,
) -> np.ndarray:
    """Trains the job's seeds again, and keeps only their probes' predictions [seeds, posts]."""
    context, probing = embedder.context, embedder.probing
    trials = [trial_of(settings, seed, lambda_) for seed in context.seeds]
    runner = context.runner.at("verdict").at(name)

    def train_and_predict() -> Checkpoint:
        log.info("The verdict: %s again, with %s", method, _CHANGES[name])
        runs = embedder.train_seeds(method, settings, lambda_, runner.at("scratch")).values()
        predictions = [probing.predict(probing.fit(run), run, test) for run in runs]
        return Checkpoint({}, {"test": np.stack(predictions)})

    stored = runner.store.at("test", method, settings, trials).remember(train_and_predict)
    runner.store.at("scratch").clear()
    return stored.arrays["test"]
