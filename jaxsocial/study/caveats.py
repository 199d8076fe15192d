"""Whatever undermines a verdict, to stand beside it."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from jaxsocial.estimators.table import BEST_TEXT, NETWORK, TEXT
from jaxsocial.report.rungs import CONTROL
from jaxsocial.report.text import model_title
from jaxsocial.study.baseline import BASELINE
from jaxsocial.study.outcomes import Outcomes

Results = Mapping[str, Any]

_FEW_VALIDATION_AUTHORS = 30


def caveats_on(outcomes: Outcomes, results: Results, verdict: Results) -> list[str]:
    return [*_of_data(outcomes, results["data"]), *_of_models(outcomes, results, verdict)]


def is_barely_rewired(outcomes: Outcomes) -> bool:
    return bool(outcomes.control and outcomes.control.edges_kept > 0.5)


def _of_data(outcomes: Outcomes, data: Results) -> Iterator[str]:
    posts = outcomes.posts
    degrees = dict(zip(posts.authors, posts.degrees, strict=True))
    alone = [not degree for author, degree in degrees.items() if author]
    if sum(alone) > len(alone) / 2 and data["graph"]["edges"]:
        yield f"{sum(alone):,} of the {len(alone):,} test authors have no edges."
    if (unsigned := sum(author is None for author in posts.authors)) > len(posts.authors) / 4:
        yield f"{unsigned:,} test posts have no author, and count as by one person."
    if (authors := data["validation_authors"]) < _FEW_VALIDATION_AUTHORS:
        yield (
            f"Only {authors} validation author{'s decide' if authors > 1 else ' decides'} when "
            "training stops, and what weight the trained models get."
        )
    if posts.is_copy.mean() > 0.02 and (unseen := ~posts.is_copy).any():
        text, network = (
            outcomes.metric(posts.labels[unseen], outcomes.rungs[name].predictions[unseen])
            for name in (TEXT, NETWORK)
        )
        yield (
            f"{posts.is_copy.sum():,} test posts have a text that is in training. On the others, "
            f"the text scores {text:.3f}, and {network:.3f} with the network."
        )
    if is_barely_rewired(outcomes):
        yield "Rewiring must leave most edges in place, so the control is nearly the real network."


def _of_models(outcomes: Outcomes, results: Results, verdict: Results) -> Iterator[str]:
    config, models = results["config"], results["models"]
    for name, record in models.items():
        if record.get("single_class_seeds"):
            yield f"{model_title(name)} predicts a single class with some or all seeds."
        if "validation_curves" in record and min(record["epochs"]) >= config["max_epochs"]:
            yield (
                f"Every seed of {model_title(name)} was stopped by "
                f"--max_epochs={config['max_epochs']}, and may not have finished learning."
            )
    if any(not np.ptp(outcomes.rungs[name].predictions) for name in (TEXT, NETWORK)):
        yield "A rung predicts a single class for every test post."
    if verdict.get(BASELINE, 0) > verdict[TEXT]:
        yield f"Your --baseline alone scores {verdict[BASELINE]:.3f}, which is above the text rung."
    is_pretrained = config["text_encoder"] or config["word_vectors"]
    if is_pretrained and not {"ling", BEST_TEXT} & models.keys() and CONTROL in verdict:
        yield (
            "Only the network's models have the pretrained reader, so the network's own part is "
            "the gain over the control. Adding --encoder=ling puts that reader into the text rung."
        )
    if config["user_vectors"]:
        yield (
            "Your --user_vectors count as the network, whatever they come from. The control gives "
            "each user another's."
        )
