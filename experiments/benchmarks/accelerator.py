"""Checks a GPU against the CPU, and times four kinds of work on it beside their peers.

It needs no network, and ends within eight minutes. On a CPU it does less. The data is SIMULATED.
"""

import argparse
import csv
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from classifier import epoch_seconds
from node2vec import graph_and_held_out_edges
from peer_vectors import gensim_cbow, gensim_node2vec
from pyg_classifier import DEVICE
from sweeps import SETTINGS, random_problem
from timing import timed, titled
from workloads import MINILM, SUBWORD_COUNT, embedded, random_encoder, review_embedder

import jaxsocial
from jaxsocial.data.config import DataConfig
from jaxsocial.embeddings.config import Node2VecConfig
from jaxsocial.embeddings.encoder_features import Subwords, features_of
from jaxsocial.embeddings.node2vec import node2vec
from jaxsocial.report.text import table
from jaxsocial.runtime.cpu import is_cpu, multiplies_bfloat16, prepare_cpu
from jaxsocial.runtime.devices import multiplying_in, prefers_bfloat16
from jaxsocial.store.steps import Store
from jaxsocial.study.data import StudyData

_MOST_SECONDS, _LARGEST_DIFFERENCE = 8 * 60, 0.03
_POST_LENGTH, _PEER_BATCH = 32, 512
_HEADER = ("Work", "jaxsocial, s", "Peer", "Peer, s", "Ratio of speeds")


class Timing(NamedTuple):
    work: str
    seconds: float
    peer: str
    peer_seconds: float

    def cells(self) -> tuple[str, ...]:
        ours, theirs = self.seconds, self.peer_seconds
        return self.work, f"{ours:.2f}", self.peer, f"{theirs:.2f}", f"{theirs / ours:.1f}"


def difference_from_cpu(data: StudyData) -> float:
    """A short job trains here. Its model predicts here, and in a process without this device."""
    ids, rows = data.corpus.author_ids(data.test.rows), data.test.rows
    texts = (" ".join(words) for words in data.corpus.documents.select(rows).spelled())
    posts = [{"text": text, "author": author} for text, author in zip(texts, ids, strict=True)]
    with tempfile.TemporaryDirectory() as scratch:
        workdir, new = Path(scratch, "work"), Path(scratch, "posts.jsonl")
        short: dict[str, Any] = {"max_epochs": 2, "n2v_epochs": 1, "n2v_walks": 2, "seeds": 2}
        corpus = jaxsocial.load_corpus(cache=scratch, quiet=True)
        jaxsocial.train(corpus, workdir=workdir, quiet=True, verdict=False, report=False, **short)
        new.write_text("\n".join(map(json.dumps, posts)), encoding="utf-8")
        here = jaxsocial.predict(workdir, new).rows
        flags = f"--workdir={workdir}", f"--posts={new}", f"--output={scratch}/cpu.csv"
        command = [sys.executable, "-m", "jaxsocial", "predict", *flags]
        subprocess.run(
            command, env=os.environ | {"JAX_PLATFORMS": "cpu"}, stdout=sys.stderr, check=True
        )
        with Path(scratch, "cpu.csv").open(encoding="utf-8-sig") as file:
            pairs = zip(here, csv.DictReader(file), strict=True)
            return max(abs(one["p_hateful"] - float(other["p_hateful"])) for one, other in pairs)


def classifiers(data: StudyData) -> Iterator[Timing]:
    problem = random_problem(data.corpus, data.split, trains_words=True)
    peer, ours = epoch_seconds(problem)
    for seeds, (_, seconds) in ours.items():
        yield Timing(f"GAT epoch, seeds: {seeds}", seconds, f"PyG on {DEVICE}", seeds * peer)


def word_vectors(scale: int) -> Iterator[Timing]:
    embedder = review_embedder(0.002 * scale, epochs=2)
    peer = timed(gensim_cbow(embedder.stream, embedder.config, epochs=2))[0]
    for method in ("w2v", "brw"):
        work = f"{method}, two epochs of {embedder.stream.counts.sum():,} tokens"
        yield Timing(
            work, _once_compiled(partial(embedded, embedder, method)), "gensim's CBOW on cpu", peer
        )


def user_vectors(scale: int) -> Iterator[Timing]:
    graph = graph_and_held_out_edges(2000 * scale, np.random.default_rng(0))[0]
    job = graph, SETTINGS.users.user_dimensions, Node2VecConfig(n2v_epochs=1, n2v_walks=5)
    ours, peer = (
        _once_compiled(partial(node2vec, *job, 0, Store())),
        timed(partial(gensim_node2vec, *job))[0],
    )
    yield Timing(f"node2vec, {len(graph.users):,} users", ours, "gensim on cpu", peer)


def encoder(scale: int) -> Iterator[Timing]:
    shape, rng = MINILM, np.random.default_rng(0)
    tokens = rng.integers(SUBWORD_COUNT, size=(1024 * scale**2, _POST_LENGTH), dtype=np.int32)
    subwords = Subwords(tokens, np.zeros_like(tokens, np.int8), np.full(len(tokens), _POST_LENGTH))
    ours = partial(features_of, random_encoder(), subwords, is_mixed=True)
    layer = torch.nn.TransformerEncoderLayer(
        shape.width, shape.heads, shape.inner_width, activation="gelu", batch_first=True
    )
    layers = (
        torch.nn.Embedding(SUBWORD_COUNT, shape.width),
        torch.nn.TransformerEncoder(layer, shape.layers),
    )
    model = torch.nn.Sequential(*layers).eval()
    model.to(DEVICE, torch.bfloat16 if multiplies_bfloat16() else torch.float32)

    @torch.inference_mode()
    def peer() -> None:
        batches = torch.tensor(tokens, device=DEVICE).split(_PEER_BATCH if scale > 1 else 32)
        torch.cat([model(batch).mean(dim=1) for batch in batches]).cpu()

    work = f"Text encoder, {tokens.size:,} tokens"
    yield Timing(work, _once_compiled(ours), f"PyTorch on {DEVICE}", _once_compiled(peer))


def _once_compiled(work: Callable[[], object]) -> float:
    work()
    return timed(work)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("accelerator.txt"))
    output = parser.parse_args().output
    signal.alarm(_MOST_SECONDS)  # what has been measured by then is in the file
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # PyTorch needs room too
    prepare_cpu()
    data, scale, rows = StudyData.load(DataConfig()), 1 if is_cpu() else 5, []
    difference = difference_from_cpu(data)
    agrees = difference <= _LARGEST_DIFFERENCE
    verb = "agree" if agrees else "DISAGREE"
    check = f"The CPU's probabilities {verb}: they differ by up to {difference:.1e}."
    title = titled("Speeds once compiled, on SIMULATED DATA", "torch", "torch_geometric", "gensim")
    output.write_text(f"{title}\n{check}\n", encoding="utf-8")
    with multiplying_in(prefers_bfloat16()):
        for timings in (
            classifiers(data),
            word_vectors(scale),
            user_vectors(scale),
            encoder(scale),
        ):
            for timing in timings:
                rows.append(timing.cells())
                output.write_text(f"{table(title, rows, _HEADER)}\n{check}\n", encoding="utf-8")
    print(output.read_text(encoding="utf-8"), end="")
    sys.exit(not agrees)


if __name__ == "__main__":
    main()
