"""Paper A's experiment on one corpus: train each model's seeds, score them, store everything."""

import csv
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.config import PAPER_GRID, StudyConfig
from jaxsocial.errors import InputError
from jaxsocial.evaluation.metrics import ClassScores, class_scores, confusion_matrix
from jaxsocial.evaluation.significance import earned_marks, present, welch_test
from jaxsocial.pipeline.encoders import ENCODERS, choose_encoders, probabilities
from jaxsocial.pipeline.features import Features
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.neural import apply_neural
from jaxsocial.pipeline.results import environment, new_results
from jaxsocial.pipeline.search_estimate import announce_search
from jaxsocial.pipeline.trained import for_every_seed
from jaxsocial.pipeline.workdir import LEXICON, Workdir, job_inputs
from jaxsocial.runtime.files import write_csv
from jaxsocial.runtime.hosts import failing_together
from jaxsocial.runtime.progress import log
from jaxsocial.runtime.store import digest_of

_PREDICTIONS = ("id", "model", "seed", "label", "prediction")
_TRIALS = (*PAPER_GRID, "validation", "epochs", "outcome")


def run_study(config: StudyConfig, inputs: Inputs | None = None) -> tuple[dict[str, Any], Path]:
    """Returns the content of results.json, and the workdir. Both grow as each model ends."""
    with failing_together():
        features, asked, results = _plan(config, inputs or job_inputs(config))
    workdir = features.workdir
    with workdir.claimed(results):
        if config.model.word_vectors:
            workdir.at(LEXICON, features.lexicon.keep_in)
        models, rows = results["models"], workdir.at("predictions.csv", _stored_predictions)
        unfinished = [
            name
            for name in ENCODERS
            if name in (*asked, *models)
            and not (name in rows and workdir.has_finished(name, results))
        ]
        searched = [name for name in unfinished if ENCODERS[name].apply is apply_neural]
        if config.tuning.search and searched:
            announce_search(features, searched)
        for encoder in unfinished:
            models[encoder], rows[encoder] = _train_and_test(encoder, features)
            models[encoder] |= environment(results)
            _write(workdir, results, rows)
        if not unfinished:
            _write(workdir, results, rows)
    return results, workdir.path


def _plan(config: StudyConfig, inputs: Inputs) -> tuple[Features, list[str], dict[str, Any]]:
    """Finds every mistake in the input before anything is written."""
    if not inputs.corpus.posts:
        raise InputError(
            f"--data={config.corpus.data}: no post has a 'label' column with a value. "
            "--label_column names another column."
        )
    if not inputs.posts("train").documents.lengths.any():
        raise InputError(f"--data={config.corpus.data}: no training post has any text.")
    workdir = Workdir.of(config, inputs, config.encoder or ())
    features = Features(inputs, config, workdir)
    asked, skipped = choose_encoders(features)
    results = new_results("run", config, inputs, skipped)
    if config.model.word_vectors:
        results["data"]["word_vectors_digest"] = digest_of(features.words.table.values)
    return features, asked, results


def _train_and_test(encoder: str, features: Features) -> tuple[dict[str, Any], list[list]]:
    """The model's record, and its rows of predictions.csv."""
    inputs, config, began = features.inputs, features.config, time.monotonic()
    corpus, classes = inputs.corpus, inputs.corpus.classes
    log.info("Training %s", encoder)
    model, record = ENCODERS[encoder].fit(features)
    seeds = model.description.setdefault("seeds", config.seed_numbers)
    model.description.update(
        encoder=encoder,
        task=config.corpus.task,
        metric=inputs.metric.name,
        classes=list(classes),
        keep_hashtags=config.corpus.keep_hashtags,
        simulated=corpus.simulated,
    )
    features.workdir.save_model(encoder, model)

    def listed(values: Sequence[float]) -> list[float | None]:
        return for_every_seed(values, seeds, config.seed_numbers)

    labels = inputs.labels("test")
    predictions = probabilities(model, inputs.posts("test")).argmax(axis=2)
    by_seed = [class_scores(confusion_matrix(labels, run, len(classes))) for run in predictions]
    record = {"resumed_from": 0, **record} | {
        "test": listed([inputs.metric(labels, run) for run in predictions]),
        "single_class_seeds": inputs.note_single_class(encoder, seeds, predictions),
        "per_class": {
            label: dict(zip(ClassScores._fields, map(listed, scores.tolist()), strict=True))
            for label, scores in zip(classes, np.transpose(by_seed), strict=True)
        },
        "seconds": round(time.monotonic() - began, 1),
    }
    validation = np.mean(present(record["validation"]))
    log.info("%s: validation %.3f, %.0f s", encoder, validation, record["seconds"])
    posts = [corpus.posts[position] for position in corpus.splits["test"]]
    return record, [
        [post.id, encoder, seed, post.label, classes[prediction]]
        for seed, run in zip(seeds, predictions, strict=True)
        for post, prediction in zip(posts, run, strict=True)
    ]


def _write(workdir: Workdir, results: dict[str, Any], rows: Mapping[str, list[list]]) -> None:
    """results.json goes last, because it is what says that a model has finished."""
    models = results["models"]
    for name in sorted(models, key=list(ENCODERS).index):
        models[name] = models.pop(name)
    _compare(models)
    predictions = (row for name in models for row in rows.get(name, []))
    workdir.at("predictions.csv", lambda path: write_csv(path, _PREDICTIONS, predictions))
    if trials := [
        [name, *("" if trial.get(column) is None else trial[column] for column in _TRIALS)]
        for name, record in models.items()
        for trial in record.get("trials", [])
    ]:
        workdir.at("trials.csv", lambda path: write_csv(path, ("model", *_TRIALS), trials))
    workdir.write_results(results)


def _stored_predictions(path: Path) -> dict[str, list[list]]:
    rows: dict[str, list[list]] = {}
    if path.exists():
        with path.open(encoding="utf-8", errors="replace", newline="") as file:
            reader = csv.reader(file)
            # A file that a spreadsheet has saved in another shape is made anew.
            if tuple(next(reader, ())) == _PREDICTIONS:
                for row in reader:
                    rows.setdefault("".join(row[1:2]), []).append(row)
    return rows


def _compare(models: Mapping[str, dict[str, Any]]) -> None:
    for name, record in models.items():
        tests = {
            other: welch_test(record["test"], models[other]["test"])
            for other in models
            if other != name
        }
        record["welch"] = {other: test._asdict() for other, test in tests.items()}
        record["marks"] = earned_marks(name, tests)
