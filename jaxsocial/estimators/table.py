"""Every estimator by name, for --encoder and for best, and every kind of stored model."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from jaxsocial.users.table import USER_SOURCES

if TYPE_CHECKING:
    from jaxsocial.estimators.config import ModelsConfig
    from jaxsocial.estimators.estimator import Estimator
    from jaxsocial.estimators.model import Model
    from jaxsocial.store.checkpoints import Checkpoint

BEST, BEST_TEXT = "best", "best_text"
# The rungs: what a model knows. They are named so in results.json and verdict.csv.
RUNGS = TEXT, AUTHOR, NETWORK = "text", "with_author", "with_network"
# As module:class, so that --help imports none of them. These are --encoder=all, as in Table 2.
COMPARED = {
    "frequency": "jaxsocial.estimators.frequency:FrequencyEstimator",
    "linear": "jaxsocial.estimators.ngrams:NgramEstimator",
    "ling": "jaxsocial.estimators.classifier.estimator:ClassifierEstimator",
    **dict.fromkeys(USER_SOURCES, "jaxsocial.estimators.classifier.estimator:WithUserVectors"),
    "gat": "jaxsocial.estimators.classifier.estimator:WithAttention",
}
ESTIMATORS = COMPARED | {
    "labels": "jaxsocial.estimators.classifier.estimator:WithAttentionToLabels",
    **dict.fromkeys(("words", "characters", "names"), "jaxsocial.estimators.terms:TermsEstimator"),
    "author": "jaxsocial.estimators.network.author:AuthorEstimator",
    "contacts": "jaxsocial.estimators.network.contacts:ContactsEstimator",
    "spectrum": "jaxsocial.estimators.network.surroundings:SpectrumEstimator",
    "walks": "jaxsocial.estimators.network.surroundings:WalksEstimator",
    "neighbours": "jaxsocial.estimators.network.surroundings:NeighboursEstimator",
    "propagation": "jaxsocial.estimators.network.propagation:PropagationEstimator",
    "quadratic": "jaxsocial.estimators.quadratic:QuadraticEstimator",
    BEST_TEXT: "jaxsocial.estimators.best.estimator:BestOfText",
    BEST: "jaxsocial.estimators.best.estimator:BestEstimator",
}
# By the `kind` that is stored with a model, which must therefore never change.
MODELS = {
    "frequency": "jaxsocial.estimators.frequency:FrequencyModel",
    "ngrams": "jaxsocial.estimators.ngram_model:NgramModel",
    "classifier": "jaxsocial.estimators.classifier.model:ClassifierModel",
    "author": "jaxsocial.estimators.network.author:AuthorModel",
    "contacts": "jaxsocial.estimators.network.contacts:ContactsModel",
    "surroundings": "jaxsocial.estimators.network.surroundings:SurroundingsModel",
    "propagation": "jaxsocial.estimators.network.propagation:PropagationModel",
    "quadratic": "jaxsocial.estimators.quadratic:QuadraticModel",
    "pool": "jaxsocial.estimators.pool:PoolModel",
}


def estimator_of(name: str, settings: "ModelsConfig") -> "Estimator":
    return resolve_name(ESTIMATORS[name])(name, settings)


def restore_model(checkpoint: "Checkpoint") -> "Model":
    """From what `Model.checkpoint` gave."""
    return resolve_name(MODELS[checkpoint.description["kind"]]).restore(checkpoint)


def text_alone(model: str) -> str:
    """The model that shows what this one would score without authors."""
    return BEST_TEXT if model in (BEST, BEST_TEXT) else "ling"
