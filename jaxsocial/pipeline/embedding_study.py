"""Paper B's experiments on one corpus: train each method's seeds, score them, store everything."""

import dataclasses
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.config import METHODS, EmbedConfig, SocializedConfig
from jaxsocial.embeddings.socialized import Embedding
from jaxsocial.embeddings.vector_files import write_vectors
from jaxsocial.errors import InputError
from jaxsocial.evaluation.significance import welch_test
from jaxsocial.pipeline import workdir as workdirs
from jaxsocial.pipeline.attention_study import attention_scores
from jaxsocial.pipeline.embedder import Embedder
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.trained import TrainedModel
from jaxsocial.pipeline.walk_search import search_walks
from jaxsocial.runtime.devices import mesh_for
from jaxsocial.runtime.progress import log


def run_embedding_study(config: EmbedConfig) -> tuple[dict[str, Any], Path]:
    """Returns the content of results.json, and the workdir. Both grow as each model ends."""
    inputs = Inputs.load(config.corpus)
    embedder, labelled = (
        Embedder(inputs, config.socialized, config.share),
        bool(inputs.corpus.posts),
    )
    if not labelled:
        if config.attention or config.search or len(config.socialized.lambda_ or ()) > 1:
            raise InputError(
                "--attention, --search and a choice of --lambda need labels, and no post has one."
            )
        inputs.notes.add("No post has a label: vectors are written, but not scored.")
    methods, skipped = _choose_methods(config, embedder)
    results = workdirs.new_results("embed", config, inputs, skipped)
    results["vocabulary"] = len(embedder.vocabulary)
    results["devices"] = mesh_for(config.seeds).size
    if labelled:
        results["probed_posts"] = {name: len(x) for name, x in embedder.probing.splits.items()}
        results["groups"] = embedder.probing.describe_groups()
    workdir = workdirs.claim_workdir(results, config.method, methods)

    settings = config.socialized
    if config.search:
        settings, results["grids"] = search_walks(embedder, config.grids, methods)
    first_seeds = {}
    for method in methods:
        began = time.monotonic()
        log.info("Training %s", method)
        embeddings, record = _train_and_score(embedder, method, settings, config.seed_numbers)
        _store(workdir / method, embedder, settings, config.seed_numbers, embeddings)
        results["models"][method] = record | {"seconds": round(time.monotonic() - began, 1)}
        _compare_with_swe(results["models"])
        workdirs.write_results(workdir, results)
        if config.attention:
            first_seeds[method] = embeddings[0]
    if config.attention:
        for architecture, name, record in attention_scores(embedder, first_seeds, config):
            results.setdefault("attention", {}).setdefault(architecture, {})[name] = record
            workdirs.write_results(workdir, results)
    return results, workdir


def _choose_methods(config: EmbedConfig, embedder: Embedder) -> tuple[list[str], dict[str, str]]:
    # Table 6's first rows read w2v's word vectors.
    asked = (*config.method, "w2v") if config.attention else config.method
    wanted = [name for name in METHODS if {name, "all"} & set(asked)]
    skipped = {name: why for name in wanted if (why := embedder.obstacle(name))}
    for name, why in skipped.items():
        if name in asked or name == "w2v":
            raise InputError(f"--method={name} cannot run: {why}.")
        embedder.inputs.notes.add(f"Skipping {name}: {why}.")
    methods = [name for name in wanted if name not in skipped]
    if config.search and not set(methods) - {"w2v", "swe"}:
        raise InputError("--search chooses the walks' settings, so it needs frw, srw or brw.")
    return methods, skipped


def _train_and_score(
    embedder: Embedder, method: str, settings: SocializedConfig, seeds: Sequence[int]
) -> tuple[list[Embedding], dict[str, Any]]:
    choice = embedder.choose_lambda(method, settings)
    embeddings = embedder.train_seeds(method, settings, choice, seeds)
    record = choice.record | {
        "validation": [],
        "test": [],
        "epochs": [settings.epochs] * len(seeds),
        "resumed_from": 0,
        "losses": [embedding.losses for embedding in embeddings],
    }
    if users := [one.users for one in embeddings if one.users is not None]:
        friends, strangers = zip(*(embedder.check_users(method, one) for one in users), strict=True)
        record |= {"friend_cosine": friends, "stranger_cosine": strangers}
        record["users_with_vector"] = int(np.sum(users[0].any(axis=1)))
    if embedder.inputs.corpus.posts:
        record |= embedder.probing.scores(embeddings)
        record["walk_shares"] = embedder.probing.walk_shares(embeddings) if users else {}
    return embeddings, record


def _store(
    folder: Path,
    embedder: Embedder,
    settings: SocializedConfig,
    seeds: Sequence[int],
    embeddings: Sequence[Embedding],
) -> None:
    corpus, first = embedder.inputs.corpus, embeddings[0]
    write_vectors(folder / "words.txt", embedder.vocabulary, first.words)
    tables = ["words", "outputs"]
    if first.users is not None:
        tables.append("users")
        reached = np.flatnonzero(first.users.any(axis=1))
        names = [corpus.graph.users[user] for user in reached.tolist()]
        write_vectors(folder / "users.txt", names, first.users[reached])
    description = {
        "method": folder.name,
        "seeds": list(seeds),
        "settings": dataclasses.asdict(settings),
        "vocabulary": list(embedder.vocabulary),
        "users": list(corpus.graph.users) if "users" in tables else None,
        "keep_hashtags": embedder.inputs.config.keep_hashtags,
        "simulated": corpus.simulated,
    }
    arrays = {name: np.stack([getattr(one, name) for one in embeddings]) for name in tables}
    TrainedModel(description, arrays).save(folder / "checkpoint")


def _compare_with_swe(models: Mapping[str, dict[str, Any]]) -> None:
    baseline = models.get("swe", {}).get("samples", {})
    for name, record in models.items():
        if name != "swe" and baseline:
            record["samples_against_swe"] = {
                group: welch_test(record["samples"][group], scores)._asdict()
                for group, scores in baseline.items()
            }
