"""The rows of Table 2: how each is trained and applied, and what it needs of a corpus."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from jaxsocial.config.extensions import BEST, BEST_TEXT
from jaxsocial.errors import InputError
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.pipeline.baselines import apply_frequency, fit_frequency
from jaxsocial.pipeline.best import fit_best
from jaxsocial.pipeline.calibration import calibrated
from jaxsocial.pipeline.ensemble import apply_ensemble
from jaxsocial.pipeline.features import Features
from jaxsocial.pipeline.inputs import Posts
from jaxsocial.pipeline.neural import apply_neural, fit_neural
from jaxsocial.pipeline.ngrams import apply_any_linear, fit_any_linear
from jaxsocial.pipeline.trained import Fit, TrainedModel


class Encoder(NamedTuple):
    fit: Callable[[Features], Fit]
    apply: Callable[[TrainedModel, Posts], np.ndarray] = apply_neural
    obstacle: Callable[[Features], str | None] = lambda _: None


def _no_training_authors(features: Features) -> str | None:
    corpus = features.inputs.corpus
    authors = corpus.authors[corpus.splits["train"]]
    return "no training post has an author" if np.all(authors == UNKNOWN_USER) else None


def _no_authored_text(features: Features) -> str | None:
    inputs = features.inputs
    authored = inputs.learnable[inputs.authors[inputs.learnable] != UNKNOWN_USER]
    if not inputs.documents.lengths[authored].any():
        return "no training or timeline post has both an author and text"
    return _no_training_authors(features)


def _no_network(features: Features) -> str | None:
    inputs = features.inputs
    graph, authors = inputs.corpus.graph, inputs.corpus.authors
    authors = authors[authors != UNKNOWN_USER]
    if not graph.edge_count:
        return "the corpus has no edges"
    if len(authors) and not graph.degrees[authors].any():
        author, linked = graph.users[authors[0]], graph.users[graph.neighbours[0]]
        return f"no author (such as {author!r}) is among the edges' ids (such as {linked!r})"
    return _no_training_authors(features)


def _no_socialized_users(method: str, features: Features) -> str | None:
    return _no_authored_text(features) or features.embedder.obstacle(method)


def _nothing_to_attend_to(features: Features) -> str | None:
    source = features.config.model.gat_vectors
    return _no_network(features) or ENCODERS[source].obstacle(features)


def _socialized(method: str) -> Encoder:
    return Encoder(
        lambda f: fit_neural(f, method, f.socialized_users(method)),
        obstacle=partial(_no_socialized_users, method),
    )


ENCODERS: dict[str, Encoder] = {
    "frequency": Encoder(fit_frequency, apply_frequency),
    "linear": Encoder(fit_any_linear, apply_any_linear),
    "ling": Encoder(lambda f: fit_neural(f, "ling", None)),
    "random": Encoder(
        lambda f: fit_neural(f, "random", f.random_users()), obstacle=_no_training_authors
    ),
    "pv": Encoder(lambda f: fit_neural(f, "pv", f.paragraph_users()), obstacle=_no_authored_text),
    "n2v": Encoder(lambda f: fit_neural(f, "n2v", f.node2vec_users), obstacle=_no_network),
    "swe": _socialized("swe"),
    "brw": _socialized("brw"),
    "gat": Encoder(
        lambda f: fit_neural(f, "gat", f.gat_users(), attends=True), obstacle=_nothing_to_attend_to
    ),
    BEST_TEXT: Encoder(partial(fit_best, text_alone=True), apply_ensemble),
    BEST: Encoder(fit_best, apply_ensemble),
}


def choose_encoders(features: Features) -> tuple[list[str], dict[str, str]]:
    """The encoders to train, in the table's order, and why others are skipped.

    One that was asked for by name and cannot run is an error.
    """
    asked, inputs = features.config.encoder, features.inputs
    named = {*(asked or ["gat"])}
    if features.config.control and named != {BEST}:
        named.add("ling")
    if BEST in named and inputs.corpus.graph.edge_count:
        named.add(BEST_TEXT)
    if "all" in named:
        named |= ENCODERS.keys() - {BEST, BEST_TEXT}
    wanted = [name for name in ENCODERS if name in named]
    skipped = {name: why for name in wanted if (why := ENCODERS[name].obstacle(features))}
    for name, why in skipped.items():
        if name in (asked or ()):
            raise InputError(
                f"--encoder={name} cannot run: {why}. --encoder=ling reads the text alone, and "
                "--encoder=all runs whatever the corpus allows."
            )
    for name, why in skipped.items():
        inputs.notes.add(f"Skipping {name}: {why}.")
    return [name for name in wanted if name not in skipped] or ["ling"], skipped


def probabilities(model: TrainedModel, posts: Posts) -> np.ndarray:
    """[seeds, posts, classes], from a model that was just trained or loaded from its checkpoint."""
    return calibrated(model, ENCODERS[model.description["encoder"]].apply(model, posts))
