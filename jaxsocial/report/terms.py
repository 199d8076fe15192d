"""Definitions of the report's terms, for a reader who has not read the papers."""

from collections.abc import Sequence

from jaxsocial.estimators.table import BEST, BEST_TEXT
from jaxsocial.report.text import Json, model_title
from jaxsocial.store.results import is_from_0_2

USER_VECTORS = {
    "random": "a vector that trains with the classifier",
    "pv": "a Paragraph Vector (Le and Mikolov, 2014) of the user's posts",
    "n2v": "a node2vec embedding (Grover and Leskovec, 2016) of the graph",
    "swe": "a socialized embedding (Zeng et al., 2018) of the user's words and friends",
    "brw": "a socialized embedding with biased random walks (Zeng et al., 2018)",
    "vectors": "a precomputed vector",
}
_MODELS = {
    "frequency": "draws labels at random, as often as they occur in training",
    "linear": "is a logistic regression on word unigrams and bigrams",
    "ling": "is a neural model that reads only the text",
    **{name: f"represents the author by {vector}" for name, vector in USER_VECTORS.items()},
    "gat": "adds a learned mean of the author's neighbours (a graph attention network)",
    "labels": "adds a learned mean of the neighbours' training labels",
    "words": "is a ridge regression on word unigrams and bigrams, hashtags and handles",
    "characters": "is a ridge regression on character n-grams",
    "names": "is a ridge regression on hashtags, handles and link hosts",
    "author": "predicts from the labels of the author's other posts",
    "contacts": "is a ridge regression on whom the author is linked to, by type and direction",
    "spectrum": "is a ridge regression on a spectral embedding of the author's contacts",
    "walks": "is a ridge regression on the node2vec embeddings of the author's contacts",
    "neighbours": "is a ridge regression on what the author's contacts, and theirs, have written",
    "propagation": "is label propagation (Zhou et al., 2004) over the graph, and reads no text",
    "quadratic": "is a quadratic ridge regression on a frozen transformer's features",
    # These are only ever members of a stacked model.
    "other_posts": "averages the text models' probabilities, or the known labels, of the author's "
    "other posts, in all and within the post's topic",
    "collective": "is collective classification (Sen et al., 2008): a ridge regression on the "
    "known and predicted labels one and two hops away, by type and direction of edge",
    "frozen": "is a quadratic ridge regression on that transformer's features",
    "fine-tuned": "is a pretrained transformer that was fine-tuned on the training posts",
    "baseline": "is a text model whose predictions were supplied separately",
}
METHODS = (
    "W2V is plain word2vec. SWE adds a vector for each user, and pulls friends' together. SR-FRW, "
    "SR-SRW and SR-BRW pull together the users along random walks: first-order, second-order, and "
    "biased towards users with few friends."
)
PROBE = "A probe is a linear classifier that predicts a post's label from the vectors alone."
SEEDS = (
    "A seed is one training from a random start, and an epoch one pass over the training posts. "
    "Validation posts decide when training stops, and test posts decide nothing."
)
CLASS_SCORES = (
    "Precision is the share of a class's predictions that are right, and recall the share of its "
    "posts that are found. F1 is their harmonic mean."
)


def model_legend(results: Json) -> str:
    """Defines each of a job's models. LING is defined too if others are named after it."""
    names = list(results["models"])
    if any(model_title(name).startswith("LING+") for name in names):
        names = list(dict.fromkeys(["ling", *names]))
    sentences = [model_meaning(name, results) for name in names]
    if BEST in names:
        sentences.append(stacking_meaning(results))
    return " ".join(filter(None, sentences))


def model_meaning(name: str, results: Json) -> str:
    """Defines a model or a stack's member in a sentence, which is empty if it is unknown."""
    if name in (BEST, BEST_TEXT):
        members = listed([model_title(member) for member in members_of(results["models"][name])])
        which = f"of {members}" if members else "whose members were chosen in each test fold"
        return f"{model_title(name)} is a stacked model {which}."
    meaning = _MODELS.get(name.split()[0])  # as in "frozen e5-base-v2"
    return f"{model_title(name)} {meaning}." if meaning else ""


def members_of(best: Json) -> list[str]:
    """Lists the members that have weight in `best`. The record of a job with --folds has none."""
    return [name for name in best.get("picked", ()) if best["candidates"][name]["weight"]]


def stacking_meaning(results: Json) -> str:
    fitted = (
        "out-of-fold predictions from five-fold cross-validation on the training and validation "
        "posts, or to validation predictions for a member that is trained only once"
    )
    if is_from_0_2(results):
        fitted = "predictions for the validation posts"
    return (
        "Stacking (Wolpert, 1992) takes a weighted sum of the members' log-probabilities, with "
        f"weights that were fitted to {fitted}."
    )


def metric_meaning(title: str) -> str:
    if title == "accuracy":
        return "Accuracy is the share of posts that get the right label."
    if title == "mean recall":
        return "Mean recall is the share of a class's posts that are found, averaged over classes."
    return (
        "F1 runs from 0 to 1, and is high when a class's posts are found with few false alarms."
        + " Macro-F1 is its mean over the classes." * (title == "macro-F1")
    )


def listed(items: Sequence[str]) -> str:
    """Joins items as in a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
