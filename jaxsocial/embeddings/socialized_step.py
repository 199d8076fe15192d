"""Paper B's Algorithm 1 for one run, as pure functions that initialise and train it."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxsocial.nn.cbow import CBOWTables
from jaxsocial.nn.fused_cbow import Blocks, fused_cbow_step
from jaxsocial.nn.fused_regulariser import bound_moved_norms, pull_together
from jaxsocial.nn.negative_sampling import draw_noise
from jaxsocial.nn.regulariser import restart_probability
from jaxsocial.nn.uniform import uniform
from jaxsocial.nn.walks import Bias, WalkGraph, random_walks
from jaxsocial.nn.windows import Windows

# Fewer make the updates noisier than word2vec's, which draws negatives for each word.
_SHARED_NEGATIVES, _TOKENS_IN_GROUP = 8, 16


class Trial(NamedTuple):
    """The seed and the hyperparameters that may differ between the runs of one vmap."""

    seed: Any
    lambda_: Any
    p: Any
    q: Any
    alpha: Any
    r1: Any
    r2: Any


class Program(NamedTuple):
    """The settings that are static when the step compiles."""

    window: int
    negatives: int
    walk_length: int
    drawn: float  # the share of the walks
    rejects: bool  # some run has q ≠ 1 or p > 1, so its walks need rejection sampling


class State(NamedTuple):
    trial: Trial
    tables: CBOWTables
    visits: jax.Array | None  # [users]: how often the walks have visited each user


class Fixed(NamedTuple):
    """The inputs that are the same for every chunk and every run."""

    noise: Any
    graph: WalkGraph | None
    bias: Bias | None


class Chunk(NamedTuple):
    """The inputs of several steps. All but `epoch` and `number` have a leading axis of steps."""

    epoch: Any
    number: Any
    rates: Any
    blocks: Blocks
    pairs: Any  # as from Schedule.take, or None without a regulariser


def initial_state(shape: tuple[int, int, int], trial: Trial, _: None) -> State:
    """Initialises as word2vec does. User vectors start at 0, so only data sets their direction."""
    words, users, dimensions = shape
    start = jax.random.uniform(_keys(trial)[0], (words, dimensions), minval=-0.5, maxval=0.5)
    user_table = jnp.zeros((users, dimensions)) if users else None
    tables = CBOWTables(start / dimensions, jnp.zeros_like(start), user_table)
    return State(trial, tables, jnp.zeros(users, jnp.uint32) if users else None)


def train_chunk(
    program: Program, state: State, shared: tuple[Fixed, Chunk]
) -> tuple[State, jax.Array]:
    """Trains on one chunk. Returns the new state and [summed J₁, number of predicted words]."""
    (trial, tables, visits), (fixed, chunk) = state, shared
    key = jax.random.fold_in(jax.random.fold_in(_keys(trial)[1], chunk.epoch), chunk.number)
    reach_key, noise_key, walk_key = jax.random.split(key, 3)
    shape = chunk.blocks.words.shape
    reach = 1 + (uniform(reach_key, shape) * program.window).astype(jnp.int32)
    shared_negatives = max(program.negatives, _SHARED_NEGATIVES)
    groups = shape[1] * shape[2] // _TOKENS_IN_GROUP
    negatives = draw_noise(noise_key, fixed.noise, (shape[0], groups, shared_negatives))
    paths, times = chunk.pairs, 1.0
    if fixed.graph is not None and visits is not None:
        # Algorithm 2 moves each pair of a walk twice, once from each end.
        paths = draw_walks(walk_key, program, trial, fixed, chunk.pairs[..., 0])
        times = 2 / program.drawn
        visits = visits.at[paths].add((paths >= 0).astype(jnp.uint32))

    def step(tables: CBOWTables, work: tuple) -> tuple[CBOWTables, jax.Array]:
        rate, blocks, reach, negatives, paths = work
        windows = Windows(blocks.documents, reach, program.window)
        tables, loss = fused_cbow_step(tables, blocks, windows, negatives, program.negatives, rate)
        users = tables.users
        if users is not None:
            users = bound_moved_norms(users, blocks.authors, trial.r1, trial.r2)
            if paths is not None:
                users = pull_together(users, paths, rate * trial.lambda_, times)
                users = bound_moved_norms(users, paths, trial.r1, trial.r2)
        return tables._replace(users=users), loss

    work = (chunk.rates, chunk.blocks, reach, negatives, paths)
    tables, losses = jax.lax.scan(step, tables, work)
    return State(trial, tables, visits), losses.sum(axis=0)


def draw_walks(
    key: jax.Array, program: Program, trial: Trial, fixed: Fixed, starts: jax.Array
) -> jax.Array:
    """Draws walks [*starts.shape, length] by Eq. 4 to 7 and 10. A start of -1 gives all -1."""
    assert fixed.graph is not None
    sources = jnp.maximum(starts, 0).ravel()
    bias, restart = fixed.bias, jnp.zeros(())
    if bias is not None and bias.weight is not None:
        restart = restart_probability(trial.alpha, bias.weight[sources])
    how = trial.p, trial.q if program.rejects else 1.0, bias, restart, program.rejects
    walks = random_walks(key, fixed.graph, sources, program.walk_length, *how)
    return jnp.where(starts[..., None] < 0, -1, walks.reshape(*starts.shape, -1))


def _keys(trial: Trial) -> jax.Array:
    """Returns the keys for initialisation and for training, which depend only on the seed."""
    return jax.random.split(jax.random.key(trial.seed))
