"""Labels posts in rounds of 100, chosen by --to_label's rule or at random, and scores each round.

The labels are hidden until they are asked for, and both ways start from the same 100 random posts.
The model is the stack of `words`, `contacts` and `propagation`. With --validation, it labels only
training posts and is scored on validation, for trying rules out.

    python experiments/benchmarks/to_label.py FOLDER [--repeats=10] [--validation]
"""

import argparse
import itertools
import multiprocessing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from best import CORPORA
from scipy import stats
from threadpoolctl import threadpool_limits

from jaxsocial.data.config import DataConfig
from jaxsocial.data.reads import Reads
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.ensemble.candidates import Candidate, fit_candidates
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.rungs import fit_rungs
from jaxsocial.evaluation.active_learning import uncertainty
from jaxsocial.evaluation.bootstrap import clusters_of
from jaxsocial.report.text import table
from jaxsocial.serving.answers import Answers
from jaxsocial.serving.sheet import choose
from jaxsocial.study.data import StudyData
from jaxsocial.training.context import Context

LINKED = (
    "vaxx_eu",
    "vaxx_es",
    "cic_es",
    "gfold",
    "misogyny",
    "convote_unseen",
    "convote",
    "fox_comments",
)
CANDIDATES = [Candidate(name, name) for name in ("words", "contacts", "propagation")]
ROUND, ROUNDS = 100, 5


def curves_of(name: str, flags: argparse.Namespace) -> np.ndarray:
    """[repeats, at random and chosen, rounds]"""
    threadpool_limits(1)
    config = DataConfig(task=CORPORA[name][0], data=str(flags.folder / name))
    data = StudyData.load(config, reads=Reads.RAW_TEXT)
    corpus, scored = data.corpus, data.split.validation if flags.validation else data.test
    every = FoldedSplit.of(corpus, data.split, Context())
    is_offered, count = ~np.isin(every.rows, scored.rows), len(every.rows)
    pool, held_out = corpus.posts(every.rows), corpus.posts(scored.rows)
    assert corpus.fingerprints is not None
    texts, nothing = corpus.fingerprints[every.rows], np.zeros(count, int)
    blank = Answers(*[nothing] * len(Answers._fields))
    unlabelled = blank._replace(texts=texts, is_seen=~is_offered, authors=clusters_of(pool.authors))

    def fitted(is_known: np.ndarray) -> tuple:
        known = every.among(is_known)
        corpus_now = replace(corpus, _memos={})
        members = fit_candidates(CANDIDATES, ModelsConfig(), corpus_now, known, Context().unsaved())
        *_, (model, _) = fit_rungs(members, corpus_now, known).values()
        posts = held_out._replace(memo=None)
        found = model.probabilities(posts)[0] * model.decision_weights(posts)
        return model, data.metric(scored.labels, found.argmax(axis=1))

    scores = np.zeros((flags.repeats, 2, ROUNDS))
    for repeat in range(flags.repeats):
        order = np.random.default_rng(repeat).permutation(np.flatnonzero(is_offered))
        is_known = np.isin(np.arange(count), order[:ROUND])
        model = fitted(is_known)[0]
        for step in range(ROUNDS):
            scores[repeat, 0, step] = fitted(
                np.isin(np.arange(count), order[: ROUND * (step + 2)])
            )[1]
            found = model.probabilities(pool._replace(memo=None))[0]
            merits, answers = (
                uncertainty(found, model.decision_weights(pool)),
                unlabelled._replace(is_labelled=is_known),
            )
            is_known = is_known.copy()
            is_known[[*choose(ROUND, answers, merits, corpus.graph, every.nodes)]] = True
            model, scores[repeat, 1, step] = fitted(is_known)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--validation", action="store_true")
    flags = parser.parse_args()
    with multiprocessing.get_context("spawn").Pool() as workers:
        scores = np.array(workers.map(partial(curves_of, flags=flags), LINKED, chunksize=1))
    rows = []
    for name, own in itertools.chain(zip(LINKED, scores, strict=True), [("Mean", scores.mean(0))]):
        at_random, chosen = own.mean(axis=2).T
        low, high = stats.ttest_rel(chosen, at_random).confidence_interval()
        gain = f"{np.mean(chosen - at_random):+.3f} ({low:+.3f} to {high:+.3f})"
        rows.append([name, f"{at_random.mean():.3f}", f"{chosen.mean():.3f}", gain])
    print(table("Mean score over 200 to 600 labels", rows, ("Corpus", "Random", "Chosen", "Gain")))
    print("By round, at random and chosen:", *scores.mean(axis=(0, 1)).round(3), sep="\n")


if __name__ == "__main__":
    main()
