"""Writes a job's methods paragraph from its results, with the references that it cites."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from jaxsocial.estimators.config import ExtensionsConfig
from jaxsocial.estimators.table import AUTHOR, BEST, NETWORK, TEXT
from jaxsocial.report.rungs import CONTROL
from jaxsocial.report.terms import USER_VECTORS, listed, members_of, model_meaning, stacking_meaning
from jaxsocial.report.text import Json, method_title, model_title, percent
from jaxsocial.store.results import is_before_0_4, is_from_0_2

_REFERENCES = {
    "Angelopoulos et al., 2023": "Angelopoulos, A. N., Duchi, J. C., and Zrnic, T. (2023). PPI++: "
    "Efficient prediction-powered inference. arXiv:2311.01453.",
    "Clopper and Pearson, 1934": "Clopper, C. J., and Pearson, E. S. (1934). The use of confidence "
    "or fiducial limits illustrated in the case of the binomial. Biometrika, 26.",
    "Del Tredici et al., 2019": "Del Tredici, M., Marcheggiani, D., Schulte im Walde, S., and "
    "Fernández, R. (2019). You shall know a user by the company it keeps: Dynamic representations "
    "for social media users in NLP. EMNLP-IJCNLP.",
    "Grover and Leskovec, 2016": "Grover, A., and Leskovec, J. (2016). node2vec: Scalable feature "
    "learning for networks. KDD.",
    "Hartigan, 1969": "Hartigan, J. A. (1969). Using subsample values as typical values. Journal "
    "of the American Statistical Association, 64.",
    "Krackhardt, 1987": "Krackhardt, D. (1987). QAP partialling as a test of spuriousness. Social "
    "Networks, 9.",
    "Le and Mikolov, 2014": "Le, Q., and Mikolov, T. (2014). Distributed representations of "
    "sentences and documents. ICML.",
    "Maslov and Sneppen, 2002": "Maslov, S., and Sneppen, K. (2002). Specificity and stability in "
    "topology of protein networks. Science, 296.",
    "Mikolov et al., 2013": "Mikolov, T., Sutskever, I., Chen, K., Corrado, G., and Dean, J. "
    "(2013). Distributed representations of words and phrases and their compositionality. NeurIPS.",
    "Newcombe, 1998": "Newcombe, R. G. (1998). Interval estimation for the difference between "
    "independent proportions: Comparison of eleven methods. Statistics in Medicine, 17.",
    "Sen et al., 2008": "Sen, P., Namata, G., Bilgic, M., Getoor, L., Gallagher, B., and "
    "Eliassi-Rad, T. (2008). Collective classification in network data. AI Magazine, 29.",
    "Veličković et al., 2018": "Veličković, P., Cucurull, G., Casanova, A., Romero, A., Liò, P., "
    "and Bengio, Y. (2018). Graph attention networks. ICLR.",
    "Wolpert, 1992": "Wolpert, D. H. (1992). Stacked generalization. Neural Networks, 5.",
    "Zeng et al., 2018": "Zeng, Z., Liu, X., and Song, Y. (2018). Biased random walk based social "
    "regularization for word embeddings. IJCAI.",
    "Zhou et al., 2004": "Zhou, D., Bousquet, O., Lal, T. N., Weston, J., and Schölkopf, B. "
    "(2004). Learning with local and global consistency. NeurIPS.",
    "Zrnic and Candès, 2024": "Zrnic, T., and Candès, E. J. (2024). Cross-prediction-powered "
    "inference. Proceedings of the National Academy of Sciences, 121.",
}
_RUNGS = {
    TEXT: "From the text alone",
    AUTHOR: "With the models of the author added",
    NETWORK: "With the models of the network added",
    CONTROL: "In that control",
}
_SPLITS = {
    "own": "We kept the corpus's own split",
    "author": "We split the posts by author",
    "post": "We split the posts at random",
    "time": "We split the posts by time",
}


def methods_of(results: Json) -> list[str]:
    """Returns the methods paragraph, followed by its references."""
    models = _classifiers if results["command"] == "run" else _embeddings
    sentences = [*_data(results), *models(results), *_significance_test(results)]
    return with_references([*sentences, f"We used jaxsocial {results['versions']['jaxsocial']}."])


def with_references(sentences: Iterable[str | None]) -> list[str]:
    text = " ".join(filter(None, sentences))
    cited = re.sub(r" \((\d{4})\)", r", \1", text)
    return [text, *(reference for name, reference in _REFERENCES.items() if name in cited)]


def _data(results: Json) -> Iterator[str]:
    data, config, graph = results["data"], results["config"], results["data"]["graph"]
    posts = f"{data['posts']:,} labelled posts by {data['authors']:,} authors"
    yield (
        f"The {'simulated ' * data['simulated']}corpus has {posts}"
        + f", {data['timeline_posts']:,} unlabelled posts" * bool(data["timeline_posts"])
        + f", and a graph of {graph['nodes']:,} users and {graph['edges']:,} edges"
        * bool(graph["edges"])
        + "."
    )
    if data["posts"]:
        sizes = ", ".join(f"{name} {size:,}" for name, size in data["splits"].items())
        how = _SPLITS.get(data.get("split", ""), "The posts were split")
        folds = f" into {config['folds']} folds for cross-validation" if config["folds"] else ""
        is_ours = data.get("split", "own") != "own" and not is_from_0_2(results)
        yield f"{how}{folds}{', with no text in two parts' * is_ours} ({sizes})."


def _classifiers(results: Json) -> Iterator[str]:
    models = results["models"]
    neural = {name: record for name, record in models.items() if "validation_curves" in record}
    if neural:
        yield from _neural_models(results, neural)
    yield from (model_meaning(name, results) for name in models if name not in neural)
    changed = ExtensionsConfig().replacing(results["config"]).changes()
    if options := [f"{name}={value}" for name, value in changed.items() if name != "text_encoder"]:
        yield f"Further options were {', '.join(options)}."
    rungs = {
        name: {member: weight for member, weight in rung["weights"].items() if weight}
        for name, rung in results.get("evidence", {}).get("rungs", {}).items()
    }
    if rungs or BEST in models:
        yield stacking_meaning(results)
    if rungs:
        yield from _rungs(results, rungs)
    members = [name for record in models.values() for name in members_of(record)]
    members += [name for weights in rungs.values() for name in weights]
    if not is_from_0_2(results):  # whose members were other models under the same names
        yield from (model_meaning(n, results) for n in dict.fromkeys(members) if n not in models)


def _neural_models(results: Json, models: Json) -> Iterator[str]:
    config = results["config"]
    words = "pretrained" if config["word_vectors"] else "word2vec (Mikolov et al., 2013)"
    reader = f"a BiLSTM of {config['lstm_units']} units in each direction, over {words} vectors"
    if encoder := config["text_encoder"]:
        manner = "fine-tuned" if config["finetune"] else "frozen"
        reader = f"a {manner} transformer ({PurePath(encoder).name})"
    yield f"Following Del Tredici et al. (2019), the neural models read a post with {reader}."
    for name, record in models.items():
        if name in USER_VECTORS:
            yield model_meaning(name, results)
        elif name in ("gat", "labels"):
            own = {**config, **record.get("chosen", {})}
            vector = USER_VECTORS.get(own["gat_vectors"], "a vector")
            yield (
                f"{model_title(name)} attends over the author's neighbours (Veličković et al., "
                f"2018; {own['gat_heads']} heads of {own['gat_units']} units), each represented "
                f"by {vector if name == 'gat' else 'their training labels'}."
            )
    if any("validation_with_authors_hidden" in record for record in models.values()):
        yield (
            "The models with user vectors also classified each post with its author hidden, in "
            "training and for early stopping."
        )
    fixed = f"batches of {config['batch_size']}, dropout {config['dropout']:g}, L2 {config['l2']:g}"
    settings = "other settings searched on validation" if config["search"] else fixed
    yield (
        f"Each was trained from {len(results['seeds'])} seeds with Adam (learning rate "
        f"{config['learning_rate']:g}; {settings}) for at most {config['max_epochs']} epochs, "
        "with early stopping on validation."
    )


def _rungs(results: Json, rungs: Json) -> Iterator[str]:
    """Describes the verdict's stacked models, from each one's weights by member."""
    config = results["config"]
    averaged = ", averaged over the test folds" * bool(config["folds"] and not config["fold"])
    yield (
        "To measure what the network adds, we compared nested stacked models. A member's weight "
        f"is given as its share of the spread of the stacked logits{averaged}."
    )
    for name, weights in rungs.items():
        if name == CONTROL:
            change = "with the user vectors permuted"
            if results["data"]["graph"]["edges"]:
                change = "with the authors permuted among nodes of like degree (Krackhardt, 1987)"
            if results["data"]["graph"]["edges"] and is_before_0_4(results):
                change = "on a degree-preserving rewiring of the graph (Maslov and Sneppen, 2002)"
                change += ", with the user vectors permuted" * bool(config["user_vectors"])
            yield f"As a control, the models of the network were trained again {change}."
        members = [f"{model_title(member)} ({percent(one)})" for member, one in weights.items()]
        yield f"{_RUNGS[name]}, stacking gave weight to {listed(members) or 'no model'}."


def _embeddings(results: Json) -> Iterator[str]:
    config = results["config"] | results.get("fitted", {})
    models = results["models"]
    yield (
        f"We trained {', '.join(map(method_title, models))} (Zeng et al., 2018) from "
        f"{len(results['seeds'])} seeds: CBOW (Mikolov et al., 2013) of {config['dimensions']} "
        f"dimensions, with window {config['window']}, {config['negatives']} negatives, subsampling "
        f"{config['subsampling']:g} and {config['epochs']} epochs."
    )
    if lambdas := [
        f"{record['lambda']:g} for {method_title(method)}"
        for method, record in models.items()
        if record["lambda"] is not None
    ]:
        yield f"The regulariser's weight λ was {', '.join(lambdas)}."
    if results["metric"]:
        yield "A logistic regression predicted a post's label from its words' and author's vectors."
        if (
            any("user_scale" in record for record in models.values())
            and config["user_scale"] is None
        ):
            yield "The author's vector was scaled by a factor that was chosen on validation."
    gains = results.get("evidence", {}).get("verdict", {}).get("friends", {}).get("comparisons", ())
    if gains:
        permuted = ", and with the authors permuted among nodes of like degree (Krackhardt, 1987)"
        yield f"The best method was trained again with λ = 0{permuted * (CONTROL in gains)}."


def _significance_test(results: Json) -> Iterator[str]:
    evidence = results.get("evidence", {})
    if "gain" in evidence.get("verdict", {}):
        yield (
            f"Differences in {results['metric']} were tested by a two-sided paired permutation "
            f"test, clustered by author ({evidence['bootstrap']['authors']:,} test authors), and "
            "95% intervals follow from the same permutations (Hartigan, 1969)."
        )
