"""Majority voting, for posts that several rows, columns or sheets label."""

from collections import Counter
from typing import Any


class Votes:
    def __init__(self) -> None:
        self._first: dict[Any, str] = {}
        self._tallies: dict[Any, Counter[str]] = {}  # only for the posts with several votes

    def add(self, post: Any, label: str) -> None:
        if post in self._tallies:
            self._tallies[post][label] += 1
        elif post in self._first:
            self._tallies[post] = Counter([self._first[post], label])
        else:
            self._first[post] = label

    def rename(self, post: Any, new: Any) -> None:
        labels = [self._first.pop(post)] if post in self._first else []
        for label in self._tallies.pop(post, Counter(labels)).elements():
            self.add(new, label)

    @property
    def posts(self) -> list[Any]:
        return list(self._first)

    @property
    def labels(self) -> set[str]:
        return {*self._first.values()}.union(*self._tallies.values())

    def leaders(self, post: Any) -> list[str]:
        """Returns the labels with the most votes: several in a tie, and none without a vote."""
        if post in self._tallies:
            return _leaders(self._tallies[post])
        return [self._first[post]] if post in self._first else []

    def winner(self, post: Any) -> str | None:
        """Returns the post's majority label, or None if it has no vote or a tie."""
        return majority(self._tallies[post]) if post in self._tallies else self._first.get(post)

    def is_tied(self, post: Any) -> bool:
        return len(self.leaders(post)) > 1

    def agreement(self) -> tuple[float, float | None]:
        """Returns the observed pairwise agreement, and Krippendorff's alpha for nominal labels."""
        labels, agreeing = Counter[str](), 0.0
        for votes in self._tallies.values():
            labels.update(votes)
            agreeing += _equal_pairs(votes) / (votes.total() - 1)
        rows = labels.total()
        observed, chance = agreeing / rows, _equal_pairs(labels) / (rows * (rows - 1))
        return observed, (observed - chance) / (1 - chance) if chance < 1 else None

    def summary(self, unit: str = "posts", of_ties: str = "are left out") -> str:
        if not self._tallies:
            return ""
        ties, (share, alpha) = sum(map(self.is_tied, self._tallies)), self.agreement()
        beyond_chance = "" if alpha is None else f" (Krippendorff's alpha: {alpha:.2f})"
        return (
            f"{len(self._tallies):,} {unit} have several labels, and take the majority's. "
            f"{ties:,} ties {of_ties}. The labels' agreement is {share:.1%}{beyond_chance}."
        )


def majority(votes: Counter[str]) -> str | None:
    """Returns the label with the most votes, or None in a tie."""
    return leaders[0] if len(leaders := _leaders(votes)) == 1 else None


def _leaders(votes: Counter[str]) -> list[str]:
    return [label for label, count in votes.items() if count == max(votes.values())]


def _equal_pairs(counts: Counter[str]) -> int:
    return sum(count * (count - 1) for count in counts.values())
