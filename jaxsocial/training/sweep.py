"""The host's loop that trains, validates and saves many runs of one model at once."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
import optax

from jaxsocial.runtime import devices
from jaxsocial.runtime.allocator import release_freed_memory
from jaxsocial.runtime.backlog import Backlog
from jaxsocial.runtime.devices import Rounds
from jaxsocial.runtime.interrupts import saving_on_signal
from jaxsocial.runtime.progress import log, progress_bar
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Save
from jaxsocial.training.config import TrainingConfig
from jaxsocial.training.groups import Runner
from jaxsocial.training.on_devices import ProblemOnDevices, compile_ahead, start_runs
from jaxsocial.training.optimiser import Params
from jaxsocial.training.problem import Problem, take_runs
from jaxsocial.training.step import TrainState, Trial, keep_better
from jaxsocial.training.stopping import History, patience_in_epochs

# Dropping stopped runs from a vmap means compiling again, which must save this many tokens.
_TOKENS_WORTH_A_COMPILATION = 2_400_000
_MOST_TOKENS_AHEAD = 4_000_000


class Run(NamedTuple):
    history: History
    params: Params  # from its best epoch; empty without `keep_params`
    resumed_from: int | None  # an epoch, or None if the run had ended before this call


def train_sweep(
    problem: Problem,
    trials: Sequence[Trial],
    config: TrainingConfig,
    title: str,
    runner: Runner,
    keep_params: bool = True,
) -> list[Run]:
    """Trains a run for each trial. All see the same batches, so none depends on the others."""

    def train(group: list[Trial], saved: Checkpoint | None, save: Save) -> list[Run]:
        sweep = _Sweep(problem, config, saved or _first_checkpoint(problem, group, keep_params))
        resumed_from = sweep.epoch if sweep.running.any() else None
        if resumed_from is not None:
            if saved:
                log.info("%s resumes in epoch %d.", title, sweep.epoch + 1)
            sweep.train(title, save)
        return [
            Run(history, sweep.dropped.get(str(run), {}), resumed_from)
            for run, history in enumerate(sweep.histories)
        ]

    return runner.in_groups(trials, problem.bytes_per_run, train)


def _first_checkpoint(problem: Problem, trials: Sequence[Trial], keep_params: bool) -> Checkpoint:
    runs, mesh = len(trials), devices.mesh_for(len(trials))
    compile_ahead(problem, runs)
    state = Rounds.of(runs, mesh).gather(start_runs(problem, trials, mesh))
    by_run = {"held": [*range(runs)], "summed_losses": [0.0] * runs, "histories": [{}] * runs}
    arrays = {"state": _as_dicts(state), "best": state.params if keep_params else {}}
    return Checkpoint({"epoch": 0, "chunk": 0} | by_run, arrays)


class _Sweep:
    """A group of runs in training. It always starts from a checkpoint, also when it is new.

    A step's key follows from its seed and Adam's count, and the order of chunks from the epoch.
    """

    # The `held` runs' states and best parameters on the devices, with an entry for each round.
    states: list[TrainState]
    best: list[Params]

    def __init__(self, problem: Problem, config: TrainingConfig, saved: Checkpoint) -> None:
        self.problem, self.config = problem, config
        self.epoch, chunks = saved.description["epoch"], len(problem.train.chunks)
        # Another kind of device cuts an epoch into another number of chunks.
        self.chunk = min(
            saved.description["chunk"] * chunks // saved.description.get("chunks", chunks), chunks
        )
        self.histories = [History(**fields) for fields in saved.description["histories"]]
        self.summed_losses = np.array(saved.description["summed_losses"])
        self.mesh = devices.mesh_for(len(self.histories))
        self.losses = Backlog(self._add_losses, self._chunks_ahead())
        self.held = np.array(saved.description["held"])  # the runs that are still on the devices
        self.dropped: dict[str, Params] = saved.arrays.get("dropped", {})  # the others' best params
        release_freed_memory()
        if self.running.any():
            self.on_devices = ProblemOnDevices(problem, self.mesh)
            self._hold(_from_dicts(saved.arrays.pop("state")), saved.arrays.pop("best", {}))
        else:
            self._drop(np.arange(len(self.held)), saved.arrays.pop("best", {}))
        release_freed_memory()

    @property
    def epochs_left(self) -> np.ndarray:
        patience = patience_in_epochs(self.config.patience, self.problem.steps_per_epoch)
        return np.array([h.epochs_left(patience, self.config.max_epochs) for h in self.histories])

    @property
    def running(self) -> np.ndarray:
        return self.epochs_left > 0

    @property
    def rounds(self) -> Rounds:
        return Rounds.of(len(self.held), self.mesh)

    def train(self, title: str, save: Save) -> None:
        chunks = len(self.problem.train.chunks)
        with (
            progress_bar(title, chunks, "chunk") as bar,
            saving_on_signal(
                lambda: save(self._checkpoint()), self.losses.stretch
            ) as stop_if_signalled,
        ):
            while running := self.running.sum():
                epoch = self.epoch + 1
                bar.set_description(f"{title}, epoch {epoch}, {running} running", refresh=False)
                bar.update(self.chunk - bar.n)
                rng = np.random.default_rng([self.problem.order_seed, epoch])
                for chunk in rng.permutation(chunks)[self.chunk :]:
                    stop_if_signalled()
                    self.states, losses = self.on_devices.train(self.states, chunk)
                    self.losses.add(losses)
                    self.chunk += 1
                    bar.update()
                self.epoch, self.chunk = epoch, 0
                self._validate()
                self._drop_stopped()
                save(self._checkpoint())
        self._drop(np.arange(len(self.held)), self.rounds.gather(self.best))

    def _chunks_ahead(self) -> int:
        """Returns how many chunks to queue: few if each is slow, as a signal waits for them."""
        chunks, on_each = self.problem.train.chunks, math.ceil(len(self.histories) / self.mesh.size)
        tokens = max(on_each * self.problem.tokens_per_epoch // len(chunks), 1)
        return 1 if self.problem.recipe.finetuning else max(_MOST_TOKENS_AHEAD // tokens, 1)

    def _hold(self, state: TrainState, best: Params) -> None:
        self.states, self.best = self.rounds.spread(state), self.rounds.spread(best)

    def _drop(self, slots: np.ndarray, best: Params) -> None:
        for slot in slots if best else ():
            self.dropped[str(self.held[slot])] = jax.tree.map(np.array, take_runs(best, slot))

    def _validate(self) -> None:
        latest = [state.params for state in self.states]
        results = self.on_devices.validate(latest, len(self.held))
        self.losses.settle()
        training = self.summed_losses / len(self.problem.train.labels)
        self.summed_losses[:] = 0
        for slot in np.flatnonzero(self.running[self.held]):
            self.histories[self.held[slot]].add(results[slot], training[self.held[slot]])
        improved = np.array([self.histories[run].best_epoch == self.epoch for run in self.held])
        if self.best[0] and improved.any():
            keep = devices.over_runs(self.mesh, keep_better, once=True)
            rounds = zip(self.rounds.spread(improved), latest, self.best, strict=True)
            self.best = [keep(part, None) for part in rounds]

    def _add_losses(self, results: list[list[jax.Array]]) -> None:
        """Sums the chunks' losses. A run that has diverged adds 0, as JSON has no NaN."""
        for losses in devices.unshard_each(results, len(self.held)):
            self.summed_losses[self.held] += np.nan_to_num(losses, posinf=0)

    def _drop_stopped(self) -> None:
        """Removes stopped runs if that saves work. It reads no clock, so results repeat."""
        is_running, now = self.running[self.held], self.rounds
        if not is_running.any():
            return
        then = Rounds.of(is_running.sum(), self.mesh)
        narrower = (now.width - then.width) // self.mesh.size
        tokens = narrower * self.problem.tokens_per_epoch * self.epochs_left.max()
        if then.turns < now.turns or tokens >= _TOKENS_WORTH_A_COMPILATION:
            state, best = now.gather(self.states), now.gather(self.best)
            self.states, self.best = [], []
            self._drop(np.flatnonzero(~is_running), best)
            self.held = self.held[is_running]
            self._hold(*take_runs((state, best), is_running))

    def _checkpoint(self) -> Checkpoint:
        self.losses.settle()
        description = {
            "epoch": self.epoch,
            "chunk": self.chunk,
            "chunks": len(self.problem.train.chunks),
            "held": self.held.tolist(),
            "summed_losses": self.summed_losses.tolist(),
            "histories": [dataclasses.asdict(history) for history in self.histories],
        }
        on_devices = [{"best": best} if best else {} for best in self.best]
        if self.running.any():
            for arrays, state in zip(on_devices, self.states, strict=True):
                arrays["state"] = _as_dicts(state)
        dropped = {"dropped": dict(self.dropped)} if self.dropped else {}
        return Checkpoint(description, self.rounds.to_save(on_devices) | dropped)


def _as_dicts(state: TrainState) -> dict[str, Any]:
    return {"trial": state.trial._asdict(), "params": state.params, "adam": state.adam._asdict()}


def _from_dicts(state: dict[str, Any]) -> TrainState:
    adam = optax.ScaleByAdamState(**state["adam"])
    return TrainState(Trial(**state["trial"]), state["params"], adam)
