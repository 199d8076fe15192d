"""Joins a pile with its filled sheets, and works out each labelled post's chance of being drawn."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.data.dataset import AT_RANDOM, BY_UNCERTAINTY
from jaxsocial.data.pile import Pile
from jaxsocial.data.sheets import GARBLED, Draw, Sheets
from jaxsocial.data.votes import Votes
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

MOST_CLASSES = 50
_STANDARD_ERRORS = 4  # by which the chances on a sheet made by hand may miss the pile's size


class Labelled(NamedTuple):
    labels: np.ndarray  # [posts, classes]. A tie is split, and a post with no label has zeros
    chances: np.ndarray  # 0 for a post that was not drawn, and 1 for one that was known before
    drawn: np.ndarray  # the posts that stand for others. Without any, there is no sample
    guesses: np.ndarray | None = None  # the pile's own labels, if the sheets are to check them


def labelled_posts(
    pile: Pile, sheets: Sheets, classes: Sequence[str], assumes_random: bool, notes: Notes
) -> Labelled:
    """Labels that have no known chance count for their own posts, unless `assumes_random`."""
    if len(classes) > MOST_CLASSES:
        raise InputError(f"shares take {MOST_CLASSES} classes, and not {len(classes):,}.")
    own, coded = (_one_hot(votes, pile, classes) for votes in (pile.votes, sheets.votes))
    positions = dict(zip(sheets.entries, pile.positions([*sheets.entries]).tolist(), strict=True))
    is_listed = np.isin(np.arange(len(pile)), [*positions.values()])
    is_known = own.any(axis=1) & ~is_listed
    guesses = None
    among = max((draw.among for draw in _draws_named(sheets)), default=0)
    if among >= len(pile) and is_known.any() and np.all(is_known | is_listed):
        notes.add("Every post has a label, so those are taken for a model's, and are checked.")
        guesses, own, is_known = own, 0 * own, np.zeros(len(pile), bool)
    labels = np.where(coded.any(axis=1, keepdims=True), coded, own)
    if is_known.any() and not assumes_random:
        notes.add(
            f"{is_known.sum():,} posts have a label that no sheet drew. Each counts for its own "
            "post alone. If they are a model's labels, rename the column, and give --baseline."
        )
    draws: dict[Draw | None, dict[int, float | None]] = {}
    for key, entry in sheets.entries.items():
        for draw, chance in entry.chances.items():
            if chance or entry.chosen_by == AT_RANDOM:
                draws.setdefault(draw, {})[positions[key]] = chance
            elif positions[key] >= 0 and coded[positions[key]].any():
                # Release 0.3.0 chose these among what its random rows left, with no chance.
                is_known[positions[key]] = entry.chosen_by != BY_UNCERTAINTY
    _check_rows(pile, sheets, positions, assumes_random, notes)
    rounds = _rounds(draws, len(pile), int(is_known.sum()))
    if assumes_random and is_known.any():
        chance, posts = is_known.mean(), np.flatnonzero(is_known).tolist()
        rounds[Draw(len(posts), len(pile) + 1, "assumed")] = dict.fromkeys(posts, float(chance))
    chances, drawn = _joint_chances(rounds, len(pile))
    chances[is_known & (chances == 0)] = 1
    labels[chances == 0] = 0
    if assumes_random:
        chances[~labels.any(axis=1)] = 0
    return Labelled(labels, chances, drawn[chances[drawn] > 0], guesses)


def _one_hot(votes: Votes, pile: Pile, classes: Sequence[str]) -> np.ndarray:
    labels, keys = np.zeros((len(pile) + 1, len(classes))), votes.posts
    for key, post in zip(keys, pile.positions(keys).tolist(), strict=True):
        leaders = votes.leaders(key)
        labels[post, [*map(classes.index, leaders)]] = 1 / len(leaders)
    return labels[:-1]  # the last row took the posts that are not in the pile


def _draws_named(sheets: Sheets) -> list[Draw]:
    """Lists each row's draw. One that names none is taken to be from any pile."""
    unnamed = Draw(0, np.iinfo(int).max, "")
    return [draw or unnamed for entry in sheets.entries.values() for draw in entry.chances]


def _check_rows(
    pile: Pile, sheets: Sheets, positions: Mapping[int, int], assumes_random: bool, notes: Notes
) -> None:
    """Refuses sheets that have lost rows, or whose rows the pile should have and lacks."""
    rows = Counter(_draws_named(sheets))
    for draw, count in rows.items():
        if count < draw.size and not assumes_random:
            raise InputError(
                f"--labelled has {count:,} of the {draw.size:,} rows that were drawn together. The "
                "others may differ, so keep them, blank if need be: the same `sample` command "
                "writes them again. If they were left out by chance, give --assume=random_sample."
            )
    if not (unmet := [sheets.entries[key] for key, post in positions.items() if post < 0]):
        return
    for entry in unmet:
        is_from_more = all(draw and draw.among > len(pile) for draw in entry.chances)
        if len(unmet) == len(positions) or not is_from_more:
            raise entry.record.error(
                f"no post has its id, author and text, nor those of {len(unmet) - 1:,} more rows. "
                "Give the posts that the sheet was drawn from, with the same flags."
                + f" {GARBLED}"
                * (None in entry.chances)
            )
    notes.add(f"{len(unmet):,} rows of --labelled are from a larger pile, and are not used.")


def _rounds(
    draws: Mapping[Draw | None, Mapping[int, float | None]], posts: int, known: int
) -> dict[Draw, dict[int, float]]:
    """Returns each draw's chances, and refuses a draw in which some posts had none."""
    rounds = {}
    for draw, chances in draws.items():
        equal = len(chances) / posts
        own = {post: chance or equal for post, chance in chances.items() if post >= 0}
        earlier = sum(other.size for other in draws if draw and other and other.among > draw.among)
        inverses = 1 / np.array([*own.values()])
        estimate = inverses.sum() + _STANDARD_ERRORS * inverses.std() * len(own) ** 0.5
        among = draw.among if draw else round(1.1 * estimate)
        if among + earlier + known < posts:
            raise InputError(
                f"--labelled was drawn from {draw.among if draw else round(inverses.sum()):,} "
                f"posts, and there are {posts - known:,} without a label. The others had no "
                "chance. Give all earlier sheets too, or the posts that it was drawn from."
            )
        rounds[draw or Draw(len(own), posts, "")] = own
    return rounds


def _joint_chances(
    rounds: Mapping[Draw, Mapping[int, float]], posts: int
) -> tuple[np.ndarray, np.ndarray]:
    """Merges the draws into one chance for each post, and also returns the posts drawn.

    Each draw gives an estimate, in which the posts of earlier draws count for themselves (Des Raj,
    1956). These are averaged by their sizes. A later draw is one from fewer posts.
    """
    inverses, total = np.zeros(posts), sum(draw.size for draw in rounds)
    first_among = np.zeros(posts, int)
    for draw in sorted(rounds, key=lambda draw: -draw.among):
        drawn, chances = np.array([*rounds[draw]], int), np.array([*rounds[draw].values()])
        is_earlier = first_among > draw.among
        is_earlier[drawn] = False
        inverses[is_earlier] += draw.size / total
        inverses[drawn] += draw.size / total / chances
        first_among[drawn] = np.maximum(first_among[drawn], draw.among)
    return (inverses > 0) / inverses.clip(min=1), np.flatnonzero(inverses)
