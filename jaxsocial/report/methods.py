"""A paragraph on a job's methods, from its own settings, with the works that it cites."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

from jaxsocial.estimators.config import ExtensionsConfig
from jaxsocial.estimators.table import AUTHOR
from jaxsocial.report.embedding_tables import method_title
from jaxsocial.report.rungs import CONTROL
from jaxsocial.report.terms import model_meanings
from jaxsocial.report.text import model_title
from jaxsocial.store.results import is_from_0_2

Results = Mapping[str, Any]

_REFERENCES = {
    "Del Tredici et al., 2019": "Del Tredici, M., Marcheggiani, D., Schulte im Walde, S., and "
    "Fernández, R. (2019). You shall know a user by the company it keeps: Dynamic representations "
    "for social media users in NLP. EMNLP-IJCNLP.",
    "Grover and Leskovec, 2016": "Grover, A., and Leskovec, J. (2016). node2vec: Scalable feature "
    "learning for networks. KDD.",
    "Hartigan, 1969": "Hartigan, J. A. (1969). Using subsample values as typical values. Journal "
    "of the American Statistical Association, 64.",
    "Huang et al., 2021": "Huang, Q., He, H., Singh, A., Lim, S.-N., and Benson, A. R. (2021). "
    "Combining label propagation and simple models out-performs graph neural networks. ICLR.",
    "Le and Mikolov, 2014": "Le, Q., and Mikolov, T. (2014). Distributed representations of "
    "sentences and documents. ICML.",
    "Maslov and Sneppen, 2002": "Maslov, S., and Sneppen, K. (2002). Specificity and stability in "
    "topology of protein networks. Science, 296.",
    "Mikolov et al., 2013": "Mikolov, T., Sutskever, I., Chen, K., Corrado, G., and Dean, J. "
    "(2013). Distributed representations of words and phrases and their compositionality. NeurIPS.",
    "Veličković et al., 2018": "Veličković, P., Cucurull, G., Casanova, A., Romero, A., Liò, P., "
    "and Bengio, Y. (2018). Graph attention networks. ICLR.",
    "Wolpert, 1992": "Wolpert, D. H. (1992). Stacked generalization. Neural Networks, 5.",
    "Zeng et al., 2018": "Zeng, Z., Liu, X., and Song, Y. (2018). Biased random walk based social "
    "regularization for word embeddings. IJCAI.",
}
_VECTORS = {
    "random": "a trained vector",
    "pv": "Paragraph Vector (Le and Mikolov, 2014)",
    "n2v": "node2vec (Grover and Leskovec, 2016)",
    "swe": "socialized embeddings (Zeng et al., 2018)",
    "brw": "socialized embeddings with biased random walks (Zeng et al., 2018)",
    "vectors": "precomputed vectors",
}
_SPLITS = {
    "own": "We kept the corpus's own split",
    "author": "We split the posts by author",
    "post": "We split the posts at random",
    "time": "We split the posts by time",
}


def methods_of(results: Results) -> list[str]:
    """The paragraph, and then its references."""
    own = _of_classifiers if results["command"] == "run" else _of_embeddings
    sentences = [*_of_data(results), *own(results), *_of_test(results)]
    text = " ".join([*sentences, f"We used jaxsocial {results['versions']['jaxsocial']}."])
    cited = re.sub(r" \((\d{4})\)", r", \1", text)
    return [text, *(reference for name, reference in _REFERENCES.items() if name in cited)]


def _of_data(results: Results) -> Iterator[str]:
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


def _of_classifiers(results: Results) -> Iterator[str]:
    config, models = results["config"], results["models"]
    neural = {name: record for name, record in models.items() if "validation_curves" in record}
    if neural:
        yield from _of_neural_models(config, neural, len(results["seeds"]))
    if others := model_meanings(name for name in models if name not in neural):
        yield others
    changed = ExtensionsConfig().replacing(config).changes()
    if options := [f"{name}={value}" for name, value in changed.items() if name != "text_encoder"]:
        yield f"Further options were {', '.join(options)}."
    if rungs := results.get("evidence", {}).get("rungs"):
        yield from _of_rungs(
            config,
            rungs,
            bool(results["data"]["graph"]["edges"]),
            "baseline" in results["evidence"]["verdict"],
        )


def _of_neural_models(config: Results, models: Results, seeds: int) -> Iterator[str]:
    words = "pretrained" if config["word_vectors"] else "word2vec (Mikolov et al., 2013)"
    reader = f"a BiLSTM of {config['lstm_units']} units in each direction, over {words} vectors"
    if encoder := config["text_encoder"]:
        manner = "fine-tuned" if config["finetune"] else "frozen"
        reader = f"a {manner} transformer ({PurePath(encoder).name})"
    yield f"Following Del Tredici et al. (2019), the neural models read a post with {reader}."
    for name, record in models.items():
        own = {**config, **record.get("chosen", {})}
        if name in _VECTORS:
            yield f"{model_title(name)} represents the author by {_VECTORS[name]}."
        elif name in ("gat", "labels"):
            nodes = _VECTORS.get(own["gat_vectors"], "vectors") if name == "gat" else "their labels"
            yield (
                f"{model_title(name)} attends over the author's neighbours (Veličković et al., "
                f"2018; {own['gat_heads']} heads of {own['gat_units']} units), represented by "
                f"{nodes}."
            )
    fixed = f"batches of {config['batch_size']}, dropout {config['dropout']:g}, L2 {config['l2']:g}"
    settings = "other settings searched on validation" if config["search"] else fixed
    yield (
        f"Each trained from {seeds} seeds with Adam (learning rate {config['learning_rate']:g}; "
        f"{settings}) for at most {config['max_epochs']} epochs, and kept its best on validation."
    )


def _of_rungs(
    config: Results, rungs: Results, has_edges: bool, has_baseline: bool
) -> Iterator[str]:
    brought = " and our own text model's predictions" * has_baseline
    yield (
        "To measure what the network adds, we first stacked (Wolpert, 1992) ridge regressions on "
        "word and character n-grams, hashtags, handles and link hosts with any other text-only "
        f"model{brought}, by their out-of-fold and validation predictions."
    )
    author = "models of the author's identity, and then " * (AUTHOR in rungs)
    quick = (
        ", the propagation of labels (Huang et al., 2021), and "
        "regressions on the author's contacts and the graph's spectrum"
    )
    yield f"To that pool we added {author}the network's models{quick * has_edges}."
    if CONTROL in rungs and not has_edges:
        yield "As a control, those were trained again with the user vectors permuted."
    elif CONTROL in rungs:
        permuted = ", with user vectors permuted" * bool(config["user_vectors"])
        yield (
            "As a control, those were trained again on a degree-preserving rewiring of the graph "
            f"(Maslov and Sneppen, 2002){permuted}."
        )


def _of_embeddings(results: Results) -> Iterator[str]:
    config, models = results["config"] | results.get("fitted", {}), results["models"]
    yield (
        f"We trained {', '.join(map(method_title, models))} (Zeng et al., 2018) from "
        f"{len(results['seeds'])} seeds: CBOW (Mikolov et al., 2013) of {config['dimensions']} "
        f"dimensions, with window {config['window']}, {config['negatives']} negatives, subsampling "
        f"{config['subsampling']:g} and {config['epochs']} epochs."
    )
    if lambdas := [
        f"{one['lambda']:g} for {method_title(n)}"
        for n, one in models.items()
        if one["lambda"] is not None
    ]:
        yield f"The regulariser's weight λ was {', '.join(lambdas)}."
    if results["metric"]:
        yield "A logistic regression predicted a post's label from its words' and author's vectors."


def _of_test(results: Results) -> Iterator[str]:
    evidence = results.get("evidence", {})
    if "gain" in evidence.get("verdict", {}):
        yield (
            f"Differences in {results['metric']} were tested by a two-sided permutation test that "
            f"swaps two sets of predictions for each of the {evidence['bootstrap']['authors']:,} "
            "test authors, and 95% intervals follow from the same permutations (Hartigan, 1969)."
        )
