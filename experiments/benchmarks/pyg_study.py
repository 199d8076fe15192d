"""The protocol of `run.py --encoder=gat` in PyTorch Geometric and gensim: the command's peer.

It borrows jaxsocial's reader, batches and rule for stopping, so that both do the same work.
"""

import argparse
import copy
import json
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from gensim.models import Word2Vec
from peer_vectors import gensim_node2vec
from pyg_classifier import TorchBatch, TorchRun, quickest_bilstm, torch_batches
from sweeps import SETTINGS, gat_setup

from jaxsocial.data.config import DataConfig
from jaxsocial.data.corpus import Corpus
from jaxsocial.data.split import Split
from jaxsocial.embeddings.lookup import Lookup, half_whitened
from jaxsocial.embeddings.text_vectors import word_epochs
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.runtime.progress import Notes
from jaxsocial.study.config import StudyConfig
from jaxsocial.study.data import StudyData
from jaxsocial.training.batches import with_reserved_rows
from jaxsocial.training.problem import EmbeddingTable
from jaxsocial.training.stopping import History, Validation, patience_in_epochs
from jaxsocial.users.source import UserVectors, frozen_lookup


def word_vectors(corpus: Corpus, split: Split) -> Lookup:
    texts = corpus.documents.select(split.learnable_rows(corpus))
    shared = corpus.shared_words(split.learnable_rows(corpus))
    texts = texts.in_vocabulary(word for word in texts.frequent_words(2) if word in shared)
    sentences, epochs = list(texts.spelled()), word_epochs(texts)
    model = Word2Vec(sentences, min_count=1, epochs=epochs, workers=os.cpu_count())
    table = EmbeddingTable(with_reserved_rows(half_whitened(model.wv[texts.words])), trains=True)
    return Lookup(texts.words, table)


def user_vectors(corpus: Corpus) -> EmbeddingTable:
    config = SETTINGS.users
    found = UserVectors(*gensim_node2vec(corpus.graph, config.user_dimensions, config.node2vec))
    return frozen_lookup(corpus, found, "node2vec", Notes()).table


def score_and_loss(
    run: TorchRun, batches: Sequence[TorchBatch], metric: Metric
) -> tuple[float, float]:
    logs = run.log_probabilities(batches)
    labels = torch.cat([batch.labels for batch in batches]).cpu().numpy()
    return metric(labels, logs.argmax(axis=1)), -float(logs[np.arange(len(logs)), labels].mean())


def study(data: StudyData, workdir: Path) -> dict[str, list[float]]:
    corpus = data.corpus
    setup = gat_setup(corpus, data.split, word_vectors(corpus, data.split), user_vectors(corpus))
    problem = setup.problem(SETTINGS)
    tested = setup.inputs.chunks(corpus.posts(data.test.rows)), data.test.labels
    splits = problem.train, problem.validation, tested
    train, validation, test = (list(torch_batches(*split)) for split in splits)
    bilstm = quickest_bilstm(problem, train)
    patience = patience_in_epochs(SETTINGS.training.patience, len(train))
    record: dict[str, list[float]] = {"epochs": [], "test": []}
    for seed in StudyConfig().seed_numbers:
        run, history, rng = TorchRun(problem, bilstm, seed), History(), np.random.default_rng(seed)
        while history.epochs_left(patience, SETTINGS.training.max_epochs):
            run.train([train[batch] for batch in rng.permutation(len(train))])
            history.add(Validation(*score_and_loss(run, validation, problem.metric)))
            if history.best_epoch == history.epochs:
                best = copy.deepcopy(run.model.state_dict())
        run.model.load_state_dict(best)
        torch.save(best, workdir / f"seed-{seed}.pt")
        record["epochs"].append(history.epochs)
        record["test"].append(score_and_loss(run, test, problem.metric)[0])
    return record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--task", "--data", "--workdir"):
        parser.add_argument(flag, required=True)
    flags = parser.parse_args()
    workdir = Path(flags.workdir)
    record = study(StudyData.load(DataConfig(task=flags.task, data=flags.data)), workdir)
    (workdir / "results.json").write_text(json.dumps({"models": {"gat": record}}))


if __name__ == "__main__":
    main()
