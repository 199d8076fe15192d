"""The host's training loop for many runs of one of paper B's methods at once."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxsocial.embeddings.social_pairs import SocialPairs
from jaxsocial.embeddings.socialized_step import (
    Chunk,
    Fixed,
    Program,
    State,
    Trial,
    initial_state,
    train_chunk,
)
from jaxsocial.embeddings.token_stream import TokenStream
from jaxsocial.nn.cbow import CBOWTables
from jaxsocial.nn.fused_cbow import Blocks
from jaxsocial.nn.negative_sampling import noise_distribution
from jaxsocial.nn.walks import Bias, WalkGraph
from jaxsocial.runtime import devices, memory
from jaxsocial.runtime.allocator import release_freed_memory
from jaxsocial.runtime.backlog import Backlog
from jaxsocial.runtime.devices import Rounds
from jaxsocial.runtime.interrupts import saving_on_signal
from jaxsocial.runtime.progress import log, progress_bar
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Save
from jaxsocial.store.upgrades import blocks_in_step
from jaxsocial.training.groups import Runner
from jaxsocial.training.problem import take_runs

_MIN_RATE_FACTOR = 1e-4
# Rows of whole cache lines train a seventh faster. The added columns are 0, and stay so.
_FLOATS_IN_CACHE_LINE = 16
_LARGE_TABLE = 2**26
_LEAST_SAVES, _CHUNKS_BETWEEN_SAVES = 5, 256


class Embedding(NamedTuple):
    words: np.ndarray
    outputs: np.ndarray
    users: np.ndarray | None  # zeros for a user without a vector
    visits: np.ndarray | None
    losses: list[float]  # each epoch's mean J₁ per predicted word
    resumed_from: int = 0


def train_socialized(
    stream: TokenStream,
    pairs: SocialPairs,
    trials: Sequence[Trial],
    order_seed: int,
    title: str,
    runner: Runner,
) -> list[Embedding | None]:
    """Trains an embedding for each trial. A run that diverges gives None.

    All runs read the same subsampled text in the same order, so none depends on the others.
    """
    if not pairs.method.second_order:
        trials = [trial._replace(p=1.0, q=1.0) for trial in trials]
    rejects = any(trial.q != 1 or trial.p > 1 for trial in trials)
    trainer = Trainer(stream, pairs, order_seed, title, rejects)
    return runner.in_groups(trials, partial(trainer.bytes_per_run, trials[0]), trainer.train)


@dataclass(frozen=True)
class Trainer:
    stream: TokenStream
    pairs: SocialPairs
    order_seed: int
    title: str
    rejects: bool

    @property
    def program(self) -> Program:
        config = self.pairs.config
        walks = config.walk_length, self.pairs.drawn, self.rejects
        return Program(config.window, config.negatives, *walks)

    @property
    def shape(self) -> tuple[int, int, int]:
        users = len(self.pairs.graph.users) * self.pairs.method.has_users
        return len(self.stream.counts), users, self.pairs.config.dimensions

    @cached_property
    def fixed(self) -> Fixed:
        method, graph = self.pairs.method, self.pairs.graph
        walks = method.walks and self.pairs.per_document.any()
        return Fixed(
            noise=noise_distribution(self.stream.counts),
            graph=WalkGraph.of(graph) if walks else None,
            bias=Bias.of(graph, self.pairs.phi) if walks and method.biased else None,
        )

    def bytes_per_run(self, trial: Trial) -> int:
        chunk = next(epoch_chunks(self.stream, self.pairs, 0, self.order_seed), None)
        static = self.program, self.shape
        return memory.bytes_for(_start_and_train, static, trial, self.fixed, chunk) if chunk else 1

    def train(
        self, trials: list[Trial], saved: Checkpoint | None, save: Save
    ) -> list[Embedding | None]:
        epochs, runs = self.pairs.epochs, len(trials)
        if saved is None:
            _ = self.fixed  # built before the tables, since building it takes much memory
            release_freed_memory()
            saved = self._first_checkpoint(trials)
        elif saved.description["epoch"] < epochs:
            log.info("%s resumes in epoch %d.", self.title, saved.description["epoch"] + 1)
        began, arrays = saved.description["epoch"], saved.arrays
        if began < epochs:
            arrays = self._train_from(trials, saved, save)
        tables = jax.tree.map(itemgetter(np.s_[..., : self.shape[2]]), arrays["tables"])
        by_run = (take_runs(arrays | {"tables": tables}, run) for run in range(runs))
        return [_embedding(run, began) for run in by_run]

    def _first_checkpoint(self, trials: list[Trial]) -> Checkpoint:
        rounds = Rounds.of(len(trials), devices.mesh_for(len(trials)))
        start = devices.over_runs(rounds.mesh, initial_state, self.shape)
        states = [start(part, None) for part in rounds.spread(devices.stack_trials(trials))]
        arrays = rounds.gather([_as_dict(state) for state in states])
        description = {"epoch": 0, "chunk": 0, "blocks": self.stream.shape[1]}
        losses = np.zeros((len(trials), self.pairs.epochs, 2))
        return Checkpoint(description, arrays | {"losses": losses})

    def _train_from(self, trials: list[Trial], saved: Checkpoint, save: Save) -> dict[str, Any]:
        """Trains to the end. The saved epoch and chunk number determine all data and keys."""
        epochs, rounds = self.pairs.epochs, Rounds.of(len(trials), devices.mesh_for(len(trials)))
        epoch, done = saved.description["epoch"], saved.description["chunk"]
        blocks = blocks_in_step(saved.description, self.stream.expected_tokens)
        stream = replace(self.stream, blocks=blocks)
        mesh, losses = rounds.mesh, np.array(saved.arrays.pop("losses"))
        fixed = vars(self)["fixed"] = devices.replicate(self.fixed, mesh)  # frees the first copy
        states = _onto_devices(trials, saved.arrays, rounds)
        light = not self.pairs.per_document.any()
        train = devices.over_runs(mesh, train_chunk, self.program, donate=True, light=light)
        release_freed_memory()
        arrays: dict[str, Any] = {}

        def add_losses(results: list[tuple[int, list[jax.Array]]]) -> None:
            numbers, on_devices = zip(*results, strict=True)
            summed = devices.unshard_each(on_devices, len(trials))
            for number, loss in zip(numbers, summed, strict=True):
                losses[:, number] += loss

        def save_progress() -> None:
            nonlocal arrays
            backlog.settle()
            arrays = {}  # makes room for the next copy
            _release_memory_if_large(states[0].tables.words)
            arrays = rounds.to_save([_as_dict(state) for state in states])
            position = saved.description | {"epoch": epoch, "chunk": done}
            save(Checkpoint(position, arrays | {"losses": losses.copy()}))

        backlog, per_epoch = Backlog(add_losses), math.ceil(stream.expected_chunks)
        # A save takes longer than a small corpus's epoch.
        most_between = _CHUNKS_BETWEEN_SAVES // max(per_epoch * rounds.turns, 1)
        between_saves = max(min(epochs // _LEAST_SAVES, most_between), 1)
        with (
            progress_bar(self.title, epochs * per_epoch, "chunk") as bar,
            saving_on_signal(save_progress, backlog.stretch) as stop_if_signalled,
        ):
            while epoch < epochs:
                chunks = epoch_chunks(stream, self.pairs, epoch, self.order_seed)
                for chunk in itertools.islice(chunks, done, None):
                    stop_if_signalled()
                    shared = fixed, devices.replicate(chunk, mesh)
                    states, loss = zip(*(train(state, shared) for state in states), strict=True)
                    backlog.add((epoch, loss))
                    done += 1
                    bar.update(epoch * per_epoch + min(done, per_epoch) - bar.n)
                epoch, done = epoch + 1, 0
                if epoch % between_saves == 0 or epoch == epochs:
                    save_progress()
        return rounds.on_host(arrays) | {"losses": losses}


def _start_and_train(program: Program, shape: Any, trial: Trial, *shared: Any) -> Any:
    return train_chunk(program, initial_state(shape, trial, None), shared)


def _onto_devices(trials: list[Trial], arrays: dict[str, Any], rounds: Rounds) -> Sequence[State]:
    """Moves the tables to the devices, popping each from `arrays` so that its copy is freed."""

    def place(table: np.ndarray | None) -> list[Any]:
        if table is not None:
            _release_memory_if_large(table)
            table = np.pad(table, ((0, 0), (0, 0), (0, -table.shape[2] % _FLOATS_IN_CACHE_LINE)))
        return rounds.spread(table)

    tables = map(CBOWTables, *(place(arrays["tables"].pop(name)) for name in CBOWTables._fields))
    visits = rounds.spread(arrays.pop("visits"))
    return list(map(State, rounds.spread(devices.stack_trials(trials)), tables, visits))


def _as_dict(state: State) -> dict[str, Any]:
    return {"tables": state.tables._asdict(), "visits": state.visits}


def _release_memory_if_large(table: np.ndarray | jax.Array) -> None:
    """Shrinks the heap, since a large table seldom fits the gaps that earlier copies left."""
    if table.nbytes > _LARGE_TABLE:
        release_freed_memory()


def _embedding(run: dict[str, Any], resumed_from: int) -> Embedding | None:
    if not all(np.isfinite(array).all() for array in jax.tree.leaves(run)):
        return None
    losses = (run["losses"][:, 0] / np.maximum(run["losses"][:, 1], 1)).tolist()
    return Embedding(
        **run["tables"], visits=run["visits"], losses=losses, resumed_from=resumed_from
    )


def epoch_chunks(stream: TokenStream, pairs: SocialPairs, epoch: int, seed: int) -> Iterator[Chunk]:
    """Yields an epoch's shuffled text, with its walks or pairs spread evenly over the steps."""
    rng = np.random.default_rng([seed, epoch])
    order = rng.permutation(len(stream.documents))
    schedule, steps = pairs.schedule(order), stream.shape[0]
    expected_steps = max(stream.expected_chunks * steps, 1)
    per_step = math.ceil(pairs.drawn * pairs.per_epoch / expected_steps)
    slots = np.arange(steps * per_step).reshape(steps, per_step)
    with_pairs = range(math.ceil(schedule.offsets[-1] / max(slots.size, 1)))
    authors = np.append(pairs.authors, np.int32(-1))
    token_chunks = itertools.zip_longest(stream.chunks(order, rng), with_pairs)
    for number, (tokens, _) in enumerate(token_chunks):
        words, documents = np.full((2, *stream.shape), -1, np.int32) if tokens is None else tokens
        done = epoch + np.minimum((number * steps + np.arange(steps)) / expected_steps, 1)
        left = np.maximum(1 - done / pairs.epochs, _MIN_RATE_FACTOR)
        yield Chunk(
            epoch=np.int32(epoch),
            number=np.int32(number),
            rates=(pairs.config.cbow_learning_rate * left).astype(np.float32),
            blocks=Blocks(words, documents, authors[documents]),
            pairs=schedule.take(number * slots.size + slots) if per_step else None,
        )
