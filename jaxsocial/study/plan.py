"""Decides what a study will train, and finds every mistake before anything is written."""

from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.reads import Reads
from jaxsocial.embeddings.word_lookup import given_words
from jaxsocial.errors import InputError
from jaxsocial.estimators.table import BEST, BEST_TEXT, ESTIMATORS, NETWORK, estimator_of
from jaxsocial.estimators.text_encoders import AUTO, load_encoder
from jaxsocial.graph.arcs import edge_weights_of
from jaxsocial.runtime.hosts import failing_together
from jaxsocial.store.steps import digest_of
from jaxsocial.store.workdir import Workdir
from jaxsocial.study.baseline import given_baseline
from jaxsocial.study.compatibility import DIGEST_NAMES, models_in
from jaxsocial.study.config import StudyConfig
from jaxsocial.study.data import StudyData
from jaxsocial.study.job import open_job, stored_job, unsaved_context
from jaxsocial.study.results import new_results
from jaxsocial.study.rungs import VERDICT_READS, rung_of
from jaxsocial.study.unread_flags import refuse_unread_flags
from jaxsocial.users.table import GIVEN, user_source


class StudyPlan(NamedTuple):
    config: StudyConfig
    data: StudyData
    workdir: Workdir
    asked: list[str]  # estimators, in the table's order
    results: dict[str, Any]  # for results.json


def plan_study(config: StudyConfig, data: StudyData | None = None) -> StudyPlan:
    stored = stored_job(config.runtime.workdir)
    refuse_unread_flags(config, models_in(stored))
    reads = Reads.union(estimator_of(name, config.models).reads for name in config.named_models)
    known = [name for name in (*config.named_models, *models_in(stored)) if name in ESTIMATORS]
    if config.verdict and NETWORK in {rung_of(name, config.models, True) for name in known}:
        reads |= VERDICT_READS
    elif config.baseline:
        raise InputError("--baseline serves a verdict, which needs a model such as --encoder=gat.")
    reads |= VERDICT_READS if config.learning_curve else Reads.NOTHING
    config, data, workdir = open_job(config, data, reads, config.encoder or ())
    with failing_together():
        return _plan(config, data, workdir)


def _plan(config: StudyConfig, data: StudyData, workdir: Workdir) -> StudyPlan:
    _check_data(config, data)
    asked, skipped = _choose_estimators(config, data)
    data.note_seen_authors()
    given_baseline(config, data)  # so that a mistake in it is found before training
    if config.models.extensions.without_text:
        data.notes.add("With --without_text, the models named LING+ read the author alone.")
    results = new_results(config, data, skipped)
    results["data"] |= _digests(config, data)
    return StudyPlan(config, data, workdir, asked, results)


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


def _choose_estimators(config: StudyConfig, data: StudyData) -> tuple[list[str], dict[str, str]]:
    """Also gives why others are skipped. One that was asked for by name must be able to run."""
    wanted, skipped = config.named_models, {}
    if BEST in wanted and data.corpus.graph.edge_count:
        wanted.insert(wanted.index(BEST), BEST_TEXT)
    for name in wanted:
        if why := estimator_of(name, config.models).obstacle(data.corpus, data.split):
            if name in (config.encoder or ()):
                raise InputError(
                    f"--encoder={name} cannot run: {why}. --encoder=ling reads the text alone, and "
                    "--encoder=all runs whatever the corpus allows."
                )
            skipped[name] = why
    for name, why in skipped.items():
        data.notes.add(f"Skipping {name}: {why}.")
    return [name for name in wanted if name not in skipped] or ["ling"], skipped


def _digests(config: StudyConfig, data: StudyData) -> dict[str, Any]:
    """Of what the dataset's own digest leaves out, so that other content continues no job."""
    corpus, split, models = data.corpus, data.split, config.models
    context, encoder, extra = (
        unsaved_context(config, data.notes),
        models.extensions.text_encoder,
        {},
    )
    if corpus.topics is not None:
        extra["topics"] = digest_of(corpus.topics)
    if corpus.arc_weights is not None:
        what = "edge weights" if Reads.WEIGHTS in data.reads else "directions"
        extra[what] = digest_of(corpus.arc_weights)
    if Reads.TYPES in Reads.union(estimator_of(one, models).reads for one in config.named_models):
        extra["edge types"] = digest_of(corpus.graph.types, corpus.graph.relations)
    if encoder and encoder.lower() != AUTO:
        extra[DIGEST_NAMES["text_encoder"]] = load_encoder(models, corpus, split)[0].digest
    if not (given := user_source(GIVEN, models.users)).obstacle(corpus, split):
        extra[DIGEST_NAMES["user_vectors"]] = digest_of(
            given.lookup(corpus, split, context).table.values
        )
    digests: dict[str, Any] = {"extra_digests": extra} if extra else {}
    if file := models.classifier.word_vectors:
        digests["word_vectors_digest"] = digest_of(
            given_words(file, corpus, split, context).table.values
        )
    return digests
