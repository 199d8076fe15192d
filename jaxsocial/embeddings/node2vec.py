"""node2vec (Grover and Leskovec, 2016): second-order walks into skip-gram, both jitted."""

import functools
import math
from typing import Any, NamedTuple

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
from jaxsocial.runtime.backlog import Backlog
from jaxsocial.runtime.cpu import compiler_options
from jaxsocial.runtime.interrupts import saving_on_signal
from jaxsocial.runtime.progress import progress_bar
from jaxsocial.runtime.sizes import sizes
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store

PAPER_EPOCHS = 20
_STEP_BUDGET = 10_000_000
_LEARNING_RATE, _SUBSAMPLING = 0.025, 1e-3
_FEWEST_WALKS, _SHARED_NEGATIVES = 4, 32
_LEAST_UPDATES_IN_CHUNK, _LEAST_WALKS_IN_CHUNK = 32, 1024
_LEAST_CHUNKS_BETWEEN_SAVES = 16
_SHARE_OF_WHOLE_WALKS = 0.99


class Walks(NamedTuple):
    """A chunk of subsampled walks and their negatives. Each field is [updates, walks, ...]."""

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
    """Returns the users who have an edge, and their vectors. Each epoch draws new walks.

    Optional transition `weights` are aligned with `graph.neighbours`.
    """
    rng = np.random.default_rng(seed)
    connected = np.flatnonzero(graph.degrees).astype(np.int32)
    epochs = node2vec_epochs(graph, config)
    starts = np.concatenate([rng.permutation(connected) for _ in range(epochs * config.n2v_walks)])
    saved = progress.load()  # a resumed run keeps its update size, on any device
    width = saved.description["walks_in_update"] if saved else walks_in_update(len(connected))
    updates = max(_LEAST_WALKS_IN_CHUNK // width, _LEAST_UPDATES_IN_CHUNK)
    shape = (chunks := math.ceil(len(starts) / (updates * width)), updates, width)
    is_walk = (np.arange(math.prod(shape)) < len(starts)).reshape(shape)
    rates = _LEARNING_RATE * (1 - (np.cumsum(is_walk).reshape(shape)[..., 0] - 1) / len(starts))

    size = (len(graph.users), dimensions)
    initial = (rng.random(size, dtype=np.float32) - 0.5) / dimensions
    tables = jax.device_put(SkipGramTables(initial, np.zeros_like(initial)))
    # A walk visits users in proportion to their degree, so degrees stand in for counts.
    counts, bias = graph.degrees, None
    if weights is not None:
        totals = np.bincount(graph.directed_edges()[0], weights, len(graph.users))
        counts, bias = visits(graph, weights), Bias.of_edges(graph, weights, totals)
    noise = jnp.asarray(noise_distribution(counts))
    keep = jnp.asarray(keep_probability(counts, _SUBSAMPLING))
    walk_graph, key = WalkGraph.of(graph), jax.random.key(seed)
    chunk, starts, rates = 0, np.resize(starts, shape), rates.astype(np.float32)
    if saved:
        chunk, tables = saved.description["chunk"], jax.device_put(SkipGramTables(**saved.arrays))
    draw, train = _compiled(config)

    def walks_of(chunk: int) -> Walks:
        work = jax.device_put((np.int32(chunk), starts[chunk], is_walk[chunk]))
        return draw(key, *work, walk_graph, noise, keep, bias=bias)

    length = _usual_length(jax.device_get(walks_of(0).present)[is_walk[0]])
    backlog = Backlog(jax.block_until_ready)

    def checkpoint() -> Checkpoint:
        arrays = jax.tree.map(np.copy, jax.device_get(tables._asdict()))
        return Checkpoint({"chunk": chunk, "walks_in_update": width}, arrays)

    with (
        progress.saving() as save,
        progress_bar("node2vec", chunks, "chunk") as bar,
        saving_on_signal(lambda: save(checkpoint()), backlog.stretch) as stop_if_signalled,
    ):
        while chunk < chunks:
            stop_if_signalled()
            work = walks_of(chunk), jax.device_put(rates[chunk]), length, config.n2v_window
            tables, done = train(tables, *work)
            backlog.add(done)
            chunk += 1
            bar.update(chunk - bar.n)
            if chunk % max(chunks // epochs, _LEAST_CHUNKS_BETWEEN_SAVES) == 0:
                save(checkpoint())
    return connected, jax.device_get(tables.inputs)[connected]


def walks_in_update(users: int) -> int:
    """Returns a power of 2. It is small for few users, whose walks would often share rows."""
    wanted = np.clip(users // sizes().users_per_walk, _FEWEST_WALKS, sizes().most_walks)
    return 2 ** int(math.log2(wanted))


@functools.lru_cache(maxsize=4)
def _compiled(config: Node2VecConfig) -> tuple[Any, Any]:
    options = compiler_options(one_core=True)
    return (
        jax.jit(functools.partial(draw_chunk, config=config), compiler_options=options),
        jax.jit(train_chunk, static_argnums=(3, 4), donate_argnums=0, compiler_options=options),
    )


def draw_chunk(
    key: jax.Array,
    number: jax.Array,
    starts: jax.Array,
    is_walk: jax.Array,
    graph: WalkGraph,
    noise: jax.Array,
    keep: jax.Array,
    config: Node2VecConfig,
    bias: Bias | None = None,
) -> Walks:
    walk_key, keep_key, noise_key = jax.random.split(jax.random.fold_in(key, number), 3)
    walks = random_walks(
        walk_key, graph, starts.ravel(), config.n2v_length, config.n2v_p, config.n2v_q, bias
    ).reshape(*starts.shape, -1)
    kept = is_walk[..., None] & (uniform(keep_key, walks.shape) < keep[walks])
    # As in word2vec, the window closes over the users whom subsampling removes.
    dropped, walks = jax.lax.sort((~kept, walks), num_keys=1)
    return Walks(walks, ~dropped, draw_noise(noise_key, noise, (*starts.shape, _SHARED_NEGATIVES)))


def train_chunk(
    tables: SkipGramTables, walks: Walks, rates: jax.Array, length: int, window: int
) -> tuple[SkipGramTables, jax.Array]:
    """Returns the new tables, and a scalar to wait on, since the next call donates the tables."""

    def update(tables: SkipGramTables, step: tuple[jax.Array, ...]) -> tuple[SkipGramTables, None]:
        users, present, negatives, rate = step
        return skipgram_update(tables, users, present, negatives, window, rate), None

    steps = walks.users[..., :length], walks.present[..., :length], walks.negatives, rates
    tables = jax.lax.scan(update, tables, steps)[0]
    return tables, tables.inputs[0, 0]


def _usual_length(present: np.ndarray) -> int:
    """Returns a length that holds nearly all walks. Subsampling can empty half of a walk."""
    return max(math.ceil(np.quantile(present.sum(axis=1), _SHARE_OF_WHOLE_WALKS)), 2)
