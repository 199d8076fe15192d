"""Paper B's search (§4.2), one walk method after another. Its three grids are Figure 1."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxsocial.embeddings.config import SocializedConfig, WalkGridConfig
from jaxsocial.embeddings.embedder import Embedder, Tried, best_of, trial_of
from jaxsocial.embeddings.socialized_step import Trial
from jaxsocial.runtime.progress import log

_STAGES = {"frw": ("walks", "walk_length"), "srw": ("p", "q"), "brw": ("alpha", "beta")}
_MOST_VECTORS_HELD = 16


def search_walks(
    embedder: Embedder, grids: WalkGridConfig, methods: Sequence[str]
) -> tuple[SocializedConfig, list[dict[str, Any]]]:
    """Returns the best settings on validation and each grid's scores. Earlier winners stay."""
    config, records = embedder.config, []
    last = max((stage for stage, method in enumerate(_STAGES) if method in methods), default=-1)
    for method, names in list(_STAGES.items())[: last + 1]:
        axes = [list(getattr(grids, f"grid_{name}")) for name in names]
        cells = [dict(zip(names, cell, strict=True)) for cell in itertools.product(*axes)]
        log.info("Searching %s over %s: %d runs", method, " and ".join(names), len(cells))
        lambda_ = embedder.choose_lambda(method, config)["lambda"]
        tried = _try_cells(embedder, method, config, cells, lambda_)
        best, scores = cells[best_of(tried, method)], [trial.validation for trial in tried]
        config = dataclasses.replace(config, **best)
        records.append(
            {
                "method": method,
                "lambda": lambda_,
                "axes": dict(zip(names, axes, strict=True)),
                "validation": np.array(scores).reshape(len(axes[0]), -1).tolist(),
                "best": best,
            }
        )
    return config, records


def _try_cells(
    embedder: Embedder,
    method: str,
    config: SocializedConfig,
    cells: Sequence[dict[str, Any]],
    lambda_: float,
) -> list[Tried]:
    """Scores grid cells. Those that differ only in a Trial's fields train under one vmap."""
    groups: dict[SocializedConfig, list[tuple[int, Trial]]] = {}
    for number, cell in enumerate(cells):
        static = {name: value for name, value in cell.items() if name not in Trial._fields}
        trial = trial_of(config.replacing(cell), embedder.context.data_seed, lambda_)
        groups.setdefault(config.replacing(static), []).append((number, trial))
    scores: dict[int, Tried] = {}
    for group_config, members in groups.items():
        for start in range(0, len(members), _MOST_VECTORS_HELD):
            numbers, trials = zip(*members[start : start + _MOST_VECTORS_HELD], strict=True)
            scored = embedder.try_out(method, group_config, trials, keep_vectors=False)
            scores |= zip(numbers, scored, strict=True)
    return [scores[number] for number in range(len(cells))]
