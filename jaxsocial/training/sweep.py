"""Trains many runs of one model at once. The host hands out chunks, reads validation and saves."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
import optax

from jaxsocial.runtime import devices
from jaxsocial.runtime.allocator import release_freed_memory
from jaxsocial.runtime.interrupts import saving_on_signal
from jaxsocial.runtime.progress import log, progress_bar
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.config import TrainingConfig
from jaxsocial.training.groups import Runner, Save
from jaxsocial.training.optimiser import Params
from jaxsocial.training.problem import Problem, ProblemOnDevices, take_runs
from jaxsocial.training.step import TrainState, Trial
from jaxsocial.training.stopping import History, patience_in_epochs

# Dropping stopped runs means compiling again, which about this many tokens pay for.
_TOKENS_WORTH_A_COMPILATION = 2_400_000


class Run(NamedTuple):
    history: History
    params: Params  # of its best epoch; empty if they were not asked for
    resumed_from: int | None  # None if it had ended before this call


def train_sweep(
    problem: Problem,
    trials: Sequence[Trial],
    config: TrainingConfig,
    title: str,
    runner: Runner,
    keep_params: bool = True,
) -> list[Run]:
    """All runs see the same batches in the same order, so none depends on the others."""

    def train(group: list[Trial], saved: Checkpoint | None, save: Save) -> list[Run]:
        sweep = _Sweep(problem, config, saved or _first_checkpoint(problem, group, keep_params))
        resumed_from = sweep.epoch if sweep.running.any() else None
        if resumed_from is not None:
            if saved:
                log.info("%s resumes in epoch %d.", title, sweep.epoch + 1)
            sweep.train(title, save)
        return [
            Run(history, take_runs(sweep.best, run), resumed_from)
            for run, history in enumerate(sweep.histories)
        ]

    return runner.in_groups(trials, problem.bytes_per_run, train)


def _first_checkpoint(problem: Problem, trials: Sequence[Trial], keep_params: bool) -> Checkpoint:
    runs = np.arange(len(trials))
    state = devices.unshard(ProblemOnDevices(problem, len(trials)).start(trials), runs)
    arrays = {"state": _as_dicts(state)}
    if keep_params:
        arrays["best"] = jax.tree.map(np.copy, state.params)
    description = {"epoch": 0, "chunk": 0, "held": runs.tolist(), "histories": [{}] * len(trials)}
    return Checkpoint(description, arrays)


class _Sweep:
    """A group of runs in training. Every start is from a checkpoint, so resuming is no other path.

    A step's key follows from its seed and Adam's count, and the order of chunks from the epoch.
    """

    state: TrainState

    def __init__(self, problem: Problem, config: TrainingConfig, saved: Checkpoint) -> None:
        self.problem, self.config = problem, config
        self.epoch, self.chunk = saved.description["epoch"], saved.description["chunk"]
        self.histories = [History(**fields) for fields in saved.description["histories"]]
        self.pending: list[jax.Array] = []  # losses that are still on the devices
        self.summed = np.array(saved.description.get("summed_losses", [0.0] * len(self.histories)))
        self.best = jax.tree.map(np.array, saved.arrays.get("best", {}))
        if self.running.any():
            release_freed_memory()
            self._hold(np.array(saved.description["held"]), _from_dicts(saved.arrays.pop("state")))
            release_freed_memory()

    @property
    def epochs_left(self) -> np.ndarray:
        patience = patience_in_epochs(self.config.patience, self.problem.steps_per_epoch)
        return np.array([h.epochs_left(patience, self.config.max_epochs) for h in self.histories])

    @property
    def running(self) -> np.ndarray:
        return self.epochs_left > 0

    def train(self, title: str, save: Save) -> None:
        chunks = self.problem.train.chunks
        with (
            progress_bar(title, len(chunks), "chunk") as bar,
            saving_on_signal(lambda: save(self._checkpoint())) as stop_if_signalled,
        ):
            while running := self.running.sum():
                epoch = self.epoch + 1
                bar.set_description(f"{title}, epoch {epoch}, {running} running", refresh=False)
                bar.update(self.chunk - bar.n)
                rng = np.random.default_rng([self.problem.order_seed, epoch])
                for chunk in rng.permutation(len(chunks))[self.chunk :]:
                    stop_if_signalled()
                    self.state, loss = self.on_devices.train(self.state, chunks[chunk])
                    self.pending.append(loss)
                    self.chunk += 1
                    bar.update()
                self.epoch, self.chunk = epoch, 0
                self._validate()
                self._drop_stopped()
                save(self._checkpoint())

    def _hold(self, runs: np.ndarray, state: TrainState) -> None:
        self.held, self.on_devices = runs, ProblemOnDevices(self.problem, len(runs))
        self.state = devices.shard(state, self.on_devices.mesh)

    def _validate(self) -> None:
        results = self.on_devices.validate(self.state.params)
        lanes = np.flatnonzero(self.running[self.held])
        training = self._summed_losses() / len(self.problem.train.labels)
        self.summed[:] = 0
        for lane in lanes:
            self.histories[self.held[lane]].add(*results[lane], training[self.held[lane]])
        improved = lanes[[self.histories[run].best_epoch == self.epoch for run in self.held[lanes]]]
        if self.best and len(improved):
            latest = devices.unshard(self.state.params, improved)
            for kept, new in zip(*map(jax.tree.leaves, (self.best, latest)), strict=True):
                kept[self.held[improved]] = new

    def _summed_losses(self) -> np.ndarray:
        """Of this epoch so far. A run that has diverged counts 0, as JSON has no NaN."""
        while self.pending:
            losses = devices.unshard(self.pending.pop(0), np.arange(len(self.held)))
            self.summed[self.held] += np.nan_to_num(losses, posinf=0)
        return self.summed

    def _drop_stopped(self) -> None:
        """Decided by counts and never by a clock, so that a command repeats exactly."""
        lanes = np.flatnonzero(self.running[self.held])
        saved = devices.runs_per_device(len(self.held)) - devices.runs_per_device(len(lanes))
        tokens = saved * self.problem.tokens_per_epoch * self.epochs_left.max()
        if tokens >= _TOKENS_WORTH_A_COMPILATION:
            self._hold(self.held[lanes], devices.unshard(self.state, lanes))

    def _checkpoint(self) -> Checkpoint:
        description = {
            "epoch": self.epoch,
            "chunk": self.chunk,
            "held": self.held.tolist(),
            "summed_losses": self._summed_losses().tolist(),
            "histories": [dataclasses.asdict(history) for history in self.histories],
        }
        arrays = {"best": self.best} if self.best else {}
        if self.running.any():
            arrays["state"] = _as_dicts(devices.unshard(self.state, np.arange(len(self.held))))
        return Checkpoint(description, arrays)


def _as_dicts(state: TrainState) -> dict[str, Any]:
    return {"trial": state.trial._asdict(), "params": state.params, "adam": state.adam._asdict()}


def _from_dicts(state: dict[str, Any]) -> TrainState:
    adam = optax.ScaleByAdamState(**state["adam"])
    return TrainState(Trial(**state["trial"]), state["params"], adam)
