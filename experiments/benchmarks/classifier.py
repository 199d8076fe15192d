"""Times an epoch of BiLSTM + GAT training beside PyTorch Geometric, on the same batches."""

import argparse
from functools import partial

import jax
import numpy as np
from pyg_classifier import BILSTMS, TorchRun, torch_batches
from timing import seconds_of, titled

from jaxsocial.config import DataConfig, ModelConfig, TrainingConfig
from jaxsocial.models.classifier import SocialClassifier
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.vectors import USER_SCALE, WORD_SCALE, with_reserved_rows
from jaxsocial.report.text import table
from jaxsocial.runtime.cpu import prepare_cpu
from jaxsocial.training.batches import Batch, plan_chunks
from jaxsocial.training.collate import collate_posts
from jaxsocial.training.problem import Placed, Problem, Split, Table
from jaxsocial.training.step import Trial

_MODEL, _TRAINING = ModelConfig(), TrainingConfig()
_WORD_DIMENSIONS, _SAMPLING = 100, 16
_HEADER = ("Corpus", "Words", "Seeds", "Compiling, s", "Posts/s", "PyG posts/s", "Ratio")


def training_problem(inputs: Inputs, trains_words: bool) -> Problem:
    """With random vectors, since their values do not change a step's work."""
    corpus, rng = inputs.corpus, np.random.default_rng(0)
    train = corpus.splits["train"]
    vocabulary = inputs.documents.select(train).frequent_words(2)
    documents = inputs.documents.select(train, _MODEL.max_tokens).in_vocabulary(vocabulary)
    collate = partial(collate_posts, documents, corpus.authors[train], corpus.graph)
    chunks = plan_chunks(documents.lengths, collate, _TRAINING.batch_size, seed=0)
    words = rng.normal(0, WORD_SCALE, (len(vocabulary), _WORD_DIMENSIONS))
    users = rng.normal(0, USER_SCALE, (len(corpus.graph.users), _MODEL.user_dimensions))
    tables = {
        "words": Table(with_reserved_rows(words), trains_words),
        "users": Table(with_reserved_rows(users)),
    }
    sizes = _MODEL.lstm_units, _MODEL.classifier_units, _MODEL.gat_units, _MODEL.gat_heads
    model, split = (
        SocialClassifier(len(corpus.classes), *sizes),
        Split(chunks, corpus.labels[train]),
    )
    return Problem(model, tables, split, split, inputs.metric, order_seed=0)


def our_seconds(problem: Problem, seeds: int) -> tuple[float, float]:
    """Of compiling, and of an epoch of all seeds."""
    placed, chunks = Placed(problem, seeds), problem.train.chunks
    settings = _TRAINING.learning_rate, _TRAINING.dropout, _MODEL.word_dropout, _TRAINING.l2
    state = placed.start([Trial(seed, *settings) for seed in range(seeds)])

    def train(chunks: list[Batch]) -> None:
        nonlocal state
        for chunk in chunks:
            state = placed.train(state, chunk)

    shapes = {tuple(array.shape for array in jax.tree.leaves(chunk)): chunk for chunk in chunks}
    first, second = (seconds_of(partial(train, list(shapes.values()))) for _ in range(2))
    return first - second, seconds_of(partial(train, list(chunks)))


def peer_seconds(problem: Problem) -> float:
    """Of one seed's epoch with the quicker BiLSTM. Ten seeds in turn would have the same rate."""
    device = "cuda" if jax.default_backend() == "gpu" else "cpu"
    batches = list(torch_batches(*problem.train, device))
    runs, sample = [TorchRun(problem, bilstm, device) for bilstm in BILSTMS], batches[::_SAMPLING]
    for run in runs:
        run.train(sample)
    quickest = min(runs, key=lambda run: seconds_of(partial(run.train, sample)))
    return seconds_of(partial(quickest.train, batches))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", help="corpus folders with edges")
    corpora = parser.parse_args().corpora
    prepare_cpu()
    rows = []
    for folder in corpora:
        inputs = Inputs.load(DataConfig(task="custom", data=folder))
        for words in ("frozen", "trained"):
            problem = training_problem(inputs, trains_words=words == "trained")
            posts = len(problem.train.labels)
            peer = posts / peer_seconds(problem)
            for seeds in (10, 1):
                compiling, epoch = our_seconds(problem, seeds)
                rate = seeds * posts / epoch
                figures = f"{compiling:.0f}", f"{rate:,.0f}", f"{peer:,.0f}", f"{rate / peer:.2f}"
                rows.append((inputs.corpus.name, words, str(seeds), *figures))
    print(table(titled("BiLSTM + GAT", "torch", "torch_geometric"), rows, _HEADER))


if __name__ == "__main__":
    main()
