"""Hides the labels of real corpora, draws a sample as `sample` does, and estimates their shares.

The truth is each corpus's own shares. Communities are found by the Louvain method. The biased
baseline is right on 80% of the posts, apart from calling half of the largest class the second.

    python experiments/benchmarks/shares.py FOLDER [--trials=200] [--corpora=vaxx_es,gfold]
"""

import argparse
import multiprocessing
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import networkx
import numpy as np
from threadpoolctl import threadpool_limits

from jaxsocial.data.chances import labelled_posts
from jaxsocial.data.corpus import Corpus
from jaxsocial.data.sheets import Sheets
from jaxsocial.data.tables.frames import Frame
from jaxsocial.data.votes import Votes
from jaxsocial.estimators.ensemble.features import Features, features_of
from jaxsocial.evaluation.shares import Sample, estimate_shares
from jaxsocial.report.text import table
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving.config import DesignConfig
from jaxsocial.serving.shares import sample_of
from jaxsocial.serving.sheet import draw_posts
from jaxsocial.study.measure.config import MeasureConfig
from jaxsocial.study.measure.measuring import corpus_of, data_config, read_pile
from jaxsocial.study.measure.reading import posts_of, tables_of

CORPORA = "vaxx_es,vaxx_eu,cic_es,convote,gfold,weibo_ced"
LABELS, FEW_LABELS, COMMUNITIES = 200, 50, 5


class Trials:
    """One corpus with its labels hidden, and the errors and coverage of each case so far."""

    def __init__(self, folder: Path) -> None:
        config, self.notes = MeasureConfig(data=str(folder)), Notes(quiet=True)
        tables = tables_of(config, {}, self.notes)
        self.reader = posts_of(config, tables["posts"], self.notes)
        pile, self.posts = read_pile(self.reader, (), config)
        self.pile, self.classes = replace(pile, votes=Votes()), sorted(pile.votes.labels)
        self.labels = np.array([self.classes.index(str(post.label)) for post in self.posts])
        corpus = corpus_of(self.posts, tables, data_config(config), self.notes)
        self.features, self.communities = [*features_of(corpus).values()], _communities(corpus)
        self.outcomes: dict[str, list[list[float]]] = defaultdict(list)

    def filled(
        self,
        size: int,
        design: DesignConfig,
        earlier: Sequence[dict] = (),
        model: Sample | None = None,
    ) -> list[dict]:
        probabilities = model.predictions if model else None
        drawn = draw_posts(self.pile, self.read(earlier), size, design, self.notes, probabilities)
        posts = np.searchsorted(self.pile.rows, [*drawn]).tolist()
        return [
            {"label": self.posts[post].label, "chosen_by": how, "chance": chance, "draw": draw}
            for post, (how, chance, draw) in zip(posts, drawn.values(), strict=True)
        ]

    def read(self, rows: Sequence[dict]) -> Sheets:
        return self.reader.sheets(Frame("the sheet", rows), self.classes)

    def fitted(self, rows: Sequence[dict], *baseline: np.ndarray) -> Sample:
        labelled = labelled_posts(self.pile, self.read(rows), self.classes, False, self.notes)
        guesses = [Features.of(np.eye(len(self.classes))[answers]) for answers in baseline]
        return sample_of(self.pile, labelled, [*self.features, *guesses], "post", self.notes)

    def score(
        self, case: str, sample: Sample, unit: str = "post", posts: np.ndarray | None = None
    ) -> None:
        posts = np.arange(len(self.pile)) if posts is None else posts
        sample = sample.select(posts)._replace(sizes=self.pile.sizes(posts, unit))
        truth = np.average(np.eye(len(self.classes))[self.labels[posts]], 0, sample.sizes)
        if found := estimate_shares(sample):
            errors = [
                np.mean((one - truth) ** 2) for one in (sample.without_model().mean, found.share)
            ]
            covers = (found.low - 1e-9 <= truth) & (truth <= found.high + 1e-9)
            self.outcomes[case].append([*errors, covers.mean(), np.mean(found.high - found.low)])

    def run(self, trial: int) -> None:
        design, rng = DesignConfig(data_seed=trial), np.random.default_rng(trial)
        sheet = self.filled(LABELS, design)
        self.score(f"{LABELS} labels", sample := self.fitted(sheet))
        self.score(f"{FEW_LABELS} labels", self.fitted(self.filled(FEW_LABELS, design)))
        self.score("Users, drawn by post", sample, "author")
        by_author = self.filled(LABELS, replace(design, unit="author"))
        self.score("Users, drawn by author", self.fitted(by_author), "author")
        for members in self.communities:
            self.score("Communities", sample, posts=members)
        useless = rng.integers(len(self.classes), size=len(self.labels))
        largest, second = np.argsort(-np.bincount(self.labels))[:2]
        biased = np.where(rng.random(len(useless)) < 0.8, self.labels, useless)
        biased[(self.labels == largest) & (rng.random(len(useless)) < 0.5)] = second
        self.score("Biased baseline", self.fitted(sheet, biased))
        self.score("Useless baseline", self.fitted(sheet, rng.permutation(useless)))
        first = self.filled(LABELS // 2, design)
        second_sheet = self.filled(LABELS // 2, design, first, self.fitted(first))
        self.score("Second half by uncertainty", self.fitted([*first, *second_sheet]))


def _communities(corpus: Corpus) -> list[np.ndarray]:
    """Returns the posts of the largest communities, and then all other posts."""
    graph = networkx.from_scipy_sparse_array(corpus.graph.adjacency)
    found = networkx.community.louvain_communities(graph, seed=0)
    authors = corpus.authors[corpus.post_rows]
    linked = (users for users in found if len(users) > 1)
    groups = sorted((np.flatnonzero(np.isin(authors, [*users])) for users in linked), key=len)
    largest = [posts for posts in groups[-COMMUNITIES:] if len(posts)]
    others = np.setdiff1d(corpus.post_rows, np.concatenate(largest))
    return largest + [others] * bool(len(others))


def means_of(name: str, flags: argparse.Namespace) -> dict[str, np.ndarray]:
    threadpool_limits(1)
    trials = Trials(flags.folder / name)
    for trial in range(flags.trials):
        trials.run(trial)
    return {case: np.mean(outcomes, axis=0) for case, outcomes in trials.outcomes.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--corpora", default=CORPORA)
    flags = parser.parse_args()
    names = flags.corpora.split(",")
    with multiprocessing.get_context("spawn").Pool() as workers:
        results = workers.map(partial(means_of, flags=flags), names, chunksize=1)
    cases = list(results[0])
    # [corpora, cases] each
    counting, error, coverage, width = np.transpose(
        [[one[c] for c in cases] for one in results], (2, 0, 1)
    )
    counting[:, -1] = counting[:, 0]  # a leaning sheet is compared with counting a random one
    for title, figures in {
        "Counting's squared error, over ours": counting / error,
        "Coverage of the 95% intervals": coverage,
        "Their width": width,
    }.items():
        rows = [
            [case, *(f"{figure:.3f}" for figure in (*row, row.mean()))]
            for case, row in zip(cases, figures.T, strict=True)
        ]
        print(table(title, rows, ("Case", *names, "Mean")), end="\n\n")


if __name__ == "__main__":
    main()
