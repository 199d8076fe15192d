"""Paper A's BiLSTM and GAT in PyTorch Geometric, the peer of the classifier benchmark."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import jax
import numpy as np
import torch
from timing import timed
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence
from torch_geometric.nn import GATConv

from jaxsocial.estimators.config import ClassifierConfig
from jaxsocial.nn.bilstm import initial_gate_bias
from jaxsocial.training.batches import Batch
from jaxsocial.training.config import TrainingConfig
from jaxsocial.training.optimiser import TABLE_SPEED
from jaxsocial.training.problem import Problem

_MODEL, _TRAINING = ClassifierConfig(), TrainingConfig()
DEVICE, _SAMPLING = "cuda" if torch.cuda.is_available() else "cpu", 16


class TorchBatch(NamedTuple):
    words: torch.Tensor  # [posts, steps]: rows of the word table
    lengths: torch.Tensor  # stays on the CPU, as packing requires
    users: torch.Tensor  # rows of the user table: the authors, then their neighbours
    edges: torch.Tensor
    authors: torch.Tensor
    labels: torch.Tensor


def torch_batches(chunks: Sequence[Batch], labels: np.ndarray) -> Iterator[TorchBatch]:
    """The same batches without their padding, which PyTorch does not need."""

    def tensor(array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, dtype=torch.long, device=DEVICE)

    for chunk in chunks:
        for step in range(len(chunk.posts)):
            batch = jax.tree.map(lambda array, step=step: array[step], chunk)
            inputs, real = batch.inputs, batch.present == 1
            lengths, graph = inputs.lengths[real].clip(min=1), inputs.graph
            edges = np.stack([graph.senders, graph.receivers])[:, : graph.n_edge[0]]
            yield TorchBatch(
                words=tensor(batch.rows["words"][inputs.tokens[real, : lengths.max()]]),
                lengths=tensor(lengths).cpu(),
                users=tensor(batch.rows["users"][: graph.n_node[0] + 1]),
                edges=tensor(edges),
                authors=tensor(inputs.authors[real]),
                labels=tensor(labels[batch.posts[real]]),
            )


class PackedBiLSTM(nn.Module):
    """The usual way to skip padding."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(dimensions, _MODEL.lstm_units, batch_first=True, bidirectional=True)

    def forward(self, words: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        packed = pack_padded_sequence(words, lengths, batch_first=True, enforce_sorted=False)
        return torch.cat(list(self.lstm(packed)[1][0]), dim=1)


class PaddedBiLSTM(nn.Module):
    """The same function from padded input, for which PyTorch has a fused kernel on a CPU."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(dimensions, _MODEL.lstm_units, batch_first=True)
        self.backwards = nn.LSTM(dimensions, _MODEL.lstm_units, batch_first=True)

    def forward(self, words: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        posts, last = torch.arange(len(words)), lengths - 1
        mirrored = (last[:, None] - torch.arange(words.shape[1])).clamp(min=0)
        states = self.forwards(words)[0], self.backwards(words[posts[:, None], mirrored])[0]
        return torch.cat([state[posts, last] for state in states], dim=1)


BILSTMS = (PackedBiLSTM, PaddedBiLSTM)


class TorchClassifier(nn.Module):
    def __init__(self, problem: Problem, bilstm: type[nn.Module]) -> None:
        super().__init__()
        words, users = problem.tables["words"], problem.tables["users"]
        self.words = nn.Embedding.from_pretrained(
            torch.tensor(words.values), freeze=not words.trains, sparse=True
        )
        self.users = nn.Embedding.from_pretrained(torch.tensor(users.values))
        self.lstm = bilstm(self.words.embedding_dim)
        for name, bias in self.lstm.named_parameters():
            if "bias_hh" in name:
                bias.data = torch.tensor(initial_gate_bias(_MODEL.lstm_units))
        self.gat = GATConv(
            self.users.embedding_dim, _MODEL.gat_units, _MODEL.gat_heads, add_self_loops=False
        )
        self.word_dropout = nn.Dropout(_MODEL.word_dropout)
        features = 2 * _MODEL.lstm_units + _MODEL.gat_heads * _MODEL.gat_units
        self.classify = nn.Sequential(
            nn.Dropout(_TRAINING.dropout),
            nn.Linear(features, _MODEL.classifier_units),
            nn.ReLU(),
            nn.Linear(_MODEL.classifier_units, len(problem.metric.classes)),
        )

    def forward(self, batch: TorchBatch) -> torch.Tensor:
        text = self.lstm(self.word_dropout(self.words(batch.words)), batch.lengths)
        social = self.gat(self.users(batch.users), batch.edges).relu()[batch.authors]
        return self.classify(torch.cat([text, social], dim=1))


class TorchRun:
    """One seed. Like ours, it updates only the word vectors that a batch reads."""

    def __init__(self, problem: Problem, bilstm: type[nn.Module], seed: int) -> None:
        torch.manual_seed(seed)
        self.model, rate = TorchClassifier(problem, bilstm).to(DEVICE), _TRAINING.learning_rate
        parts = (self.model.lstm, self.model.gat, self.model.classify)
        layers = [weight for part in parts for weight in part.parameters()]
        self.optimisers: list[torch.optim.Optimizer] = [
            torch.optim.Adam(layers, rate, weight_decay=_TRAINING.l2, fused=True)
        ]
        if self.model.words.weight.requires_grad:
            self.optimisers.append(
                torch.optim.SparseAdam([self.model.words.weight], TABLE_SPEED * rate)
            )

    def train(self, batches: Sequence[TorchBatch]) -> float:
        """The last batch's loss. Reading it waits for the device."""
        self.model.train()
        for batch in batches:
            self.model.zero_grad()
            loss = nn.functional.cross_entropy(self.model(batch), batch.labels)
            loss.backward()
            for optimiser in self.optimisers:
                optimiser.step()
        return loss.item()

    @torch.inference_mode()
    def log_probabilities(self, batches: Sequence[TorchBatch]) -> np.ndarray:
        self.model.eval()
        return torch.cat([self.model(batch) for batch in batches]).log_softmax(1).cpu().numpy()


def quickest_bilstm(problem: Problem, batches: Sequence[TorchBatch]) -> type[nn.Module]:
    def seconds(bilstm: type[nn.Module]) -> float:
        train = partial(TorchRun(problem, bilstm, seed=0).train, batches[::_SAMPLING])
        return min(timed(train)[0] for _ in range(2))

    return min(BILSTMS, key=seconds)
