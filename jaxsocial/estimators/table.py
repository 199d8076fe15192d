"""Every estimator by name, for --encoder and for best, and every kind of stored model."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from jaxsocial.data.reads import ON_REQUEST, Reads
from jaxsocial.users.table import USER_SOURCES

if TYPE_CHECKING:
    from jaxsocial.estimators.config import ModelsConfig
    from jaxsocial.estimators.estimator import Estimator
    from jaxsocial.estimators.model import Model
    from jaxsocial.store.checkpoints import Checkpoint

# These name the top rung and the lowest, in a job that also fits the slower candidates.
BEST, BEST_TEXT = "best", "best_text"
# The rungs are nested stacked models. These are their keys in results.json and verdict.csv.
RUNGS = TEXT, AUTHOR, NETWORK = "text", "with_author", "with_network"
# These members read the text rung's answers, so they exist only in the rungs above it.
OTHER_POSTS, COLLECTIVE = "other_posts", "collective"
# What the rungs' quick models read beyond the tokens, the authors and the graph.
RUNG_READS = Reads.RAW_TEXT | Reads.TOPIC | Reads.TYPES | Reads.WEIGHTS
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
}
# The order of a job's tables.
MODEL_NAMES = (*ESTIMATORS, BEST_TEXT, BEST)
# The keys are the `kind` that is stored with a model, so they must never change.
MODELS = {
    "frequency": "jaxsocial.estimators.frequency:FrequencyModel",
    "ngrams": "jaxsocial.estimators.ngram_model:NgramModel",
    "classifier": "jaxsocial.estimators.classifier.model:ClassifierModel",
    "author": "jaxsocial.estimators.network.author:AuthorModel",
    "contacts": "jaxsocial.estimators.network.contacts:ContactsModel",
    "surroundings": "jaxsocial.estimators.network.surroundings:SurroundingsModel",
    "propagation": "jaxsocial.estimators.network.propagation:PropagationModel",
    "other_posts": "jaxsocial.estimators.network.other_posts:OtherPostsModel",
    "collective": "jaxsocial.estimators.network.collective:CollectiveModel",
    "quadratic": "jaxsocial.estimators.quadratic:QuadraticModel",
    "pool": "jaxsocial.estimators.ensemble.stacked_model:StackedModel",
}


def estimator_of(name: str, settings: "ModelsConfig") -> "Estimator":
    return resolve_name(ESTIMATORS[name])(name, settings)


def reads_of(name: str, settings: "ModelsConfig") -> Reads:
    """Returns what a job's model reads of a corpus."""
    if name in ESTIMATORS:
        return estimator_of(name, settings).reads
    return RUNG_READS | Reads.where(author=name == BEST, graph=name == BEST) | ON_REQUEST


def rung_of(name: str, settings: "ModelsConfig", has_edges: bool = True) -> str | None:
    """Returns the lowest rung that a model may join. The user's own vectors count as a network."""
    reads = reads_of(name, settings)
    is_given = name in ESTIMATORS and "user_vectors" in estimator_of(name, settings).flags
    if is_given or (Reads.GRAPH in reads and has_edges):
        return NETWORK
    if Reads.AUTHOR in reads:
        return AUTHOR
    return TEXT if reads else None


def restore_model(checkpoint: "Checkpoint") -> "Model":
    """Rebuilds a model of any kind from what `Model.checkpoint` gave."""
    return resolve_name(MODELS[checkpoint.description["kind"]]).restore(checkpoint)


def text_alone(model: str) -> str:
    """Names the model that shows what this one would score without authors."""
    return BEST_TEXT if model in (BEST, BEST_TEXT) else "ling"
