"""The draws that some sheets hold: whether each fits the pile, and the chances that they give."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.data.pile import Pile
from jaxsocial.data.sheets import GARBLED, Draw, Entry, Sheets
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

_STANDARD_ERRORS = 3.5  # by which the posts that some rows stand for may miss their true number


class Round(NamedTuple):
    among: int  # the posts that could be drawn
    after: int  # those that could not, for being on earlier sheets
    posts: np.ndarray  # those of its rows that are in the pile
    chances: np.ndarray
    unmet: Sequence[tuple[Entry, float]]  # its other rows, with their chances

    @property
    def least_removed(self) -> float:
        """How many of the posts that could be drawn must have left the pile since."""
        inverses = 1 / np.array([chance for _, chance in self.unmet])
        variance = inverses @ (inverses - 1) * len(self.posts) / (len(self.posts) + len(inverses))
        return max(len(inverses), inverses.sum() - _STANDARD_ERRORS * variance**0.5)


def rounds_of(pile: Pile, sheets: Sheets, allows_lost_rows: bool) -> list[Round]:
    """Sorts the rows that have a chance by their draw. Those that name none are one draw."""
    draws: dict[Draw | None, list[tuple[int, Entry, float]]] = {}
    positions = pile.positions([*sheets.entries]).tolist()
    for post, entry in zip(positions, sheets.entries.values(), strict=True):
        for draw, chance in entry.chances.items():
            if chance and (draw or not any(entry.chances)):
                draws.setdefault(draw, []).append((post, entry, chance))
        if post < 0 and not any(entry.chances):
            raise _no_such_post(entry, f" {GARBLED}")
    rounds = []
    for draw, rows in draws.items():
        if draw and len(rows) < draw.size and not allows_lost_rows:
            raise InputError(
                f"--labelled has {len(rows):,} of the {draw.size:,} rows that were drawn together. "
                "The others may differ, so keep them, blank if need be: the same `sample` command "
                "writes them again. If they were left out by chance, give --assume=random_sample."
            )
        kept = len(rows) / draw.size if draw else 1
        posts = np.array([post for post, _, _ in rows])
        chances = kept * np.array([chance for _, _, chance in rows])
        unmet = [(entry, kept * chance) for post, entry, chance in rows if post < 0]
        among, after = (draw.among, draw.after) if draw else (_among(chances, len(pile)), 0)
        rounds.append(Round(among, after, posts[posts >= 0], chances[posts >= 0], unmet))
    return rounds


def _among(chances: np.ndarray, posts: int) -> int:
    """Estimates from how many posts a sheet made by hand was drawn. If it can be all, it is."""
    inverses = 1 / chances
    margin = _STANDARD_ERRORS * inverses.std() * len(chances) ** 0.5 + 0.1 * inverses.sum()
    return posts if inverses.sum() + margin >= posts else round(1.01 * inverses.sum())


def complete_rounds(rounds: Sequence[Round], is_known: np.ndarray, notes: Notes) -> list[Round]:
    """Returns the rounds in which every post had a chance, or raises if there are none."""

    def is_complete(own: Round) -> bool:
        earlier = {post for one in rounds if one.after < own.after for post in one.posts.tolist()}
        others = is_known.sum() + min(own.after, len(earlier))
        return bool(len(own.posts) and own.among - own.least_removed + others >= len(is_known))

    if complete := list(filter(is_complete, rounds)):
        if unmet := sum(len(one.unmet) for one in rounds):
            notes.add(f"{unmet:,} rows of --labelled are from a larger pile, and are not used.")
        return complete
    last = max(rounds, key=lambda one: one.after)
    if last.unmet:
        raise _no_such_post(last.unmet[0][0], f" {len(last.unmet) - 1:,} more rows have none.")
    raise InputError(
        f"--labelled was drawn from {last.among:,} posts, and there are "
        f"{np.sum(~is_known):,} without a label. The others had no chance. Give all earlier sheets "
        "too, or draw another from these posts, with `sample --labelled`."
    )


def joint_chances(complete: Sequence[Round], rounds: Sequence[Round], posts: int) -> np.ndarray:
    """Merges the rounds into one chance for each post, which is 0 if it was not drawn.

    Each complete round gives an estimate, in which the posts of earlier ones count for themselves
    (Des Raj, 1956). These are averaged by their sizes.
    """
    inverses, total = np.zeros(posts), sum(len(one.posts) for one in complete)
    for own in complete:
        weights = np.zeros(posts)
        for earlier in (one for one in rounds if one.after < own.after):
            weights[earlier.posts] = 1
        weights[own.posts] = 1 / own.chances
        inverses += weights * len(own.posts) / total
    return (inverses > 0) / inverses.clip(min=1)


def _no_such_post(entry: Entry, remark: str) -> InputError:
    return entry.record.error(
        f"no post has its id, author and text.{remark} Give the posts that the sheet was drawn "
        "from, with the same flags and, if they have no ids, in the same order."
    )
