"""Times the same GAT steps while the rest of the graph grows, on SIMULATED data."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from large_corpora import SHAPES, write_corpus
from sweeps import Sweep, random_problem
from timing import in_turns, titled

from jaxsocial.data.config import DataConfig
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.report.text import table
from jaxsocial.runtime.cpu import prepare_cpu
from jaxsocial.study.data import StudyData

_SHAPE, _COPIES, _ROUNDS = SHAPES["twitter"], (1, 10, 100), 5


def among_copies(graph: UserGraph, copies: int) -> UserGraph:
    """Nobody in the further copies posts. Their names scatter the authors all over the tables."""
    pairs = np.column_stack(graph.directed_edges())
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    users = [f"{user}-{copy}" if copy else user for copy in range(copies) for user in graph.users]
    shifted = [pairs + copy * len(graph.users) for copy in range(copies)]
    return UserGraph.from_pairs(users, np.concatenate(shifted))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    prepare_cpu()
    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(folder := Path(scratch, "simulated"), _SHAPE, 0.1)
        data = StudyData.load(DataConfig(task=_SHAPE.task, data=str(folder)))
    graphs, epochs = [among_copies(data.corpus.graph, copies) for copies in _COPIES], []
    for graph in graphs:
        authors = graph.nodes_of(data.corpus.author_ids(np.arange(len(data.corpus.documents))))
        corpus = replace(data.corpus, graph=graph, authors=authors)
        problem = random_problem(corpus, data.split, trains_words=True)
        epochs.append(Sweep(problem, seeds=2).train)
    steps = 1000 * np.array(in_turns(epochs, _ROUNDS)) / problem.steps_per_epoch
    rows = [
        (f"{len(graph.users):,}", f"{graph.edge_count:,}", f"{step:.1f}")
        for graph, step in zip(graphs, steps, strict=True)
    ]
    print(table(titled("Two GAT seeds (SIMULATED DATA)"), rows, ("Users", "Edges", "A step, ms")))


if __name__ == "__main__":
    main()
