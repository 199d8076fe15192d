"""A trained model in the form in which it is stored, and its training record."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.step import Params
from jaxsocial.training.sweep import Run

# All seeds of one model, with everything that applying them takes.
TrainedModel = Checkpoint


class Fit(NamedTuple):
    model: TrainedModel
    record: dict[str, Any]  # for results.json; has `validation` and `epochs` of each seed


def outcome_of(
    runs: Sequence[Run], seeds: Sequence[int], title: str, inputs: Inputs
) -> tuple[list[int], Params, dict[str, Any]]:
    """The seeds that have a model, their stacked parameters, and the record of all seeds."""
    histories = [run.history for run in runs]
    usable = [seed for seed, history in zip(seeds, histories, strict=True) if history.epochs]
    diverged = [seed for seed, history in zip(seeds, histories, strict=True) if history.diverged]
    inputs.note_divergence(title, diverged, usable, "--learning_rate")
    params = [run.params for run in runs if run.history.epochs]
    epochs = [history.epochs for history in histories]
    began = [run.resumed_from for run in runs if run.resumed_from is not None]
    record = {
        "validation": [history.best_score for history in histories],
        "epochs": epochs,
        "best_epoch": [history.best_epoch for history in histories],
        "validation_curves": [history.scores for history in histories],
        "resumed_from": min(began, default=max(epochs)),
        "diverged_seeds": diverged,
    }
    return usable, jax.tree.map(lambda *arrays: np.stack(arrays), *params), record


def for_every_seed(values: Sequence[Any], usable: Sequence[int], seeds: Sequence[int]) -> list[Any]:
    """The `usable` seeds' values, with None for each of the others."""
    return list(map(dict(zip(usable, values, strict=True)).get, seeds))
