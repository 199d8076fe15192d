"""The rows of Table 2: how each is trained and applied, and what it needs of a corpus."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxsocial.errors import InputError
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.pipeline.baselines import apply_frequency, apply_linear, fit_frequency, fit_linear
from jaxsocial.pipeline.features import Features
from jaxsocial.pipeline.inputs import Inputs, Posts
from jaxsocial.pipeline.neural import apply_neural, fit_neural
from jaxsocial.pipeline.trained import Fit, TrainedModel


class Encoder(NamedTuple):
    fit: Callable[[Features], Fit]
    apply: Callable[[TrainedModel, Posts], np.ndarray] = apply_neural
    obstacle: Callable[[Inputs], str | None] = lambda _: None


def _no_training_authors(inputs: Inputs) -> str | None:
    authors = inputs.corpus.authors[inputs.corpus.splits["train"]]
    return "no training post has an author" if np.all(authors == UNKNOWN_USER) else None


def _no_authored_text(inputs: Inputs) -> str | None:
    authored = inputs.learnable[inputs.authors[inputs.learnable] != UNKNOWN_USER]
    if not inputs.documents.lengths[authored].any():
        return "no training or timeline post has both an author and text"
    return _no_training_authors(inputs)


def _no_network(inputs: Inputs) -> str | None:
    graph, authors = inputs.corpus.graph, inputs.corpus.authors
    authors = authors[authors != UNKNOWN_USER]
    if not graph.edge_count:
        return "the corpus has no edges"
    if len(authors) and not graph.degrees[authors].any():
        author, linked = graph.users[authors[0]], graph.users[graph.neighbours[0]]
        return f"no author (such as {author!r}) is among the edges' ids (such as {linked!r})"
    return _no_training_authors(inputs)


ENCODERS = {
    "frequency": Encoder(fit_frequency, apply_frequency),
    "linear": Encoder(fit_linear, apply_linear),
    "ling": Encoder(lambda f: fit_neural(f, "ling", None)),
    "random": Encoder(
        lambda f: fit_neural(f, "random", f.random_users()), obstacle=_no_training_authors
    ),
    "pv": Encoder(lambda f: fit_neural(f, "pv", f.paragraph_users()), obstacle=_no_authored_text),
    "n2v": Encoder(lambda f: fit_neural(f, "n2v", f.node2vec_users), obstacle=_no_network),
    "gat": Encoder(
        lambda f: fit_neural(f, "gat", f.node2vec_users, attends=True), obstacle=_no_network
    ),
}


def choose_encoders(
    asked: tuple[str, ...] | None, inputs: Inputs
) -> tuple[list[str], dict[str, str]]:
    """The encoders to train, in the table's order, and why others are skipped.

    One that was asked for by name and cannot run is an error.
    """
    wanted = [name for name in ENCODERS if {name, "all"} & set(asked or ["gat"])]
    skipped = {name: why for name in wanted if (why := ENCODERS[name].obstacle(inputs))}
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
    return ENCODERS[model.description["encoder"]].apply(model, posts)
