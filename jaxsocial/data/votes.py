"""Several rows that label one post, as several annotators' do."""

from collections import Counter


class Votes:
    def __init__(self) -> None:
        self._of_post: dict[str, Counter[str]] = {}

    def add(self, post: str, first: str, label: str) -> None:
        """A further `label` for a post that has had its `first`."""
        self._of_post.setdefault(post, Counter([first]))[label] += 1

    def winners(self) -> dict[str, str | None]:
        """Each such post's most frequent label, or None in a tie."""

        def winner(votes: Counter[str]) -> str | None:
            (label, most), *others = votes.most_common(2)
            return None if others and others[0][1] == most else label

        return {post: winner(votes) for post, votes in self._of_post.items()}

    def agreement(self) -> tuple[float, float | None]:
        """The share of pairs of rows that agree, and Krippendorff's alpha for nominal labels."""
        labels, agreeing = Counter[str](), 0.0
        for votes in self._of_post.values():
            labels.update(votes)
            agreeing += _equal_pairs(votes) / (votes.total() - 1)
        rows = labels.total()
        observed, chance = agreeing / rows, _equal_pairs(labels) / (rows * (rows - 1))
        return observed, (observed - chance) / (1 - chance) if chance < 1 else None

    def summary(self) -> str:
        if not self._of_post:
            return ""
        ties, (share, alpha) = [*self.winners().values()].count(None), self.agreement()
        beyond_chance = "" if alpha is None else f" (Krippendorff's alpha: {alpha:.2f})"
        return (
            f"{len(self._of_post):,} posts are labelled in several rows, and take the majority's "
            f"label. {ties:,} ties are left out. The rows' agreement is {share:.1%}{beyond_chance}."
        )


def _equal_pairs(counts: Counter[str]) -> int:
    return sum(count * (count - 1) for count in counts.values())
