"""The rungs: stacked models of the text, then also of the author, then also of the network."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.estimators.beliefs import Beliefs
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.reach import Reach
from jaxsocial.estimators.ensemble.stacker import Stack, fit_stacker
from jaxsocial.estimators.ensemble.text_answers import TextAnswers
from jaxsocial.estimators.ensemble.weights import Weights
from jaxsocial.estimators.estimator import Fit
from jaxsocial.estimators.network.collective import fit_collective
from jaxsocial.estimators.network.other_posts import fit_other_posts, is_unweighable
from jaxsocial.estimators.table import AUTHOR, COLLECTIVE, NETWORK, OTHER_POSTS, RUNGS, TEXT
from jaxsocial.evaluation.pooling import Pool
from jaxsocial.graph.user_graph import UNKNOWN_USER

# This counts a few other posts about as independent evidence, and many of them for less.
_DEFAULT_WEIGHT_OF_OTHER_POSTS = 3.0

# The models that each rung adds, by rung and then by name.
Members = dict[str, dict[str, Fit]]


def with_pooling_members(
    members: Members, corpus: Corpus, split: FoldedSplit, timelines: Sequence[Beliefs]
) -> tuple[Members, TextAnswers]:
    """Adds the members that pool the text rung's answers over an author, and over their neighbours.

    The second joins only if `members` has a network rung, which may be empty.
    """
    members = {rung: dict(added) for rung, added in members.items()}
    text = fit_rungs({TEXT: members[TEXT]}, corpus, split)[TEXT]
    answers = TextAnswers.of(corpus, split, text.logs, timelines)
    signed = corpus.authors[corpus.authors != UNKNOWN_USER]
    if len(np.unique(signed)) < len(signed):
        members.setdefault(AUTHOR, {})[OTHER_POSTS] = fit_other_posts(corpus, split, answers)
    if NETWORK in members:
        members[NETWORK] |= collective_member(corpus, split, answers)
    return members, answers


def collective_member(corpus: Corpus, split: FoldedSplit, answers: TextAnswers) -> dict[str, Fit]:
    fit = fit_collective(corpus, split, answers)
    return {COLLECTIVE: fit} if fit else {}


def fit_rungs(
    members: Mapping[str, Mapping[str, Fit]], corpus: Corpus, split: FoldedSplit
) -> dict[str, Stack]:
    """Stacks each rung's members on the rung below, and returns the rungs from the lowest up.

    Members with predictions for the most posts join first. The others, which may have them for
    the validation posts alone, then correct that stack.
    """
    rungs: dict[str, Stack] = {}
    stack = None
    for rung in filter(members.__contains__, RUNGS):
        sizes = {name: len(fit.held_out.covered) for name, fit in members[rung].items()}
        has_reach = rung == NETWORK and corpus.graph.edge_count
        reach = Reach.fit(corpus, split) if has_reach else None
        for size in sorted({*sizes.values()}, reverse=True):
            added = {name: fit for name, fit in members[rung].items() if sizes[name] == size}
            fixed = _fixed_weights(added, corpus, split)
            below, stack = stack, fit_stacker(stack, added, split, rung != TEXT, fixed)
            if stack is not below:
                stack = stack._replace(model=replace(stack.model, reach=reach))
        assert stack
        stack = stack._replace(model=replace(stack.model, rungs=[*stack.model.rungs, rung]))
        rungs[rung] = stack
    return rungs


def _fixed_weights(added: Mapping[str, Fit], corpus: Corpus, split: FoldedSplit) -> Weights | None:
    """Pools an author's posts where no fold can weigh that, or the graph would get the credit."""
    if OTHER_POSTS in added and is_unweighable(corpus, split, added[OTHER_POSTS].held_out.covered):
        pool = Pool.plain(len(split.classes), (1, _DEFAULT_WEIGHT_OF_OTHER_POSTS))
        shares = [0.5, *(0.5 * (name == OTHER_POSTS) for name in added)]
        return Weights(pool, None, shares)
    return None
