"""node2vec (Grover and Leskovec, 2016): second-order walks into skip-gram, both jitted."""

import functools
import math
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxsocial.embeddings.config import Node2VecConfig
from jaxsocial.graph.arcs import visits
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.nn.negative_sampling import draw_noise, keep_probability, noise_distribution
from jaxsocial.nn.skipgram import SkipGramTables, merged_moves, skipgram_update
from jaxsocial.nn.uniform import uniform
from jaxsocial.nn.walks import Bias, WalkGraph, random_walks
from jaxsocial.runtime import devices
from jaxsocial.runtime.backlog import Backlog
from jaxsocial.runtime.cpu import compiler_options
from jaxsocial.runtime.interrupts import saving_on_signal
from jaxsocial.runtime.progress import progress_bar
from jaxsocial.runtime.sizes import sizes
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store

PAPER_EPOCHS = 20
_LEARNING_RATE, _SUBSAMPLING = 0.025, 1e-3
_FEWEST_WALKS, _SHARED_NEGATIVES = 4, 32
_LEAST_UPDATES_IN_CHUNK, _LEAST_WALKS_IN_CHUNK = 32, 1024
_USERS_PER_WALK_IN_CHUNK = 16  # a merge reads whole tables, so more users get longer chunks
_LEAST_CHUNKS_BETWEEN_SAVES = 8
_SHARE_OF_WHOLE_WALKS = 0.99


class Walks(NamedTuple):
    """A chunk of subsampled walks and their negatives. Each field is [updates, walks, ...]."""

    users: jax.Array
    present: jax.Array
    negatives: jax.Array


class WalkInputs(NamedTuple):
    """What the walks of all chunks are drawn from."""

    key_data: jax.Array
    graph: WalkGraph
    bias: Bias | None
    noise: np.ndarray
    keep: np.ndarray

    @classmethod
    def of(cls, graph: UserGraph, weights: np.ndarray | None, seed: int) -> "WalkInputs":
        # A walk visits users in proportion to their degree, so degrees stand in for counts.
        counts, bias = graph.degrees, None
        if weights is not None:
            totals = np.bincount(graph.directed_edges()[0], weights, len(graph.users))
            counts, bias = visits(graph, weights), Bias.of_edges(graph, weights, totals)
        key_data = jax.random.key_data(jax.random.key(seed))
        keep = keep_probability(counts, _SUBSAMPLING)
        return cls(key_data, WalkGraph.of(graph), bias, noise_distribution(counts), keep)


def node2vec(
    graph: UserGraph,
    dimensions: int,
    config: Node2VecConfig,
    seed: int,
    progress: Store,
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the users who have an edge, and their vectors. Each epoch draws new walks.

    On a CPU, two cores each train a copy of the tables on a chunk of walks, and then merge them.
    Optional transition `weights` are aligned with `graph.neighbours`.
    """
    rng = np.random.default_rng(seed)
    connected = np.flatnonzero(graph.degrees).astype(np.int32)
    epochs = config.epochs
    starts = np.concatenate([rng.permutation(connected) for _ in range(epochs * config.n2v_walks)])
    progress = progress.at("walks", len(starts))
    saved = progress.load()  # a resumed run keeps its sizes, on any device
    chunk_shape = saved.description["chunk_shape"] if saved else shape_of_chunk(len(connected))
    chunks = math.ceil(len(starts) / math.prod(chunk_shape))
    # Consecutive updates go to different copies, so that all have the same rates and padding.
    copies, updates, width = chunk_shape
    numbers = np.arange(chunks * math.prod(chunk_shape)).reshape(chunks, updates, copies, width)
    numbers = numbers.swapaxes(1, 2)
    is_walk = numbers < len(starts)
    rates = _LEARNING_RATE * np.maximum(1 - numbers[..., 0] / len(starts), 0).astype(np.float32)

    size = (len(graph.users), dimensions)
    initial = (rng.random(size, dtype=np.float32) - 0.5) / dimensions
    tables = SkipGramTables(initial, np.zeros_like(initial))
    chunk = 0
    if saved:
        chunk, tables = saved.description["chunk"], SkipGramTables(**saved.arrays)
    local = jax.local_devices()  # each host computes the same vectors
    mesh = devices.mesh_of(local[: copies if len(local) >= copies else 1])
    tables, inputs = devices.replicate((tables, WalkInputs.of(graph, weights, seed)), mesh)
    draw = devices.over_runs(mesh, draw_chunk, replace(config, n2v_epochs=None), light=True)

    def walks_of(chunk: int) -> Walks:
        own_numbers = np.arange(copies, dtype=np.int32) + chunk * copies
        work = own_numbers, starts.take(numbers[chunk], mode="wrap"), is_walk[chunk]
        return draw(devices.shard(work, mesh), inputs)

    length = _usual_length(jax.device_get(walks_of(0).present)[is_walk[0]])
    train = devices.over_runs(mesh, train_chunk, length, config.n2v_window, light=True)
    backlog = Backlog(jax.block_until_ready)

    def checkpoint() -> Checkpoint:
        arrays = jax.tree.map(np.copy, jax.device_get(tables._asdict()))
        return Checkpoint({"chunk": chunk, "chunk_shape": chunk_shape}, arrays)

    with (
        progress.saving() as save,
        progress_bar("node2vec", chunks, "chunk") as bar,
        saving_on_signal(lambda: save(checkpoint()), backlog.stretch) as stop_if_signalled,
    ):
        while chunk < chunks:
            stop_if_signalled()
            trained = train((walks_of(chunk), devices.shard(rates[chunk], mesh)), tables)
            tables, done = _compiled_merge()(tables, trained)
            backlog.add(done)
            chunk += 1
            bar.update(chunk - bar.n)
            if chunk % max(chunks // epochs, _LEAST_CHUNKS_BETWEEN_SAVES) == 0:
                save(checkpoint())
    return connected, jax.device_get(tables.inputs)[connected]


def shape_of_chunk(users: int) -> tuple[int, int, int]:
    """Returns [copies, updates, walks]. Few users get small updates, as their walks share rows."""
    wanted = np.clip(users // sizes().users_per_walk, _FEWEST_WALKS, sizes().most_walks)
    width = 2 ** int(math.log2(wanted))
    walks = max(_LEAST_WALKS_IN_CHUNK, users // _USERS_PER_WALK_IN_CHUNK)
    return sizes().node2vec_copies, max(walks // width, _LEAST_UPDATES_IN_CHUNK), width


def draw_chunk(config: Node2VecConfig, work: tuple[jax.Array, ...], inputs: WalkInputs) -> Walks:
    number, starts, is_walk = work
    key = jax.random.fold_in(jax.random.wrap_key_data(inputs.key_data), number)
    walk_key, keep_key, noise_key = jax.random.split(key, 3)
    p, q = config.n2v_p, config.n2v_q
    walking = walk_key, inputs.graph, starts.ravel(), config.n2v_length
    walks = random_walks(*walking, p, q, inputs.bias, rejects=(p, q) != (1, 1))
    walks = walks.reshape(*starts.shape, -1)
    kept = is_walk[..., None] & (uniform(keep_key, walks.shape) < jnp.asarray(inputs.keep)[walks])
    # As in word2vec, the window closes over the users whom subsampling removes.
    dropped, walks = jax.lax.sort((~kept, walks), num_keys=1)
    negatives = draw_noise(noise_key, jnp.asarray(inputs.noise), (*starts.shape, _SHARED_NEGATIVES))
    return Walks(walks, ~dropped, negatives)


def train_chunk(
    length: int, window: int, work: tuple[Walks, jax.Array], tables: SkipGramTables
) -> SkipGramTables:
    """Trains one copy of the tables on its walks, with a rate for each update."""

    def update(tables: SkipGramTables, step: tuple[jax.Array, ...]) -> tuple[SkipGramTables, None]:
        users, present, negatives, rate = step
        return skipgram_update(tables, users, present, negatives, window, rate), None

    walks, rates = work
    steps = walks.users[..., :length], walks.present[..., :length], walks.negatives, rates
    return jax.lax.scan(update, tables, steps)[0]


def merge_copies(
    before: SkipGramTables, copies: SkipGramTables
) -> tuple[SkipGramTables, jax.Array]:
    """Returns the new tables, and a scalar to wait on, since the next call donates the tables."""
    tables = jax.tree.map(lambda old, new: old + merged_moves(new - old), before, copies)
    return tables, tables.inputs[0, 0]


@functools.cache
def _compiled_merge() -> Any:
    return jax.jit(merge_copies, donate_argnums=0, compiler_options=compiler_options(True))


def _usual_length(present: np.ndarray) -> int:
    """Returns a length that holds nearly all walks. Subsampling can empty half of a walk."""
    return max(math.ceil(np.quantile(present.sum(axis=1), _SHARE_OF_WHOLE_WALKS)), 2)
