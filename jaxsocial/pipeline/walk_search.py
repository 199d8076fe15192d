"""Paper B's search (§4.2), one walk method after another. Its three grids are Figure 1."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxsocial.config import SocializedConfig, WalkGridConfig
from jaxsocial.embeddings.socialized_step import Trial
from jaxsocial.pipeline.embedder import Embedder, trial_of
from jaxsocial.runtime.progress import log

_STAGES = {"frw": ("walks", "walk_length"), "srw": ("p", "q"), "brw": ("alpha", "beta")}
_MOST_RUNS_AT_ONCE = 8


def search_walks(
    embedder: Embedder, grids: WalkGridConfig, methods: Sequence[str]
) -> tuple[SocializedConfig, list[dict[str, Any]]]:
    """The best settings on validation, and each grid's scores. A stage keeps earlier winners."""
    config, records = embedder.config, []
    last = max((stage for stage, method in enumerate(_STAGES) if method in methods), default=-1)
    for method, names in list(_STAGES.items())[: last + 1]:
        axes = [list(getattr(grids, f"grid_{name}")) for name in names]
        cells = [dict(zip(names, cell, strict=True)) for cell in itertools.product(*axes)]
        log.info("Searching %s over %s: %d runs", method, " and ".join(names), len(cells))
        lambda_ = embedder.choose_lambda(method, config).lambda_
        scores = _scores(embedder, method, config, cells, lambda_)
        best = cells[int(np.argmax(scores))]
        config = dataclasses.replace(config, **best)
        records.append(
            {
                "method": method,
                "lambda": lambda_,
                "axes": dict(zip(names, axes, strict=True)),
                "validation": scores.reshape(len(axes[0]), -1).tolist(),
                "best": best,
            }
        )
    return config, records


def _scores(
    embedder: Embedder,
    method: str,
    config: SocializedConfig,
    cells: Sequence[dict[str, Any]],
    lambda_: float,
) -> np.ndarray:
    """Cells that differ only in a Trial's settings train together, under one vmap."""
    groups: dict[SocializedConfig, list[tuple[int, Trial]]] = {}
    for number, cell in enumerate(cells):
        shaping = {name: value for name, value in cell.items() if name not in Trial._fields}
        whole = dataclasses.replace(config, **cell)
        trial = trial_of(whole, embedder.inputs.config.data_seed, lambda_)
        groups.setdefault(dataclasses.replace(config, **shaping), []).append((number, trial))
    scores = np.zeros(len(cells))
    for shaped, members in groups.items():
        for start in range(0, len(members), _MOST_RUNS_AT_ONCE):
            numbers, trials = zip(*members[start : start + _MOST_RUNS_AT_ONCE], strict=True)
            embeddings = embedder.train(method, shaped, trials)
            scores[list(numbers)] = [embedder.probing.fit(one).validation for one in embeddings]
    return scores
