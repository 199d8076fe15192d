"""Paper B's experiments on one corpus: train each method's seeds, score them, store everything."""

import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.data.dataset import SPLITS
from jaxsocial.embeddings.config import METHODS, SocializedConfig
from jaxsocial.embeddings.embedder import Embedder
from jaxsocial.embeddings.stored import COUNTS, save_counts, save_embeddings
from jaxsocial.embeddings.walk_search import search_walks
from jaxsocial.errors import InputError
from jaxsocial.evaluation.significance import welch_test
from jaxsocial.report.events import TENSORBOARD, write_events
from jaxsocial.runtime.hosts import failing_together
from jaxsocial.runtime.progress import log
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.outputs import writing_output
from jaxsocial.store.records import EmbeddingRecord
from jaxsocial.store.workdir import CHECKPOINT, SCORED
from jaxsocial.study.claim import claimed
from jaxsocial.study.data import StudyData
from jaxsocial.study.embed.all_text import pulls_of, train_on_all_text
from jaxsocial.study.embed.config import EmbedConfig
from jaxsocial.study.embed.evidence import weigh_embeddings
from jaxsocial.study.embed.scores import EmbeddingScores, sampled_parts
from jaxsocial.study.embed.user_attention import add_attention_scores
from jaxsocial.study.inspection import network_picture, user_space
from jaxsocial.study.job import EmbedJob, open_job
from jaxsocial.training.outcome import for_every_seed, note_divergence


def run_embedding_study(
    config: EmbedConfig, data: StudyData | None = None
) -> tuple[dict[str, Any], Path]:
    """Returns the content of results.json, and the workdir. Both grow as each model ends."""
    job: EmbedJob = open_job(config, data)
    with failing_together():
        embedder, scoring = _plan(job)
    with claimed(job):
        embedder, workdir = embedder.saving_in(job.context), job.workdir
        settings = embedder.config
        methods = [name for name in METHODS if name in (*job.asked, *job.records)]
        if config.search:
            settings, job.sections["grids"] = search_walks(embedder, config.grids, methods)
        checkpoints = (CHECKPOINT, SCORED) if len(scoring.test) else (CHECKPOINT,)
        for method in methods:
            if not job.has_finished(method, *checkpoints):
                job.add_record(method, _train_and_score(job, embedder, method, settings, scoring))
            job.records[method] = job.records.pop(method)  # keeps the paper's order
            _compare_with_swe(job.records)
            job.save()
        save_counts(workdir, COUNTS, embedder, pulls_of(embedder, settings, job))
        if config.all_text:
            train_on_all_text(embedder, settings, job)
        add_attention_scores(job, embedder, scoring.test)
        if config.search:
            workdir.write("figure1.png", lambda path: _write_figure(path, job))
        evidence = weigh_embeddings(job, embedder, settings, scoring.test)
        return job.finish(evidence, partial(_analyse, job)), workdir.path


def _plan(job: EmbedJob) -> tuple[Embedder, EmbeddingScores]:
    """Finds every mistake in the input before anything is written."""
    config, data = job.config, job.data
    probed, test = sampled_parts(data, config.share)
    embedder = Embedder(
        data.corpus, data.split, config.socialized, job.context, probed, config.user_scale
    )
    if not data.dataset.posts:
        if config.attention or config.search or len(config.socialized.lambda_ or ()) > 1:
            raise InputError(
                "--attention, --search and a choice of --lambda need labels, and no post has one."
            )
        data.notes.add("No post has a label: vectors are written, but not scored.")
    methods, job.skipped = _choose_methods(config, embedder)
    job.asked = [*methods, *(config.attention or ())]
    fitted = {"epochs": embedder.config.epochs, "subsampling": embedder.config.subsampling}
    job.sections |= {"vocabulary": len(embedder.vocabulary), "fitted": fitted}
    spelled = " ".join(f"--{flag}={value:g}" for flag, value in fitted.items())
    data.notes.add(f"The words train as with {spelled}.")
    is_copy = data.is_copy[np.searchsorted(data.test.rows, test.rows)]
    scoring = EmbeddingScores(embedder.probing, test, is_copy)
    if data.dataset.posts:
        sizes = map(len, (probed.train, probed.validation, test))
        job.sections["probed_posts"] = dict(zip(SPLITS, sizes, strict=True))
        job.sections["groups"] = scoring.describe_groups()
    return embedder, scoring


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
    job: EmbedJob,
    embedder: Embedder,
    method: str,
    settings: SocializedConfig,
    scoring: EmbeddingScores,
) -> EmbeddingRecord:
    """Trains, scores and saves a method's seeds."""
    log.info("Training %s", method)
    began, seeds = time.monotonic(), embedder.context.seeds
    notes = embedder.context.notes.record()
    record = embedder.choose_lambda(method, settings)
    kept = embedder.train_seeds(method, settings, record["lambda"])
    usable, embeddings = list(kept), list(kept.values())
    diverged = [seed for seed in seeds if seed not in kept]
    note_divergence(method, diverged, usable, "--cbow_learning_rate", embedder.context.notes)

    by_seed: dict[str, Any] = {"losses": [embedding.losses for embedding in embeddings]}
    by_seed["word_cosine"] = [embedder.check_words(method, one.words) for one in embeddings]
    record |= {"validation": [], "test": [], "epochs": [settings.epochs] * len(seeds)}
    if users := [one.users for one in embeddings if one.users is not None]:
        friends, strangers = zip(*(embedder.check_users(method, one) for one in users), strict=True)
        by_seed |= {"friend_cosine": friends, "stranger_cosine": strangers}
        record["users_with_vector"] = int(np.sum(users[0].any(axis=1)))
    if len(scoring.test):
        scores, overall, predictions = scoring.scores(method, kept, embedder.context)
        job.workdir.save(method, Checkpoint({}, {"test": predictions}), SCORED)
        by_seed, record = by_seed | scores, record | overall
    record |= {
        **{name: for_every_seed(values, usable, seeds) for name, values in by_seed.items()},
        "resumed_from": embedder.resumed_from.get(method, settings.epochs),
        "diverged_seeds": diverged,
        "notes": [*notes],
        "seconds": round(time.monotonic() - began, 1),
    }
    save_embeddings(
        job.workdir, method, embedder, settings, kept, job.data.dataset.simulated, method
    )
    job.workdir.write(f"{TENSORBOARD}/{method}", partial(write_events, record=record, seeds=seeds))
    return EmbeddingRecord.from_json(record)


def _analyse(job: EmbedJob) -> dict[str, Any]:
    """Lays out the network, and the last method's user vectors."""
    dataset, social = job.data.dataset, [name for name in job.records if name != "w2v"][-1:]
    users = {name: job.workdir.load(name).arrays["users"][0] for name in social}
    spaces = {name: user_space(dataset, vectors) for name, vectors in users.items()}
    return {"user_spaces": spaces, "network": network_picture(dataset)}


def _write_figure(path: Path, job: EmbedJob) -> None:
    from jaxsocial.report.heat_maps import figure_1  # matplotlib is slow to import

    with writing_output(path) as file:
        figure_1(job.render()).savefig(file, format="png", dpi=150)


def _compare_with_swe(records: Mapping[str, EmbeddingRecord]) -> None:
    baseline = records["swe"].samples if "swe" in records else None
    for name, record in records.items():
        if name != "swe" and baseline and record.samples:
            record.details["samples_against_swe"] = {
                group: welch_test(record.samples[group], scores)._asdict()
                for group, scores in baseline.items()
            }
