"""What the report's terms mean, for a reader who has not read the papers."""

from collections.abc import Iterable

from jaxsocial.report.text import model_title

_MODELS = {
    "frequency": "draws labels at random, as often as they occur in training",
    "linear": "is a logistic regression on words and pairs of words",
    "ling": "is a neural model that reads only the text",
    "random": "adds a vector for each author, which trains with it",
    "pv": "adds a summary of the author's other posts (Paragraph Vector)",
    "n2v": "adds the author's place in the graph (node2vec)",
    "swe": "adds a vector learned from the author's words and friends",
    "brw": "adds a vector learned from the author's words and from walks in the graph",
    "vectors": "adds your own vector of the author",
    "gat": "adds a learned mean of the author's neighbours (a graph attention network)",
    "labels": "adds a learned mean of the neighbours' training labels",
    "words": "is a ridge regression on words, pairs of words, hashtags and handles",
    "characters": "is a ridge regression on runs of characters",
    "names": "is a ridge regression on hashtags, handles and links' hosts",
    "author": "answers by the labels of the author's other posts",
    "contacts": "is a ridge regression on whom the author is linked to, by type and direction",
    "spectrum": "is a regression on the author's place in the graph's broad shape",
    "walks": "is a regression on the node2vec vectors of the author's contacts",
    "neighbours": "is a regression on what the author's contacts, and theirs, have written",
    "propagation": "spreads the training labels over the graph, and reads no text",
    "quadratic": "is a regression on a pretrained text encoder's features",
    "best_text": "pools the strongest models that read only the text",
    "best": "pools the strongest models",
}
METHODS = (
    "W2V is plain word2vec. SWE adds a vector for each user, and pulls friends' together. SR-FRW, "
    "SR-SRW and SR-BRW pull together the users along random walks: plain, remembering their last "
    "step, and favouring users with few friends."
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


def model_meanings(names: Iterable[str]) -> str:
    known = [name for name in names if name in _MODELS]
    if any(model_title(name).startswith("LING+") for name in known):
        known = list(dict.fromkeys(["ling", *known]))
    return " ".join(f"{model_title(name)} {_MODELS[name]}." for name in known)


def metric_meaning(title: str) -> str:
    if title == "accuracy":
        return "Accuracy is the share of posts that get the right label."
    if title == "mean recall":
        return "Mean recall is the share of a class's posts that are found, averaged over classes."
    return (
        "F1 runs from 0 to 1, and is high when a class's posts are found with few false alarms."
        + " Macro-F1 is its mean over the classes." * (title == "macro-F1")
    )
