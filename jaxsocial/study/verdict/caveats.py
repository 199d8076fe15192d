"""Whatever undermines a verdict, to stand beside it."""

from collections.abc import Iterator

import numpy as np

from jaxsocial.estimators.table import BEST_TEXT, NETWORK, TEXT
from jaxsocial.report.rungs import CONTROL
from jaxsocial.report.text import model_title
from jaxsocial.study.job import StudyJob
from jaxsocial.study.outcomes import Outcomes

_FEW_VALIDATION_AUTHORS = 30


def caveats_on(job: StudyJob, outcomes: Outcomes) -> list[str]:
    return [*_about_data(job, outcomes), *_about_models(job, outcomes)]


def is_barely_shuffled(outcomes: Outcomes) -> bool:
    return outcomes.edges_kept > 0.5


def _about_data(job: StudyJob, outcomes: Outcomes) -> Iterator[str]:
    posts = outcomes.posts
    degrees = dict(zip(posts.authors, posts.degrees, strict=True))
    alone = [not degree for author, degree in degrees.items() if author]
    if sum(alone) > len(alone) / 2 and job.data.dataset.graph.edge_count:
        yield f"{sum(alone):,} of the {len(alone):,} test authors have no edges."
    if posts.is_far.mean() > 0.25:
        yield (
            f"The authors of {posts.is_far.sum():,} test posts are far from every labelled user, "
            "so the network's models are not used for them."
        )
    if (unsigned := sum(author is None for author in posts.authors)) > len(posts.authors) / 4:
        yield f"{unsigned:,} test posts have no author, and count as by one person."
    if (authors := outcomes.validation_authors) < _FEW_VALIDATION_AUTHORS:
        yield (
            f"Only {authors} validation author{'s decide' if authors > 1 else ' decides'} when "
            "training stops, and what weight the trained models get."
        )
    if posts.is_copy.mean() > 0.02 and (unseen := ~posts.is_copy).any():
        text, network = (
            outcomes.metric(posts.labels[unseen], outcomes.rungs[name].answers[unseen])
            for name in (TEXT, NETWORK)
        )
        yield (
            f"{posts.is_copy.sum():,} test posts have a text that is in training. On the others, "
            f"the text scores {text:.3f}, and {network:.3f} with the network."
        )
    if is_barely_shuffled(outcomes):
        yield "Most authors have the same contacts, so the control is nearly the real network."


def _about_models(job: StudyJob, outcomes: Outcomes) -> Iterator[str]:
    settings, rungs = job.config.models, outcomes.rungs
    max_epochs = settings.training.max_epochs
    for name, record in job.records.items():
        if record.single_class_seeds:
            yield f"{model_title(name)} predicts a single class with some or all seeds."
        if record.validation_curves and min(record.epochs) >= max_epochs:
            yield (
                f"Every seed of {model_title(name)} was stopped by --max_epochs={max_epochs}, and "
                "may not have finished learning."
            )
    if any(not np.ptp(rungs[name].answers) for name in (TEXT, NETWORK)):
        yield "A rung predicts a single class for every test post."
    if outcomes.baseline:
        compared = outcomes.baseline, rungs[TEXT], outcomes.saved_rungs[NETWORK]
        alone, text, saved = (outcomes.metric(outcomes.posts.labels, p.answers) for p in compared)
        if alone > text:
            yield f"Your --baseline alone scores {alone:.3f}, which is above the text rung."
        yield (
            "predict cannot apply your --baseline, so it serves rungs that were fitted without it. "
            f"The top one scores {saved:.3f}."
        )
    is_pretrained = settings.extensions.text_encoder or settings.classifier.word_vectors
    if is_pretrained and not {"ling", BEST_TEXT} & job.records.keys() and CONTROL in rungs:
        yield (
            "Only the network's models have the pretrained reader, so the network's own part is "
            "the gain over the control. Adding --encoder=ling puts that reader into the text rung."
        )
    if settings.users.user_vectors:
        yield (
            "Your --user_vectors count as the network, whatever they come from. The control gives "
            "each user another's."
        )
