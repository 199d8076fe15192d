"""The rungs: stacked models of the text, then also of the author, then also of the network."""

from collections.abc import Mapping
from dataclasses import replace

from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.stacker import Stack, fit_stacker
from jaxsocial.estimators.estimator import Fit
from jaxsocial.estimators.table import RUNGS, TEXT

# The models that each rung adds, by rung and then by name.
Members = dict[str, dict[str, Fit]]


def fit_rungs(members: Mapping[str, Mapping[str, Fit]], split: FoldedSplit) -> dict[str, Stack]:
    """Stacks each rung's members on the rung below, and returns the rungs from the lowest up.

    Members with predictions for the most posts join first. The others, which may have them for
    the validation posts alone, then correct that stack.
    """
    rungs: dict[str, Stack] = {}
    stack = None
    for rung in filter(members.__contains__, RUNGS):
        sizes = {name: len(fit.held_out.covered) for name, fit in members[rung].items()}
        for size in sorted({*sizes.values()}, reverse=True):
            added = {name: fit for name, fit in members[rung].items() if sizes[name] == size}
            stack = fit_stacker(stack, added, split, is_social=rung != TEXT)
        assert stack
        stack = stack._replace(model=replace(stack.model, rungs=[*stack.model.rungs, rung]))
        rungs[rung] = stack
    return rungs
