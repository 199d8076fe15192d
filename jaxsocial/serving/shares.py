"""Each class's share of a pile or of its groups, as a table and a plot."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxsocial.data.chances import Labelled
from jaxsocial.data.pile import NO_AUTHOR, Pile
from jaxsocial.data.tables.table import Source
from jaxsocial.estimators.ensemble.cross_fitting import cross_fitted_predictions
from jaxsocial.estimators.ensemble.features import Features
from jaxsocial.evaluation.shares import Sample, Shares, estimate_shares
from jaxsocial.report.share_tables import COLUMNS, Estimate, rows_of
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving.config import RANDOM_SAMPLE
from jaxsocial.store.outputs import write_csv, writing_output

START = "group,label,share,"
PLAIN_COUNT = "plain_count"


class Counting(NamedTuple):
    """What is counted: the predicted classes of a pile's posts, by post or by author."""

    pile: Pile
    unit: str
    answers: np.ndarray
    classes: Sequence[str]

    def estimate(self, posts: np.ndarray, shares: Shares | None, assumes: str) -> Estimate:
        sizes = self.pile.sizes(posts, self.unit)
        counted = np.bincount(self.answers[posts], sizes, len(self.classes)) / sizes.sum()
        return Estimate(shares, counted, len(posts), assumes if shares else PLAIN_COUNT)

    def from_sample(self, sample: Sample, posts: np.ndarray) -> Estimate:
        own = sample.select(posts)._replace(sizes=self.pile.sizes(posts, self.unit))
        return self.estimate(posts, estimate_shares(own), RANDOM_SAMPLE)


def sample_of(
    pile: Pile, labelled: Labelled, features: Sequence[Features], unit: str, notes: Notes
) -> Sample:
    """Predicts the pile from its labels, and says how far blanks and ties could move a share."""
    clusters = np.arange(len(pile))
    if labelled.is_by_author:  # one drawn post then tells that the author's others were not drawn
        clusters = np.where(pile.authors == NO_AUTHOR, clusters, len(pile) + pile.authors)
    predicted = cross_fitted_predictions(features, labelled.labels, clusters)
    sizes = pile.sizes(np.arange(len(pile)), unit)
    sample = Sample(*predicted, labelled.labels, labelled.chances, sizes)
    blanks, ties = sample.is_blank.sum(), np.sum(np.count_nonzero(sample.labels, axis=1) > 1)
    if blanks or ties:
        share = sample.without_blanks().mean
        move = max(np.abs(sample.at_extreme(end).mean - share).max() for end in (0, 1))
        counts = [f"{n:,} {what}" for n, what in ((blanks, "blank rows"), (ties, "ties")) if n]
        notes.add(
            f"Warning: {' and '.join(counts)} could move a share by {100 * move:.1f} points, and "
            "the intervals allow for that. Settle them to narrow the intervals."
            + " If rows were left blank by chance, give --assume=random_sample."
            * bool(blanks)
        )
    return sample


def sampled_shares(counting: Counting, sample: Sample, notes: Notes) -> dict[str, Estimate]:
    groups = counting.pile.groups
    estimates = {name: counting.from_sample(sample, posts) for name, posts in groups.items()}
    if missed := sum(estimate.shares is None for estimate in estimates.values()):
        notes.add(
            f"Warning: the sample has no label in {missed:,} of {len(groups):,} groups, which get "
            "only a plain count. `sample --group_by` draws as many posts from each."
        )
    return estimates


def sample_command(posts: Source) -> str:
    data = shlex.quote(str(posts)) if isinstance(posts, Path) else "POSTS"
    return f"jaxsocial sample --data={data} --size=200 --output=sheet.csv"


def files_of(table: Path) -> list[Path]:
    return [table, table.with_suffix(".png"), table.with_suffix(".pdf")]


def write_shares(
    path: Path, estimates: Mapping[str, Estimate], classes: Sequence[str], period: str | None
) -> None:
    from jaxsocial.report.share_figures import shares_picture  # matplotlib is slow to import

    write_csv(path, COLUMNS, rows_of(estimates, classes))
    picture = shares_picture(estimates, classes, period)
    for file in files_of(path)[1:]:
        with writing_output(file) as partial:
            partial.write_bytes(picture.rendered(file.suffix[1:]))
