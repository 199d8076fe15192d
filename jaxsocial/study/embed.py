"""Paper B's experiments on one corpus: train each method's seeds, score them, store everything."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.data.dataset import SPLITS
from jaxsocial.data.split import Subset
from jaxsocial.embeddings.config import METHODS, SocializedConfig
from jaxsocial.embeddings.embedder import Embedder, trial_of
from jaxsocial.embeddings.socialized import Embedding
from jaxsocial.embeddings.stored import save_embeddings
from jaxsocial.embeddings.walk_search import search_walks
from jaxsocial.errors import InputError
from jaxsocial.evaluation.significance import welch_test
from jaxsocial.report.writing import write_analysis_and_report
from jaxsocial.runtime.hosts import failing_together
from jaxsocial.runtime.progress import log
from jaxsocial.store.files import replacing
from jaxsocial.study.config import EmbedConfig
from jaxsocial.study.data import StudyData
from jaxsocial.study.embedding_scores import EmbeddingScores, sampled_parts
from jaxsocial.study.inspection import user_space
from jaxsocial.study.job import claimed, has_finished, unsaved_context, workdir_of
from jaxsocial.study.results import environment, new_results
from jaxsocial.study.user_attention import add_attention_scores
from jaxsocial.training.outcome import for_every_seed, note_divergence


def run_embedding_study(
    config: EmbedConfig, data: StudyData | None = None
) -> tuple[dict[str, Any], Path]:
    """Returns the content of results.json, and the workdir. Both grow as each model ends."""
    with failing_together():
        data = data or StudyData.load(config.corpus, config.runtime.cache)
        embedder, test, asked, results = _plan(config, data)
    workdir = workdir_of(config, data.dataset, config.method)
    with claimed(workdir, config, data, [*asked, *(config.attention or ())], results) as context:
        embedder = embedder.saving_in(context)
        models, settings = results["models"], config.socialized
        methods = [name for name in METHODS if name in (*asked, *models)]
        if config.search:
            settings, results["grids"] = search_walks(embedder, config.grids, methods)
        for method in methods:
            if not has_finished(method, results, workdir.holds(method)):
                record, runs = _train_and_score(embedder, method, settings, test)
                save_embeddings(workdir, method, embedder, settings, runs, data.dataset.simulated)
                del runs  # every seed's tables
                models[method] = record | environment(results)
            models[method] = models.pop(method)  # keeps the paper's order
            _compare_with_swe(models)
            workdir.write_results(results)
        add_attention_scores(results, embedder, test, workdir, config)
        if config.search:
            workdir.at("figure1.png", lambda path: _write_figure(path, results))
        if config.report:
            social = [name for name in models if name != "w2v"][-1:]
            users = {name: workdir.load(name).arrays["users"][0] for name in social}
            spaces = {name: user_space(data.dataset, one) for name, one in users.items()}
            write_analysis_and_report(workdir, results, {"user_spaces": spaces})
    return results, workdir.path


def _plan(
    config: EmbedConfig, data: StudyData
) -> tuple[Embedder, Subset, list[str], dict[str, Any]]:
    """Finds every mistake in the input before anything is written."""
    probed, test = sampled_parts(data, config.share)
    context = unsaved_context(config, data.notes)
    embedder = Embedder(data.corpus, data.split, config.socialized, context, probed)
    if not data.dataset.posts:
        if config.attention or config.search or len(config.socialized.lambda_ or ()) > 1:
            raise InputError(
                "--attention, --search and a choice of --lambda need labels, and no post has one."
            )
        data.notes.add("No post has a label: vectors are written, but not scored.")
    asked, skipped = _choose_methods(config, embedder)
    results = new_results(config, data, skipped)
    results["vocabulary"] = len(embedder.vocabulary)
    if data.dataset.posts:
        sizes = map(len, (probed.train, probed.validation, test))
        results["probed_posts"] = dict(zip(SPLITS, sizes, strict=True))
        results["groups"] = EmbeddingScores(embedder.probing, test).describe_groups()
    return embedder, test, asked, results


def _choose_methods(config: EmbedConfig, embedder: Embedder) -> tuple[list[str], dict[str, str]]:
    # Table 6's first rows read w2v's word vectors.
    asked = (*config.method, "w2v") if config.attention else config.method
    wanted = [name for name in METHODS if {name, "all"} & set(asked)]
    skipped = {name: why for name in wanted if (why := embedder.obstacle(name))}
    for name, why in skipped.items():
        if name in asked or name == "w2v":
            raise InputError(f"--method={name} cannot run: {why}.")
        embedder.context.notes.add(f"Skipping {name}: {why}.")
    methods = [name for name in wanted if name not in skipped]
    if config.search and not set(methods) - {"w2v", "swe"}:
        raise InputError("--search chooses the walks' settings, so it needs frw, srw or brw.")
    return methods, skipped


def _train_and_score(
    embedder: Embedder, method: str, settings: SocializedConfig, test: Subset
) -> tuple[dict[str, Any], dict[int, Embedding]]:
    """Its record, and the embedding of each seed that did not diverge."""
    log.info("Training %s", method)
    began, seeds = time.monotonic(), embedder.context.seeds
    record = embedder.choose_lambda(method, settings)
    trials = [trial_of(settings, seed, record["lambda"] or 0.0) for seed in seeds]
    runs = dict(zip(seeds, embedder.train(method, settings, trials), strict=True))
    kept = {seed: run for seed, run in runs.items() if run}
    usable, embeddings = list(kept), list(kept.values())
    diverged = [seed for seed in seeds if not runs[seed]]
    note_divergence(method, diverged, usable, "--cbow_learning_rate", embedder.context.notes)

    by_seed: dict[str, Any] = {"losses": [embedding.losses for embedding in embeddings]}
    record |= {"validation": [], "test": [], "epochs": [settings.epochs] * len(seeds)}
    if users := [one.users for one in embeddings if one.users is not None]:
        friends, strangers = zip(*(embedder.check_users(method, one) for one in users), strict=True)
        by_seed |= {"friend_cosine": friends, "stranger_cosine": strangers}
        record["users_with_vector"] = int(np.sum(users[0].any(axis=1)))
    if len(test):
        scores, overall = EmbeddingScores(embedder.probing, test).scores(
            method, kept, embedder.context
        )
        by_seed, record = by_seed | scores, record | overall
    record |= {
        **{name: for_every_seed(values, usable, seeds) for name, values in by_seed.items()},
        "resumed_from": embedder.resumed_from.get(method, settings.epochs),
        "diverged_seeds": diverged,
        "seconds": round(time.monotonic() - began, 1),
    }
    return record, kept


def _write_figure(path: Path, results: Mapping[str, Any]) -> None:
    from jaxsocial.report.heat_maps import figure_1  # matplotlib is slow to import

    with replacing(path) as partial:
        partial.write_bytes(figure_1(results))


def _compare_with_swe(models: Mapping[str, dict[str, Any]]) -> None:
    baseline = models.get("swe", {}).get("samples", {})
    for name, record in models.items():
        if name != "swe" and baseline:
            record["samples_against_swe"] = {
                group: welch_test(record["samples"][group], scores)._asdict()
                for group, scores in baseline.items()
            }
