"""Summarises the runs of a sweep for results.json."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes
from jaxsocial.training.optimiser import Params
from jaxsocial.training.sweep import Run


def outcome_of(
    runs: Sequence[Run], seeds: Sequence[int], title: str, notes: Notes
) -> tuple[list[int], Params, dict[str, Any]]:
    """Returns the seeds that have a model, their stacked parameters, and a record of all seeds."""
    histories = [run.history for run in runs]
    usable = [seed for seed, history in zip(seeds, histories, strict=True) if history.epochs]
    diverged = [seed for seed, history in zip(seeds, histories, strict=True) if history.diverged]
    note_divergence(title, diverged, usable, "--learning_rate", notes)
    params = [run.params for run in runs if run.history.epochs]
    epochs = [history.epochs for history in histories]
    began = [run.resumed_from for run in runs if run.resumed_from is not None]
    record = {
        "validation": [history.best_score for history in histories],
        "epochs": epochs,
        "best_epoch": [history.best_epoch for history in histories],
        "validation_curves": [history.scores for history in histories],
        "validation_losses": [history.losses for history in histories],
        "training_losses": [history.training_losses for history in histories],
        "resumed_from": min(began, default=max(epochs)),
        "diverged_seeds": diverged,
    }
    if any(history.hidden_author_scores for history in histories):
        record["validation_with_authors_hidden"] = [
            one.best_hidden_author_score for one in histories
        ]
    return usable, jax.tree.map(lambda *arrays: np.stack(arrays), *params), record


def for_every_seed(values: Sequence[Any], usable: Sequence[int], seeds: Sequence[int]) -> list[Any]:
    """Aligns the `usable` seeds' values with `seeds`, with None for the others."""
    return list(map(dict(zip(usable, values, strict=True)).get, seeds))


def note_divergence(
    model: str, diverged: Sequence[int], usable: Sequence[int], flag: str, notes: Notes
) -> None:
    if not usable:
        raise InputError(f"{model} diverged with every seed. Lower {flag}.")
    for seed in diverged:
        fate = "keeps its best earlier epoch" if seed in usable else "has no score"
        notes.add(f"Warning: {model}'s seed {seed} diverged, and {fate}.")
