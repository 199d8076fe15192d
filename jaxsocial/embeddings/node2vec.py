"""node2vec (Grover and Leskovec, 2016): second-order walks into skip-gram, both jitted."""

import math
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxsocial.embeddings.config import Node2VecConfig
from jaxsocial.graph.arcs import visits
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.nn.negative_sampling import draw_noise, keep_probability, noise_distribution
from jaxsocial.nn.skipgram import SkipGramTables, skipgram_update
from jaxsocial.nn.uniform import uniform
from jaxsocial.nn.walks import Bias, WalkGraph, random_walks
from jaxsocial.runtime.cpu import compiler_options
from jaxsocial.runtime.interrupts import saving_on_signal
from jaxsocial.runtime.progress import progress_bar
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store

PAPER_EPOCHS = 20
_STEP_BUDGET = 10_000_000
_LEARNING_RATE, _SUBSAMPLING = 0.025, 1e-3
_WALKS_PER_UPDATE, _UPDATES_PER_CHUNK, _SHARED_NEGATIVES = 16, 64, 32
_LEAST_CHUNKS_BETWEEN_SAVES = 16
_SHARE_OF_WHOLE_WALKS = 0.99


class Walks(NamedTuple):
    """Each field is [updates, walks, ...]."""

    users: jax.Array
    present: jax.Array
    negatives: jax.Array


def node2vec_epochs(graph: UserGraph, config: Node2VecConfig) -> int:
    steps = np.count_nonzero(graph.degrees) * config.n2v_walks * config.n2v_length
    return config.n2v_epochs or int(np.clip(_STEP_BUDGET // steps, 1, PAPER_EPOCHS))


def node2vec(
    graph: UserGraph,
    dimensions: int,
    config: Node2VecConfig,
    seed: int,
    progress: Store,
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The users who have an edge, and their vectors. Each epoch draws new walks.

    They move by the `weights`, which are beside the graph's neighbours.
    """
    rng = np.random.default_rng(seed)
    connected = np.flatnonzero(graph.degrees).astype(np.int32)
    epochs = node2vec_epochs(graph, config)
    starts = np.concatenate([rng.permutation(connected) for _ in range(epochs * config.n2v_walks)])
    chunks = math.ceil(len(starts) / (_UPDATES_PER_CHUNK * _WALKS_PER_UPDATE))
    shape = (chunks, _UPDATES_PER_CHUNK, _WALKS_PER_UPDATE)
    is_walk = (np.arange(math.prod(shape)) < len(starts)).reshape(shape)
    rates = _LEARNING_RATE * (1 - (np.cumsum(is_walk).reshape(shape)[..., 0] - 1) / len(starts))

    size = (len(graph.users), dimensions)
    initial = (rng.random(size, dtype=np.float32) - 0.5) / dimensions
    tables = SkipGramTables(jnp.asarray(initial), jnp.zeros(size))
    # A walk visits users in proportion to their degree, so degrees stand in for counts.
    counts, bias = graph.degrees, None
    if weights is not None:
        totals = np.bincount(graph.directed_edges()[0], weights, len(graph.users))
        counts, bias = visits(graph, weights), Bias.of_edges(graph, weights, totals)
    noise = jnp.asarray(noise_distribution(counts))
    keep = jnp.asarray(keep_probability(counts, _SUBSAMPLING))
    walk_graph, key = WalkGraph.of(graph), jax.random.key(seed)
    chunk, starts = 0, np.resize(starts, shape)
    if saved := progress.load():
        chunk, tables = saved.description["chunk"], SkipGramTables(**saved.arrays)

    options = compiler_options(one_core=True)
    draw = jax.jit(partial(draw_chunk, config=config), compiler_options=options)
    train = jax.jit(train_chunk, static_argnums=(3, 4), donate_argnums=0, compiler_options=options)

    def drawn(chunk: int) -> Walks:
        work = jax.random.fold_in(key, chunk), starts[chunk], is_walk[chunk]
        return draw(*work, walk_graph, noise, keep, bias=bias)

    length = _usual_length(np.asarray(drawn(0).present)[is_walk[0]])

    def save() -> None:
        progress.save(Checkpoint({"chunk": chunk}, tables._asdict()))

    with (
        progress_bar("node2vec", chunks, "chunk") as bar,
        saving_on_signal(save) as stop_if_signalled,
    ):
        while chunk < chunks:
            stop_if_signalled()
            tables = train(tables, drawn(chunk), rates[chunk], length, config.n2v_window)
            jax.block_until_ready(tables)
            chunk += 1
            bar.update(chunk - bar.n)
            if chunk % max(chunks // epochs, _LEAST_CHUNKS_BETWEEN_SAVES) == 0:
                save()
    return connected, np.asarray(tables.inputs)[connected]


def draw_chunk(
    key: jax.Array,
    starts: jax.Array,
    is_walk: jax.Array,
    graph: WalkGraph,
    noise: jax.Array,
    keep: jax.Array,
    config: Node2VecConfig,
    bias: Bias | None = None,
) -> Walks:
    walk_key, keep_key, noise_key = jax.random.split(key, 3)
    walks = random_walks(
        walk_key, graph, starts.ravel(), config.n2v_length, config.n2v_p, config.n2v_q, bias
    ).reshape(*starts.shape, -1)
    kept = is_walk[..., None] & (uniform(keep_key, walks.shape) < keep[walks])
    # As in word2vec, the window closes over the users whom subsampling removes.
    dropped, walks = jax.lax.sort((~kept, walks), num_keys=1)
    return Walks(walks, ~dropped, draw_noise(noise_key, noise, (*starts.shape, _SHARED_NEGATIVES)))


def train_chunk(
    tables: SkipGramTables, walks: Walks, rates: jax.Array, length: int, window: int
) -> SkipGramTables:
    def update(tables: SkipGramTables, step: tuple[jax.Array, ...]) -> tuple[SkipGramTables, None]:
        users, present, negatives, rate = step
        return skipgram_update(tables, users, present, negatives, window, rate), None

    steps = walks.users[..., :length], walks.present[..., :length], walks.negatives, rates
    return jax.lax.scan(update, tables, steps)[0]


def _usual_length(present: np.ndarray) -> int:
    """Subsampling empties up to half of a walk among hubs, and the empty part need not be read."""
    return max(math.ceil(np.quantile(present.sum(axis=1), _SHARE_OF_WHOLE_WALKS)), 2)
