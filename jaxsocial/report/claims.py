"""A paper's claims beside what was measured, as a table and as a figure."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes

from jaxsocial.evaluation.meta_analysis import Estimate, mean_over_studies
from jaxsocial.report.figures import Picture, panels
from jaxsocial.report.text import ReportTable, gain_with_interval

# What a claim says of its difference.
GAIN, NO_GAIN, NO_LOSS = "gain", "no gain", "no loss"
_NEGLIGIBLE = 0.01


class Claim(NamedTuple):
    text: str
    in_the_paper: str
    difference: str
    by_corpus: Mapping[str, Estimate]
    expects: str = GAIN

    @property
    def mean(self) -> Estimate:
        return mean_over_studies([*self.by_corpus.values()])

    @property
    def outcome(self) -> str:
        _, low, high = self.mean
        holds, fails = {
            GAIN: (low > 0, high < 0),
            NO_GAIN: (high < _NEGLIGIBLE, low > _NEGLIGIBLE),
            NO_LOSS: (low > -_NEGLIGIBLE, high < -_NEGLIGIBLE),
        }[self.expects]
        return "Holds" if holds else "Fails" if fails else "Not shown"


def claims_table(claims: Sequence[Claim]) -> ReportTable:
    def row(claim: Claim) -> list[str]:
        estimates = claim.by_corpus.values()
        up, down = sum(own.low > 0 for own in estimates), sum(own.high < 0 for own in estimates)
        found = gain_with_interval(claim.mean._asdict()), f"{up}/{down}/{len(estimates)}"
        return [claim.text, claim.difference, claim.in_the_paper, *found, claim.outcome]

    header = "Claim", "Measure", "The paper", "Here (95% interval)", "Up/down/corpora", "Outcome"
    legend = [
        "Here is the mean over the corpora. Up and down count those whose own interval lies above "
        "and below 0. Where a claim is of no gain or of no loss, a difference under "
        f"{_NEGLIGIBLE} counts as none."
    ]
    return ReportTable("The claims", [*map(row, claims)], header, legend, "claims")


def claims_figure(claims: Sequence[Claim]) -> list[Picture]:
    """Draws a forest plot of each claim that several corpora test, if there is one."""

    def draw(axes: Axes, claim: Claim) -> None:
        rows = {**claim.by_corpus, "Mean": claim.mean}
        for place, (name, (gain, low, high)) in enumerate(rows.items()):
            colour, marker = ("black", "D") if name == "Mean" else ("#0072B2", "o")
            axes.plot([low, high], [place, place], color=colour)
            axes.plot(gain, place, marker, color=colour, markersize=4)
        axes.axvline(0, color="grey", linewidth=0.8)
        axes.set_yticks(range(len(rows)), rows)
        axes.set(xlabel=claim.difference, ylim=(len(rows) - 0.5, -0.5))

    several = {claim.text: claim for claim in claims if len(claim.by_corpus) > 1}
    return panels("claims", "Each corpus's 95% interval.", several, draw, (4.8, 2.1))
