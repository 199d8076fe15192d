"""Majority voting, for posts that several rows or columns label, as with several annotators."""

from collections import Counter


class Votes:
    def __init__(self) -> None:
        self._first: dict[str, str] = {}
        self._tallies: dict[str, Counter[str]] = {}  # only for the posts with several votes

    def add(self, post: str, label: str) -> None:
        if post in self._tallies:
            self._tallies[post][label] += 1
        elif post in self._first:
            self._tallies[post] = Counter([self._first[post], label])
        else:
            self._first[post] = label

    def winner(self, post: str) -> str | None:
        """Returns the post's majority label, or None if it has no vote or a tie."""
        return majority(self._tallies[post]) if post in self._tallies else self._first.get(post)

    def is_tied(self, post: str) -> bool:
        return post in self._tallies and self.winner(post) is None

    def agreement(self) -> tuple[float, float | None]:
        """Returns the observed pairwise agreement, and Krippendorff's alpha for nominal labels."""
        labels, agreeing = Counter[str](), 0.0
        for votes in self._tallies.values():
            labels.update(votes)
            agreeing += _equal_pairs(votes) / (votes.total() - 1)
        rows = labels.total()
        observed, chance = agreeing / rows, _equal_pairs(labels) / (rows * (rows - 1))
        return observed, (observed - chance) / (1 - chance) if chance < 1 else None

    def summary(self, unit: str = "posts") -> str:
        if not self._tallies:
            return ""
        ties, (share, alpha) = sum(map(self.is_tied, self._tallies)), self.agreement()
        beyond_chance = "" if alpha is None else f" (Krippendorff's alpha: {alpha:.2f})"
        return (
            f"{len(self._tallies):,} {unit} have several labels, and take the majority's. "
            f"{ties:,} ties are left out. The labels' agreement is {share:.1%}{beyond_chance}."
        )


def majority(votes: Counter[str]) -> str | None:
    """Returns the label with the most votes, or None in a tie."""
    first = votes.most_common(2)
    return first[0][0] if first and [count for _, count in first[1:]] != [first[0][1]] else None


def _equal_pairs(counts: Counter[str]) -> int:
    return sum(count * (count - 1) for count in counts.values())
