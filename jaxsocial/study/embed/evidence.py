"""The verdict of `embed`: do user vectors improve on word2vec, for other users too?"""

from typing import Any

from jaxsocial.evaluation.comparison import SWAPS, gain_of, units_of
from jaxsocial.evaluation.significance import LEVEL
from jaxsocial.store.records import best_on_validation
from jaxsocial.store.workdir import SCORED
from jaxsocial.study.embed.scores import EmbeddingScores
from jaxsocial.study.job import EmbedJob
from jaxsocial.study.verdict.judgement import LEAST_AUTHORS, shortfall


def weigh_embeddings(job: EmbedJob, scoring: EmbeddingScores) -> dict[str, Any]:
    """Judges the best method on validation, by the permutation test that judges `run`'s rungs."""
    test, probing = scoring.test, scoring.probing
    social = [name for name in job.records if name != "w2v"]
    method = best_on_validation(job.records, social) if len(test) else None
    if not method or "w2v" not in job.records:
        return {"verdict": {"answer": "untested", "model": method}}
    units = units_of(probing.corpus.author_ids(test.rows))
    runs = {name: job.workdir.load(name, SCORED).arrays["test"] for name in job.records}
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
