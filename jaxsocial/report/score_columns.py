"""What stands beside a test score: the score on unseen texts, and how much text was cut."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from jaxsocial.report.text import mean_and_deviation

Json = Mapping[str, Any]


class ScoreColumns(NamedTuple):
    copies: int  # test posts whose text is in training, if a column leaves them out
    is_cut: bool

    @classmethod
    def of(cls, records: Collection[Json], data: Json) -> "ScoreColumns":
        has_unseen = any("test_on_unseen_texts" in record for record in records)
        is_cut = any(record.get("tokens_cut") for record in records)
        return cls(data["test_copies"] if has_unseen else 0, is_cut)

    @property
    def header(self) -> list[str]:
        return ["Unseen texts"] * bool(self.copies) + ["Text cut"] * self.is_cut

    def cells(self, record: Json) -> list[str]:
        unseen = mean_and_deviation(record.get("test_on_unseen_texts", []))
        cut = f"{record['tokens_cut']:.1%}" if "tokens_cut" in record else "n/a"
        return [unseen] * bool(self.copies) + [cut] * self.is_cut

    @property
    def legend(self) -> list[str]:
        unseen = f"Unseen texts: without the {self.copies:,} test posts whose text is in training."
        cut = "Text cut: the share of the test posts' tokens that lie beyond --max_tokens."
        return [unseen] * bool(self.copies) + [cut] * self.is_cut
