"""Runs one paper's stages on a corpus, and writes the time and peak memory after each as JSON."""

import argparse
import contextlib
import json
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
from large_corpora import SHAPES
from processes import own_peak_gigabytes
from sweeps import Sweep, random_problem
from timing import timed

from jaxsocial.data.config import DataConfig
from jaxsocial.embeddings.config import Node2VecConfig, SocializedConfig
from jaxsocial.embeddings.embedder import Embedder, trial_of
from jaxsocial.embeddings.node2vec import node2vec
from jaxsocial.embeddings.social_pairs import METHODS, SocialPairs
from jaxsocial.embeddings.socialized import train_socialized
from jaxsocial.embeddings.token_stream import TokenStream
from jaxsocial.runtime.cpu import prepare_cpu
from jaxsocial.runtime.interrupts import handling_signals
from jaxsocial.store.steps import Store
from jaxsocial.study.data import StudyData
from jaxsocial.training.groups import Runner
from jaxsocial.users.config import UsersConfig

Result = TypeVar("Result")
_LAMBDA, _WARM_UP_CHUNKS, _TIMED_CHUNKS = 0.01, 10, 400


@dataclass
class Record:
    libraries: float = field(default_factory=own_peak_gigabytes)
    stages: dict[str, tuple[float, float]] = field(default_factory=dict)
    facts: list[str] = field(default_factory=list)

    def stage(self, name: str, work: Callable[[], Result]) -> Result:
        seconds, result = timed(work)
        self.add(name, seconds)
        return result

    def add(self, name: str, seconds: float) -> None:
        self.stages[name] = seconds, own_peak_gigabytes() - self.libraries


@dataclass(frozen=True)
class ShortStream(TokenStream):
    """Times some chunks, and then stops the job as a scheduler would, which saves it."""

    clock: list[float] = field(default_factory=list)

    def chunks(self, order: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
        for chunk in super().chunks(order, rng):
            self.clock.append(time.perf_counter())
            if len(self.clock) == _WARM_UP_CHUNKS + _TIMED_CHUNKS + 1:
                signal.raise_signal(signal.SIGTERM)
            yield chunk


def paper_a(data: StudyData, record: Record) -> None:
    config, dimensions = Node2VecConfig(n2v_walks=1, n2v_epochs=1), UsersConfig().user_dimensions
    graph = data.corpus.graph
    record.stage("node2vec, one walk each", lambda: node2vec(graph, dimensions, config, 0, Store()))
    problem = record.stage(
        "Batches", lambda: random_problem(data.corpus, data.split, trains_words=True)
    )
    record.stage("GAT epoch, two seeds", Sweep(problem, seeds=2).train)


def paper_b(data: StudyData, record: Record) -> None:
    config = SocializedConfig(epochs=5, subsampling=1e-4)
    with tempfile.TemporaryDirectory() as workdir:
        runner = Runner(Store(Path(workdir)))
        embedder = Embedder(data.corpus, data.split, config)
        whole = record.stage("Vocabulary", lambda: embedder.stream)
        stream = ShortStream(whole.documents, whole.counts, whole.subsampling)
        graph, authors = embedder.graph, embedder.authors
        pairs = SocialPairs(METHODS["brw"], config, graph, embedder.has_vector, authors)
        with contextlib.suppress(KeyboardInterrupt), handling_signals():
            trials = [trial_of(config, 0, _LAMBDA)]
            train_socialized(stream, pairs, trials, 0, "brw", runner)
    seconds = stream.clock[-1] - stream.clock[_WARM_UP_CHUNKS]
    epoch = seconds * stream.expected_chunks / _TIMED_CHUNKS
    record.add("SR-BRW epoch, from a part", epoch)
    record.facts.append(
        f"{_TIMED_CHUNKS / stream.expected_chunks:.1%} of an epoch ran at "
        f"{stream.counts.sum() / epoch:,.0f} words/s, with "
        f"{pairs.drawn * pairs.per_epoch * config.walk_length / epoch:,.0f} steps of walks/s."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("shape", "corpus", "output"):
        parser.add_argument(name)
    flags = parser.parse_args()
    prepare_cpu()
    record, config = Record(), DataConfig(task=SHAPES[flags.shape].task, data=flags.corpus)
    data = record.stage("Reading", lambda: StudyData.load(config))
    documents = record.stage("Digest and tokens", lambda: data.corpus.documents)
    graph = record.stage("Statistics", data.describe)["graph"]
    record.facts.append(
        f"{graph['nodes']:,} users, {graph['edges']:,} edges, a highest degree of "
        f"{graph['max_degree']:,}, {len(documents):,} posts, {len(documents.tokens):,} words."
    )
    (paper_a if flags.shape == "twitter" else paper_b)(data, record)
    Path(flags.output).write_text(json.dumps(vars(record)))


if __name__ == "__main__":
    main()
