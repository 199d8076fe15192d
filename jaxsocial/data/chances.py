"""Joins a pile with its filled sheets, and works out each labelled post's chance of being drawn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.data.dataset import BY_UNCERTAINTY
from jaxsocial.data.pile import Pile
from jaxsocial.data.rounds import Round, complete_rounds, joint_chances, rounds_of
from jaxsocial.data.sheets import Sheets
from jaxsocial.data.votes import Votes
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

MOST_CLASSES = 50
_AS_BASELINE = "A model's labels belong in --baseline, and not in the posts' label column."


class Labelled(NamedTuple):
    labels: np.ndarray  # [posts, classes]. A tie is split, and a post with no label has zeros
    chances: np.ndarray  # 0 for a post that was not drawn, and 1 for one that was known before
    drawn: np.ndarray  # the posts that stand for others. Without any, there is no sample
    is_by_author: bool  # a draw spread its posts over the authors


def labelled_posts(
    pile: Pile, sheets: Sheets, classes: Sequence[str], assumes_random: bool, notes: Notes
) -> Labelled:
    """Labels of no known chance count for their own posts alone.

    `assumes_random` says that a sheet's blanks fell by chance or, with no sheet, that all did.
    """
    if len(classes) > MOST_CLASSES:
        raise InputError(f"shares take {MOST_CLASSES} classes, and not {len(classes):,}.")
    own, coded = (_one_hot(votes, pile, classes) for votes in (pile.votes, sheets.votes))
    labels = np.where(coded.any(axis=1, keepdims=True), coded, own)
    is_known = np.count_nonzero(labels, axis=1) > 0
    rounds = rounds_of(pile, sheets, assumes_random)
    if rounds:
        is_known = _known_beside(rounds, is_known, own, coded, notes)
        chances = joint_chances(complete_rounds(rounds, is_known, notes), rounds, len(pile))
        chances[is_known] = 0
        drawn = np.flatnonzero(chances)
        if assumes_random and len(drawn):
            is_filled = np.count_nonzero(labels, axis=1) > 0
            chances *= is_filled * is_filled[drawn].mean()
        chances[is_known] = 1
    elif assumes_random:
        hard = [key for key, entry in sheets.entries.items() if entry.chosen_by == BY_UNCERTAINTY]
        is_known &= ~np.isin(np.arange(len(pile)), pile.positions(hard))
        chances, drawn = is_known * is_known.mean(), np.flatnonzero(is_known)
    else:
        chances, drawn = 1.0 * is_known, np.zeros(0, int)
    labels[chances == 0] = 0
    draws = (draw for entry in sheets.entries.values() for draw in entry.chances if draw)
    is_by_author = any(draw.name.startswith("author") for draw in draws)
    return Labelled(labels, chances, drawn[chances[drawn] > 0], is_by_author)


def _one_hot(votes: Votes, pile: Pile, classes: Sequence[str]) -> np.ndarray:
    labels, keys = np.zeros((len(pile) + 1, len(classes))), votes.posts
    for key, post in zip(keys, pile.positions(keys).tolist(), strict=True):
        leaders = votes.leaders(key)
        labels[post, [*map(classes.index, leaders)]] = 1 / len(leaders)
    return labels[:-1]  # the last row took the posts that are not in the pile


def _known_beside(
    rounds: Sequence[Round], has_label: np.ndarray, own: np.ndarray, coded: np.ndarray, notes: Notes
) -> np.ndarray:
    """Marks the posts that count by a label which no draw gave them."""
    is_drawn = np.isin(np.arange(len(own)), np.concatenate([one.posts for one in rounds]))
    if not (is_known := has_label & ~is_drawn).any():
        return is_known
    first = max(rounds, key=lambda one: one.among + one.after)
    left_out = len(own) - first.among - first.after
    if left_out <= 0 and not first.unmet:
        notes.add(
            f"{is_known.sum():,} labels beside the sheets are not used, since every post could be "
            f"drawn. {_AS_BASELINE}"
        )
        return np.zeros(len(own), bool)
    if left_out < is_known.sum():  # labels came since, and the sample must not stand for their kind
        is_known |= own.any(axis=1)
        if np.any(own.any(axis=1) & coded.any(axis=1) & ~(own * coded).any(axis=1)):
            raise InputError(f"some posts have another label than their sheet's. {_AS_BASELINE}")
    notes.add(
        "Warning: "
        * bool(is_known.sum() > is_drawn.sum())
        + f"{is_known.sum():,} posts have a label that no sheet drew. Each is taken for the truth "
        f"about its own post. {_AS_BASELINE}"
    )
    return is_known
