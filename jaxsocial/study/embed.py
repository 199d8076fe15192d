"""Paper B's experiments on one corpus: train each method's seeds, score them, store everything."""

import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.data.dataset import SPLITS
from jaxsocial.data.reads import Reads
from jaxsocial.embeddings.config import METHODS, SocializedConfig
from jaxsocial.embeddings.embedder import Embedder, trial_of
from jaxsocial.embeddings.socialized import Embedding
from jaxsocial.embeddings.stored import COUNTS, save_counts, save_embeddings
from jaxsocial.embeddings.walk_search import search_walks
from jaxsocial.errors import InputError
from jaxsocial.evaluation.significance import welch_test
from jaxsocial.report.events import TENSORBOARD, write_events
from jaxsocial.report.verdict import verdict_of
from jaxsocial.report.writing import write_analysis_and_report
from jaxsocial.runtime.hosts import failing_together
from jaxsocial.runtime.progress import log
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.outputs import writing_output
from jaxsocial.store.workdir import CHECKPOINT, SCORED
from jaxsocial.study.all_text import train_on_all_text
from jaxsocial.study.config import EmbedConfig
from jaxsocial.study.data import StudyData
from jaxsocial.study.embedding_evidence import weigh_embeddings
from jaxsocial.study.embedding_scores import EmbeddingScores, sampled_parts
from jaxsocial.study.inspection import network_picture, user_space
from jaxsocial.study.job import claimed, finish, has_finished, open_job, unsaved_context
from jaxsocial.study.results import environment, new_results
from jaxsocial.study.user_attention import add_attention_scores
from jaxsocial.training.outcome import for_every_seed, note_divergence


def run_embedding_study(
    config: EmbedConfig, data: StudyData | None = None
) -> tuple[dict[str, Any], Path]:
    """Returns the content of results.json, and the workdir. Both grow as each model ends."""
    config, data, workdir = open_job(config, data, Reads.NOTHING, config.method)
    with failing_together():
        embedder, scoring, asked, results = _plan(config, data)
    with claimed(workdir, config, data, [*asked, *(config.attention or ())], results) as context:
        embedder = embedder.saving_in(context)
        models, settings = results["models"], embedder.config
        methods = [name for name in METHODS if name in (*asked, *models)]
        if config.search:
            settings, results["grids"] = search_walks(embedder, config.grids, methods)
        for method in methods:
            if not has_finished(method, results, workdir, CHECKPOINT):
                record, runs = _train_and_score(embedder, method, settings, scoring)
                save_embeddings(
                    workdir, method, embedder, settings, runs, data.dataset.simulated, method
                )
                del runs  # every seed's tables
                if (predictions := record.pop("predictions", None)) is not None:
                    workdir.save(method, Checkpoint({}, {"test": predictions}), SCORED)
                workdir.write(
                    f"{TENSORBOARD}/{method}",
                    partial(write_events, record=record, seeds=context.seeds),
                )
                models[method] = record | environment(results)
            models[method] = models.pop(method)  # keeps the paper's order
            _compare_with_swe(models)
            workdir.write_results(results)
        pulls = {
            one: embedder.pull_per_edge(one, settings, models[one]["lambda"]) for one in models
        }
        save_counts(workdir, COUNTS, embedder, pulls)
        if config.all_text:
            train_on_all_text(embedder, settings, results, workdir)
        add_attention_scores(results, embedder, scoring.test, workdir, config)
        if config.search:
            workdir.write("figure1.png", lambda path: _write_figure(path, results))
        results["evidence"] = weigh_embeddings(results, scoring, workdir)
        results["evidence"]["verdict"]["sentence"] = " ".join(verdict_of(results))
        finish(workdir, results)
        if config.report:
            social = [name for name in models if name != "w2v"][-1:]
            users = {name: workdir.load(name).arrays["users"][0] for name in social}
            spaces = {name: user_space(data.dataset, one) for name, one in users.items()}
            write_analysis_and_report(
                workdir, results, {"user_spaces": spaces, "network": network_picture(data.dataset)}
            )
    return results, workdir.path


def _plan(
    config: EmbedConfig, data: StudyData
) -> tuple[Embedder, EmbeddingScores, list[str], dict[str, Any]]:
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
    results["vocabulary"], fitted = len(embedder.vocabulary), embedder.config
    results["fitted"] = {flag: getattr(fitted, flag) for flag in ("epochs", "subsampling")}
    spelled = " ".join(f"--{flag}={value:g}" for flag, value in results["fitted"].items())
    data.notes.add(f"The words train as with {spelled}.")
    is_copy = data.is_copy[np.searchsorted(data.test.rows, test.rows)]
    scoring = EmbeddingScores(embedder.probing, test, is_copy)
    if data.dataset.posts:
        sizes = map(len, (probed.train, probed.validation, test))
        results["probed_posts"] = dict(zip(SPLITS, sizes, strict=True))
        results["groups"] = scoring.describe_groups()
    return embedder, scoring, asked, results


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
    embedder: Embedder, method: str, settings: SocializedConfig, scoring: EmbeddingScores
) -> tuple[dict[str, Any], dict[int, Embedding]]:
    """Its record, and the embedding of each seed that did not diverge."""
    log.info("Training %s", method)
    began, seeds = time.monotonic(), embedder.context.seeds
    notes = embedder.context.notes.record()
    record = embedder.choose_lambda(method, settings)
    trials = [trial_of(settings, seed, record["lambda"] or 0.0) for seed in seeds]
    runs = dict(zip(seeds, embedder.train(method, settings, trials), strict=True))
    kept = {seed: run for seed, run in runs.items() if run}
    usable, embeddings = list(kept), list(kept.values())
    diverged = [seed for seed in seeds if not runs[seed]]
    note_divergence(method, diverged, usable, "--cbow_learning_rate", embedder.context.notes)

    by_seed: dict[str, Any] = {"losses": [embedding.losses for embedding in embeddings]}
    by_seed["word_cosine"] = [embedder.check_words(method, one.words) for one in embeddings]
    record |= {"validation": [], "test": [], "epochs": [settings.epochs] * len(seeds)}
    if users := [one.users for one in embeddings if one.users is not None]:
        friends, strangers = zip(*(embedder.check_users(method, one) for one in users), strict=True)
        by_seed |= {"friend_cosine": friends, "stranger_cosine": strangers}
        record["users_with_vector"] = int(np.sum(users[0].any(axis=1)))
    if len(scoring.test):
        scores, overall = scoring.scores(method, kept, embedder.context)
        by_seed, record = by_seed | scores, record | overall
    record |= {
        **{name: for_every_seed(values, usable, seeds) for name, values in by_seed.items()},
        "resumed_from": embedder.resumed_from.get(method, settings.epochs),
        "diverged_seeds": diverged,
        "notes": [*notes],
        "seconds": round(time.monotonic() - began, 1),
    }
    return record, kept


def _write_figure(path: Path, results: Mapping[str, Any]) -> None:
    from jaxsocial.report.heat_maps import figure_1  # matplotlib is slow to import

    with writing_output(path) as file:
        figure_1(results).savefig(file, format="png", dpi=150)


def _compare_with_swe(models: Mapping[str, dict[str, Any]]) -> None:
    baseline = models.get("swe", {}).get("samples", {})
    for name, record in models.items():
        if name != "swe" and baseline:
            record["samples_against_swe"] = {
                group: welch_test(record["samples"][group], scores)._asdict()
                for group, scores in baseline.items()
            }
