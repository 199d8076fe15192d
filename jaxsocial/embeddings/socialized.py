"""Trains many runs of one of paper B's methods at once. The host only hands out chunks."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh

from jaxsocial.embeddings.cbow import Blocks
from jaxsocial.embeddings.negative_sampling import noise_distribution
from jaxsocial.embeddings.social_pairs import SocialPairs
from jaxsocial.embeddings.socialized_step import (
    Chunk,
    Fixed,
    Program,
    Trial,
    initial_state,
    train_chunk,
)
from jaxsocial.embeddings.token_stream import TokenStream
from jaxsocial.graph.walks import Bias, WalkGraph
from jaxsocial.runtime import devices
from jaxsocial.runtime.progress import progress_bar

_LAST_SHARE_OF_RATE = 1e-4


class Embedding(NamedTuple):
    words: np.ndarray
    outputs: np.ndarray
    users: np.ndarray | None  # zeros for a user without a vector
    visits: np.ndarray
    losses: list[float]  # J₁ for each predicted word, by epoch


def train_socialized(
    stream: TokenStream, pairs: SocialPairs, trials: Sequence[Trial], order_seed: int, title: str
) -> list[Embedding]:
    """All runs read the same subsampled text in the same order, so none depends on the others."""
    config, method, graph = pairs.config, pairs.method, pairs.graph
    if not method.second_order:
        trials = [trial._replace(p=1.0, q=1.0) for trial in trials]
    q_is_one = all(trial.q == 1 for trial in trials)
    program = Program(config.window, config.negatives, config.walk_length, q_is_one)
    mesh, lanes = devices.mesh_for(len(trials)), np.arange(len(trials))
    shape = (len(stream.counts), len(graph.users) * method.has_users, config.dimensions)
    state = _compiled(initial_state, shape, mesh)(devices.spread_trials(trials, mesh), None)
    walks = method.walks and pairs.per_document.any()
    fixed = devices.replicate(
        Fixed(
            noise=jax.numpy.asarray(noise_distribution(stream.counts)),
            graph=WalkGraph.of(graph) if walks else None,
            bias=Bias.of(graph, pairs.phi) if walks and method.biased else None,
        ),
        mesh,
    )
    train = _compiled(train_chunk, program, mesh)
    losses = np.zeros((len(trials), config.epochs, 2))
    with progress_bar(title, config.epochs * math.ceil(stream.expected_chunks), "chunk") as bar:
        for epoch in range(config.epochs):
            for chunk in epoch_chunks(stream, pairs, epoch, order_seed):
                state, loss = train(state, (fixed, chunk))
                losses[:, epoch] += devices.collect(loss, lanes)
                bar.update(bar.n < bar.total)

    (words, outputs, users), visits = devices.collect((state.tables, state.visits), lanes)
    mean_losses = (losses[..., 0] / np.maximum(losses[..., 1], 1)).tolist()
    return [
        Embedding(words[i], outputs[i], users if users is None else users[i], visits[i], loss)
        for i, loss in enumerate(mean_losses)
    ]


def epoch_chunks(stream: TokenStream, pairs: SocialPairs, epoch: int, seed: int) -> Iterator[Chunk]:
    """The shuffled documents, with the walks or pairs that they bring spread evenly beside them."""
    rng = np.random.default_rng([seed, epoch])
    order = rng.permutation(len(stream.documents))
    schedule, steps = pairs.schedule(order), stream.shape[0]
    expected_steps = max(stream.expected_chunks * steps, 1)
    per_step = math.ceil(schedule.offsets[-1] / expected_steps)
    slots = np.arange(steps * per_step).reshape(steps, per_step)
    with_pairs = range(math.ceil(schedule.offsets[-1] / max(slots.size, 1)))
    authors = np.append(pairs.authors, np.int32(-1))
    for number, (tokens, _) in enumerate(
        itertools.zip_longest(stream.chunks(order, rng), with_pairs)
    ):
        words, documents = np.full((2, *stream.shape), -1, np.int32) if tokens is None else tokens
        done = epoch + np.minimum((number * steps + np.arange(steps)) / expected_steps, 1)
        left = np.maximum(1 - done / pairs.config.epochs, _LAST_SHARE_OF_RATE)
        yield Chunk(
            epoch=np.int32(epoch),
            number=np.int32(number),
            rates=(pairs.config.cbow_learning_rate * left).astype(np.float32),
            blocks=Blocks(words, documents, authors[documents]),
            pairs=schedule.take(number * slots.size + slots) if per_step else None,
        )


@functools.cache
def _compiled(function: Callable, static: Any, mesh: Mesh) -> Callable[[Any, Any], Any]:
    return devices.over_runs(functools.partial(function, static), mesh, function is train_chunk)
