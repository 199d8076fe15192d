"""Decides what a study will train, and finds every mistake before anything is written."""

import numpy as np

from jaxsocial.data.reads import Reads
from jaxsocial.embeddings.word_lookup import given_words
from jaxsocial.errors import InputError
from jaxsocial.estimators.table import BEST, BEST_TEXT, NETWORK, RUNGS, estimator_of
from jaxsocial.estimators.text_encoders import AUTO, load_encoder
from jaxsocial.graph.arcs import edge_weights_of
from jaxsocial.runtime.hosts import failing_together
from jaxsocial.store.records import Digests
from jaxsocial.store.steps import digest_of
from jaxsocial.study.claim import DIGEST_NAMES
from jaxsocial.study.config import StudyConfig
from jaxsocial.study.data import StudyData
from jaxsocial.study.job import StudyJob, open_job
from jaxsocial.study.rungs import own_models
from jaxsocial.study.verdict.baseline import given_baseline
from jaxsocial.users.table import GIVEN, user_source


def plan_study(config: StudyConfig, data: StudyData | None = None) -> StudyJob:
    job: StudyJob = open_job(config, data)
    with failing_together():
        _check_data(config, job.data)
        _choose_models(job)
        job.data.note_seen_authors()
        given_baseline(job)  # so that a mistake in it is found before training
        if config.models.extensions.without_text:
            job.data.notes.add("With --without_text, the models named LING+ read the author alone.")
        job.digests = _digests(job)
    return job


def _check_data(config: StudyConfig, data: StudyData) -> None:
    if not data.dataset.posts:
        raise InputError(
            f"--data={config.corpus.data}: no post has a 'label' column with a value. "
            "--label_column names another column."
        )
    corpus, train = data.corpus, data.split.train.rows
    if not corpus.documents.lengths[train].any():
        raise InputError(f"--data={config.corpus.data}: no training post has any text.")
    if config.models.extensions.topic and not any(corpus.posts(train).topics or ()):
        raise InputError("--topic: no training post has one. --topic_column names their column.")
    if config.models.users.edge_types and corpus.graph.edge_count and len(corpus.graph.types) < 2:
        data.notes.add(
            "Warning: all edges are of one type, so --edge_types changes nothing. The types need a "
            "column named type, or --type_column."
        )
    is_weighted = config.models.users.edge_weights and corpus.graph.edge_count
    if is_weighted and not np.ptp(edge_weights_of(corpus.arc_weights_or_ones)):
        data.notes.add(
            "Warning: all edges weigh the same, so --edge_weights changes nothing. The weights "
            "need a column named weight, or --weight_column."
        )


def _choose_models(job: StudyJob) -> None:
    """Skips the models that cannot run on the corpus, unless the command names them."""
    config, data, skipped = job.config, job.data, {}
    for name in (name for name in config.named_models if name != BEST):
        if why := estimator_of(name, config.models).obstacle(data.corpus, data.split):
            if name in (config.encoder or ()):
                raise InputError(
                    f"--encoder={name} cannot run: {why}. --encoder=ling reads the text alone, and "
                    "--encoder=all runs whatever the corpus allows."
                )
            skipped[name] = why
            data.notes.add(f"Skipping {name}: {why}.")
    job.asked = [name for name in config.named_models if name not in skipped] or ["ling"]
    job.skipped = skipped
    if BEST in job.asked or (config.verdict and own_models(job, NETWORK)):
        job.rung_folders = *RUNGS, BEST_TEXT


def _digests(job: StudyJob) -> Digests:
    """Adds digests of all that the job reads and that the dataset's own digest leaves out."""
    corpus, split, settings = job.data.corpus, job.data.split, job.config.models
    reads, network = job.data.reads, job.data.dataset.network
    extra = (
        {} if corpus.topics is None else {"topics": digest_of(corpus.topics[: corpus.post_count])}
    )
    extra["labelled accounts"] = digest_of(split.accounts)
    for number, (_, graph, weights) in enumerate([(None, *network[:2]), *network.arrivals]):
        period = f" in period {number} of the test" if number else ""
        if Reads.TYPES in reads:
            extra[f"edge types{period}"] = digest_of(graph.types, graph.relations)
        if weights is not None:
            extra[f"directions{period}"] = digest_of((weights > 0).astype(np.float32))
        if weights is not None and Reads.WEIGHTS in reads:
            extra[f"edge weights{period}"] = digest_of(weights)
    if (settings.extensions.text_encoder or AUTO).lower() != AUTO:
        extra[DIGEST_NAMES["text_encoder"]] = load_encoder(settings, corpus, split)[0].digest
    if not (given := user_source(GIVEN, settings.users)).obstacle(corpus, split):
        users = given.lookup(corpus, split, job.context)
        extra[DIGEST_NAMES["user_vectors"]] = digest_of(users.table.values)
    file = settings.classifier.word_vectors
    words = file and digest_of(given_words(file, corpus, split, job.context).table.values)
    return job.digests._replace(word_vectors=words, extra=extra)
