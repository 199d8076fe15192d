"""Paper B's experiments on one corpus: train each method's seeds, score them, store everything."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from jaxsocial.config.jobs import EmbedConfig
from jaxsocial.embeddings.config import METHODS, SocializedConfig
from jaxsocial.embeddings.socialized import Embedding
from jaxsocial.embeddings.vector_files import write_vectors
from jaxsocial.errors import InputError
from jaxsocial.evaluation.significance import welch_test
from jaxsocial.nn.cbow import CBOWTables
from jaxsocial.pipeline.attention_study import add_attention_scores
from jaxsocial.pipeline.embedder import Embedder, trial_of
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.reporting import write_analysis_and_report
from jaxsocial.pipeline.results import environment, new_results
from jaxsocial.pipeline.trained import TrainedModel, for_every_seed
from jaxsocial.pipeline.views import user_space
from jaxsocial.pipeline.walk_search import search_walks
from jaxsocial.pipeline.workdir import Workdir, job_inputs
from jaxsocial.runtime.hosts import failing_together
from jaxsocial.runtime.progress import log
from jaxsocial.store.checkpoints import load_checkpoint
from jaxsocial.store.files import replacing


def run_embedding_study(
    config: EmbedConfig, inputs: Inputs | None = None
) -> tuple[dict[str, Any], Path]:
    """Returns the content of results.json, and the workdir. Both grow as each model ends."""
    with failing_together():
        embedder, workdir, asked, results = _plan(config, inputs or job_inputs(config))
    with workdir.claimed(results):
        models, settings = results["models"], config.socialized
        methods = [name for name in METHODS if name in (*asked, *models)]
        if config.search:
            settings, results["grids"] = search_walks(embedder, config.grids, methods)
        for method in methods:
            if not workdir.has_finished(method, results):
                models[method] = _train_and_score(embedder, method, settings, workdir)
                models[method] |= environment(results)
            models[method] = models.pop(method)  # keeps the paper's order
            _compare_with_swe(models)
            workdir.write_results(results)
        add_attention_scores(results, embedder, workdir, config)
        if config.search:
            workdir.at("figure1.png", lambda path: _write_figure(path, results))
        if config.report:
            social = [name for name in models if name != "w2v"][-1:]
            users = {name: workdir.load_model(name).arrays["users"][0] for name in social}
            spaces = {name: user_space(embedder.inputs, one) for name, one in users.items()}
            write_analysis_and_report(workdir, results, {"user_spaces": spaces})
    return results, workdir.path


def stored_vectors(workdir: Path, method: str, table: str) -> KeyedVectors:
    """The first seed's `words` or `users`, under names that no file format has changed."""
    description, arrays = load_checkpoint(workdir / method / "checkpoint")
    if table not in arrays:
        raise InputError(f"{method} has no vectors of {table}.")
    names, vectors = description["vocabulary" if table == "words" else table], arrays[table][0]
    reached = np.flatnonzero(vectors.any(axis=1))
    keyed = KeyedVectors(vectors.shape[1])
    keyed.add_vectors([names[row] for row in reached.tolist()], vectors[reached])
    return keyed


def _plan(
    config: EmbedConfig, inputs: Inputs
) -> tuple[Embedder, Workdir, list[str], dict[str, Any]]:
    """Finds every mistake in the input before anything is written."""
    workdir = Workdir.of(config, inputs, config.method)
    embedder = Embedder(inputs, config.socialized, workdir.runner, config.share)
    if not inputs.corpus.posts:
        if config.attention or config.search or len(config.socialized.lambda_ or ()) > 1:
            raise InputError(
                "--attention, --search and a choice of --lambda need labels, and no post has one."
            )
        inputs.notes.add("No post has a label: vectors are written, but not scored.")
    asked, skipped = _choose_methods(config, embedder)
    results = new_results("embed", config, inputs, skipped)
    results["vocabulary"] = len(embedder.vocabulary)
    if inputs.corpus.posts:
        results["probed_posts"] = {name: len(x) for name, x in embedder.probing.splits.items()}
        results["groups"] = embedder.probing.describe_groups()
    return embedder, workdir, asked, results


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
    embedder: Embedder, method: str, settings: SocializedConfig, workdir: Workdir
) -> dict[str, Any]:
    log.info("Training %s", method)
    began, seeds = time.monotonic(), workdir.config.seed_numbers
    record = embedder.choose_lambda(method, settings)
    trials = [trial_of(settings, seed, record["lambda"] or 0.0) for seed in seeds]
    runs = dict(zip(seeds, embedder.train(method, settings, trials), strict=True))
    usable, embeddings = [seed for seed in seeds if runs[seed]], list(filter(None, runs.values()))
    diverged = [seed for seed in seeds if not runs[seed]]
    embedder.inputs.note_divergence(method, diverged, usable, "--cbow_learning_rate")
    workdir.at(method, lambda folder: _write_vectors(folder, embedder, embeddings[0]))
    workdir.save_model(method, _as_model(method, embedder, settings, usable, embeddings))

    by_seed: dict[str, Any] = {"losses": [embedding.losses for embedding in embeddings]}
    record |= {"validation": [], "test": [], "epochs": [settings.epochs] * len(seeds)}
    if users := [one.users for one in embeddings if one.users is not None]:
        friends, strangers = zip(*(embedder.check_users(method, one) for one in users), strict=True)
        by_seed |= {"friend_cosine": friends, "stranger_cosine": strangers}
        record["users_with_vector"] = int(np.sum(users[0].any(axis=1)))
    if embedder.inputs.corpus.posts:
        scores, overall = embedder.probing.scores(
            method, dict(zip(usable, embeddings, strict=True))
        )
        by_seed, record = by_seed | scores, record | overall
    return record | {
        **{name: for_every_seed(values, usable, seeds) for name, values in by_seed.items()},
        "resumed_from": embedder.resumed_from.get(method, settings.epochs),
        "diverged_seeds": diverged,
        "seconds": round(time.monotonic() - began, 1),
    }


def _write_figure(path: Path, results: Mapping[str, Any]) -> None:
    from jaxsocial.report.heat_maps import figure_1  # matplotlib is slow to import

    with replacing(path) as partial:
        partial.write_bytes(figure_1(results))


def _write_vectors(folder: Path, embedder: Embedder, embedding: Embedding) -> None:
    write_vectors(folder / "words.txt", embedder.vocabulary, embedding.words)
    if embedding.users is not None:
        reached = np.flatnonzero(embedding.users.any(axis=1))
        names = [embedder.inputs.corpus.graph.users[user] for user in reached.tolist()]
        write_vectors(folder / "users.txt", names, embedding.users[reached])


def _as_model(
    method: str,
    embedder: Embedder,
    settings: SocializedConfig,
    seeds: list[int],
    embeddings: Sequence[Embedding],
) -> TrainedModel:
    corpus = embedder.inputs.corpus
    tables = [name for name in CBOWTables._fields if getattr(embeddings[0], name) is not None]
    description = {
        "method": method,
        "seeds": seeds,
        "settings": dict(settings.items()),
        "vocabulary": list(embedder.vocabulary),
        "users": list(corpus.graph.users) if "users" in tables else None,
        "keep_hashtags": embedder.inputs.config.keep_hashtags,
        "simulated": corpus.simulated,
    }
    arrays = {name: np.stack([getattr(one, name) for one in embeddings]) for name in tables}
    return TrainedModel(description, arrays)


def _compare_with_swe(models: Mapping[str, dict[str, Any]]) -> None:
    baseline = models.get("swe", {}).get("samples", {})
    for name, record in models.items():
        if name != "swe" and baseline:
            record["samples_against_swe"] = {
                group: welch_test(record["samples"][group], scores)._asdict()
                for group, scores in baseline.items()
            }
