"""Chooses among a job's models by their validation scores."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from jaxsocial.evaluation.significance import present


def best_on_validation(models: Mapping[str, Any], among: Sequence[str]) -> str | None:
    """By their records in results.json. In a tie, the later one."""
    names = [name for name in reversed(among) if name in models]
    return max(names, key=lambda n: fmean(present(models[n]["validation"])), default=None)
