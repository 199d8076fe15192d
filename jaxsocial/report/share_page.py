"""The report of `measure`: the shares, what the labels were worth, and a methods paragraph."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

import jaxsocial
from jaxsocial.evaluation.shares import Sample, Shares
from jaxsocial.report.methods import with_references
from jaxsocial.report.page import Section, rendered_page
from jaxsocial.report.share_figures import shares_picture
from jaxsocial.report.share_tables import Estimate, difference_rows, differences_table, shares_table
from jaxsocial.report.terms import listed
from jaxsocial.report.text import ReportTable

_CLASSES_IN_HEADING = 4


@dataclass(frozen=True)
class Measurement:
    name: str
    classes: Sequence[str]
    unit: str
    sample: Sample
    overall: Shares
    estimates: Mapping[str, Estimate]
    period: str | None
    drawn: np.ndarray  # the posts that stand for the others
    predictors: Sequence[str]
    folds: int
    deleted: int
    agreement: str  # of the coders, if there are several
    assumes_random: bool

    @property
    def labels(self) -> int:
        return int(self.sample.labels[self.drawn].any(axis=1).sum())

    @property
    def worth(self) -> int:
        """How many labels, drawn in the same way, a plain count would need to be as precise."""
        answered = self.sample.without_blanks()
        plain = answered.without_model().variance.sum()
        return self._labels_for(answered.variance.sum() / plain if plain > 1e-12 else 1)

    @property
    def labels_to_halve(self) -> int:
        """How many more labels would halve the sampling error, if the model stayed as it is."""
        return self._labels_for(1 / 4) - self.labels

    def _labels_for(self, share_of_variance: float) -> int:
        posts = self.labels + np.sum(self.sample.without_blanks().chances == 0)
        return round(1 / (share_of_variance * (1 / self.labels - 1 / posts) + 1 / posts))

    @property
    def findings(self) -> list[str]:
        share, low, high = np.round(self.overall, 4)  # as in the table
        shown = np.argsort(-share, kind="stable")[:_CLASSES_IN_HEADING]
        parts = [f"{share[n]:.1%} {self.classes[n]} ({low[n]:.1%} to {high[n]:.1%})" for n in shown]
        whose = "the authors of " * (self.unit == "author")
        lines = [f"Of {whose}these {len(self.sample.sizes):,} posts: {', '.join(parts)}."]
        if self.labels_to_halve:
            lines.append(
                f"The {self.labels:,} sampled labels are worth about {self.worth:,} without a "
                f"model. About {self.labels_to_halve:,} more would halve the sampling error."
            )
        return lines

    @property
    def tables(self) -> list[ReportTable]:
        differences = differences_table(difference_rows(self.estimates, self.classes))
        shares = shares_table(self.estimates, self.classes, self.unit)
        return [table for table in (shares, differences) if table.rows]

    def page(self, notes: Sequence[str]) -> str:
        picture = shares_picture(self.estimates, self.classes, self.period)
        return rendered_page(
            self.name,
            [Section("", self.tables, [picture])],
            self.findings,
            caveats=[note for note in notes if note.startswith("Warning")],
            aside=f"{self.name}. In brackets are 95% intervals, for the posts that were given.",
            methods=with_references(self._methods()),
            notes=notes,
        )

    def _methods(self) -> Iterator[str]:
        sample, chances = self.sample, self.sample.chances[self.drawn]
        left_out = f", after leaving out {self.deleted:,} empty or deleted ones" * bool(
            self.deleted
        )
        yield f"We estimated class shares among {len(sample.sizes):,} posts{left_out}."
        if self.unit == "author":
            yield "Each author counted once, split over the classes of their posts."
        how = f"with known chances of {chances.min():.2g} to {chances.max():.2g}"
        if math.isclose(chances.min(), chances.max(), rel_tol=1e-3):
            how = "with equal chances"
        yield f"We labelled {self.labels:,} posts, which were drawn at random {how}."
        if self.assumes_random:
            yield "We assumed that the posts which got a label are a random sample."
        if known := int(sample.labels.any(axis=1).sum()) - self.labels:
            yield f"Another {known:,} had labels before, and counted for themselves alone."
        yield self.agreement
        if blanks := sample.is_blank.sum():
            yield f"The intervals allow for any label on {blanks:,} drawn posts that got none."
        if self.predictors:
            yield (
                f"Ridge regressions on {listed(self.predictors)} predicted all posts. They were "
                f"stacked (Wolpert, 1992) and cross-fitted in {self.folds} folds (Zrnic and "
                "Candès, 2024), and the sample's errors, weighted by inverse chance, corrected the "
                "predicted shares (Angelopoulos et al., 2023)."
            )
        yield (
            "The 95% intervals concern these posts. They generalise those of Clopper and Pearson "
            "(1934) to weighted errors, and take the labels to be right."
        )
        if len(self.estimates) > 1:
            yield "Those of differences follow Newcombe (1998)."
        yield f"We used jaxsocial {jaxsocial.__version__}."
