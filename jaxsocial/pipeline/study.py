"""Paper A's experiment on one corpus: train each model's seeds, score them, store everything."""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.config import StudyConfig
from jaxsocial.errors import InputError
from jaxsocial.evaluation.metrics import ClassScores, class_scores, confusion_matrix
from jaxsocial.evaluation.significance import earned_marks, welch_test
from jaxsocial.pipeline import workdir as workdirs
from jaxsocial.pipeline.encoders import ENCODERS, choose_encoders, probabilities
from jaxsocial.pipeline.features import Features
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.runtime.progress import log


def run_study(config: StudyConfig) -> tuple[dict[str, Any], Path]:
    """Returns the content of results.json, and the workdir. Both grow as each model ends."""
    inputs = Inputs.load(config.corpus)
    corpus = inputs.corpus
    if not corpus.posts:
        raise InputError(f"--data={config.corpus.data}: no post has a 'label' column with a value.")
    if not inputs.posts("train").documents.lengths.any():
        raise InputError(f"--data={config.corpus.data}: no training post has any text.")
    features = Features(inputs, config)
    encoders, skipped = choose_encoders(features)
    results = workdirs.new_results("run", config, inputs, skipped)
    if config.model.word_vectors:
        _ = features.words  # a bad file is refused before anything trains
    workdir = workdirs.claim_workdir(results, config.encoder or encoders, encoders)

    predictions: dict[str, np.ndarray] = {}
    for encoder in encoders:
        record, predictions[encoder] = _train_and_test(encoder, features, workdir)
        results["models"][encoder] = record
        results["devices"] = max(results["devices"], record.pop("devices", 1))
        _compare(results["models"])
        header = ("id", "model", "seed", "label", "prediction")
        workdirs.write_csv(workdir / "predictions.csv", header, _rows(features, predictions))
        workdirs.write_results(workdir, results)
    return results, workdir


def _train_and_test(
    encoder: str, features: Features, workdir: Path
) -> tuple[dict[str, Any], np.ndarray]:
    inputs, config, began = features.inputs, features.config, time.monotonic()
    classes = inputs.corpus.classes
    log.info("Training %s", encoder)
    model, record = ENCODERS[encoder].fit(features)
    model.description.update(
        encoder=encoder,
        task=config.corpus.task,
        metric=inputs.metric.name,
        classes=list(classes),
        seeds=config.seed_numbers,
        keep_hashtags=config.corpus.keep_hashtags,
        simulated=inputs.corpus.simulated,
    )
    model.save(workdir / encoder / "checkpoint")

    labels = inputs.labels("test")
    predictions = probabilities(model, inputs.posts("test")).argmax(axis=2)
    by_seed = [class_scores(confusion_matrix(labels, run, len(classes))) for run in predictions]
    one_class = inputs.note_single_class(encoder, config.seed_numbers, predictions)
    record |= {
        "test": [inputs.metric(labels, run) for run in predictions],
        "resumed_from": 0,
        "single_class_seeds": one_class,
        "per_class": {
            label: dict(zip(ClassScores._fields, scores.tolist(), strict=True))
            for label, scores in zip(classes, np.transpose(by_seed), strict=True)
        },
        "seconds": round(time.monotonic() - began, 1),
    }
    log.info(
        "%s: validation %.3f, %.0f s", encoder, np.mean(record["validation"]), record["seconds"]
    )
    return record, predictions


def _compare(models: Mapping[str, dict[str, Any]]) -> None:
    for name, record in models.items():
        tests = {
            other: welch_test(record["test"], models[other]["test"])
            for other in models
            if other != name
        }
        record["welch"] = {other: test._asdict() for other, test in tests.items()}
        record["marks"] = earned_marks(name, tests)


def _rows(features: Features, predictions: Mapping[str, np.ndarray]) -> Iterator[tuple]:
    corpus = features.inputs.corpus
    posts = [corpus.posts[position] for position in corpus.splits["test"]]
    for encoder, runs in predictions.items():
        for seed, run in zip(features.config.seed_numbers, runs, strict=True):
            for post, prediction in zip(posts, run, strict=True):
                yield post.id, encoder, seed, post.label, corpus.classes[prediction]
