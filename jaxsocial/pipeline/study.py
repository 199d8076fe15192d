"""Paper A's experiment on one split: train each model's seeds, score them, store everything."""

import shutil
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.config.extensions import BEST, BEST_TEXT
from jaxsocial.config.jobs import StudyConfig
from jaxsocial.errors import InputError
from jaxsocial.evaluation.significance import earned_marks, present, welch_test
from jaxsocial.pipeline.analysis import analyse
from jaxsocial.pipeline.calibration import calibrate
from jaxsocial.pipeline.control import control_of
from jaxsocial.pipeline.encoders import ENCODERS, choose_encoders, probabilities
from jaxsocial.pipeline.evidence import network_model, weigh_evidence
from jaxsocial.pipeline.features import Features
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.neural import apply_neural
from jaxsocial.pipeline.reporting import write_analysis_and_report
from jaxsocial.pipeline.results import environment, new_results
from jaxsocial.pipeline.scored import SCORED, Guesses, score_model, scores_of, stored_guesses
from jaxsocial.pipeline.search_estimate import announce_search
from jaxsocial.pipeline.tested import Tested, held_out
from jaxsocial.pipeline.text_encoders import AUTO
from jaxsocial.pipeline.views import model_views
from jaxsocial.pipeline.workdir import LEXICON, Workdir
from jaxsocial.report.verdict import verdict_of
from jaxsocial.runtime.allocator import release_freed_memory
from jaxsocial.runtime.progress import log
from jaxsocial.store.files import write_csv
from jaxsocial.store.steps import digest_of
from jaxsocial.training.config import PAPER_GRID

_PREDICTIONS = ("id", "model", "seed", "label", "prediction")
_TRIALS = (*PAPER_GRID, "validation", "epochs", "outcome")


class Split(NamedTuple):
    tested: Tested
    views: dict[str, Any]


def plan_study(config: StudyConfig, inputs: Inputs) -> tuple[Features, list[str], dict[str, Any]]:
    """Finds every mistake in the input before anything is written."""
    inputs = inputs.with_extras(config.extras)
    if not inputs.corpus.posts:
        raise InputError(
            f"--data={config.corpus.data}: no post has a 'label' column with a value. "
            "--label_column names another column."
        )
    if not inputs.posts("train").documents.lengths.any():
        raise InputError(f"--data={config.corpus.data}: no training post has any text.")
    if config.extensions.topic and not any(inputs.posts("train").topics or ()):
        raise InputError("--topic: no training post has one. --topic_column names their column.")
    workdir = Workdir.of(config, inputs, config.encoder or ())
    features = Features(inputs, config, workdir)
    asked, skipped = choose_encoders(features)
    inputs.note_seen_authors()
    results = new_results("run", config, inputs, skipped)
    if config.model.word_vectors:
        results["data"]["word_vectors_digest"] = digest_of(features.words.table.values)
    if config.extras:
        results["data"]["extra_digests"] = _extra_digests(features)
    return features, asked, results


def _extra_digests(features: Features) -> dict[str, str]:
    """Of what the corpus's own digest leaves out, so that other content continues no job."""
    inputs, named, digests = features.inputs, features.config.extensions.text_encoder, {}
    if "topics" in inputs.extras:
        digests["topics"] = digest_of([post.topic for post in inputs.corpus.posts])
    if (ties := inputs.corpus.ties) is not None:
        digests["edge weights" if "weights" in inputs.extras else "directions"] = digest_of(ties)
    if named and named.lower() != AUTO:
        digests["weights in its --text_encoder"] = digest_of(features.pretrained)
    return digests


def run_split(
    features: Features,
    asked: Sequence[str],
    results: dict[str, Any],
    candidate: str | None = None,
    with_control: bool = True,
) -> Split:
    """In a claimed workdir. Without a `candidate`, this split's validation names it."""
    config, inputs, workdir = features.config, features.inputs, features.workdir
    if config.model.word_vectors:
        workdir.at(LEXICON, features.lexicon.keep_in)
    models = results["models"]
    wanted = [name for name in ENCODERS if name in (*asked, *models)]
    if {BEST, BEST_TEXT} & {*wanted} and BEST not in asked:
        raise InputError(f"{workdir.path} holds best, so name best in --encoder too.")
    guesses = {
        name: stored_guesses(name, inputs, workdir)
        for name in wanted
        if workdir.has_finished(name, results)
    }
    unfinished = [name for name in wanted if name not in guesses]
    searched = [name for name in unfinished if ENCODERS[name].apply is apply_neural]
    if config.tuning.search and searched:
        announce_search(features, searched)
    posts = held_out(inputs, entropy=np.full(len(inputs.labels("test")), np.nan))
    for name in unfinished:
        models[name], guesses[name] = _train_and_test(name, features)
        release_freed_memory()
        models[name] |= environment(results)
        write_scores(workdir, results, Tested(inputs.metric, posts, guesses, {}))
    guesses = {name: guesses[name] for name in wanted}
    if not unfinished:
        write_scores(workdir, results, Tested(inputs.metric, posts, guesses, {}))

    candidate, controls = candidate or network_model(results), {}
    if candidate and with_control and config.wants_control(models):
        controls[candidate] = control_of(candidate, models[candidate], features)
    views: dict[str, Any] = {}
    if config.report:
        views, entropy = model_views(guesses, candidate, inputs, workdir)
        posts = posts._replace(entropy=entropy)
    return Split(Tested(inputs.metric, posts, guesses, controls), views)


def conclude(workdir: Workdir, results: dict[str, Any], split: Split) -> None:
    candidate = next(iter(split.tested.controls), None) or network_model(results)
    results["evidence"] = weigh_evidence(split.tested, candidate)
    results["evidence"]["verdict"]["sentence"] = " ".join(verdict_of(results))
    workdir.write_results(results)
    if workdir.config.report:
        write_analysis_and_report(workdir, results, analyse(split.tested, results) | split.views)


def write_scores(workdir: Workdir, results: dict[str, Any], tested: Tested) -> None:
    """results.json goes last, because it is what says that a model has finished."""
    models, posts, classes = results["models"], tested.posts, tested.metric.classes
    for name in sorted(models, key=list(ENCODERS).index):
        models[name] = models.pop(name)
    _compare(models)
    predictions = (
        (post, name, seed, classes[label], classes[guess])
        for name in models
        if (guesses := tested.guesses.get(name))
        for seed, run in zip(guesses.seeds, guesses.classes, strict=True)
        for post, label, guess in zip(posts.ids, posts.labels, run, strict=True)
    )
    workdir.at("predictions.csv", lambda path: write_csv(path, _PREDICTIONS, predictions))
    if trials := [
        [name, *("" if trial.get(column) is None else trial[column] for column in _TRIALS)]
        for name, record in models.items()
        for trial in record.get("trials", [])
    ]:
        workdir.at("trials.csv", lambda path: write_csv(path, ("model", *_TRIALS), trials))
    workdir.write_results(results)


def _train_and_test(encoder: str, features: Features) -> tuple[dict[str, Any], Guesses]:
    inputs, config, began = features.inputs, features.config, time.monotonic()
    log.info("Training %s", encoder)
    model, record = ENCODERS[encoder].fit(features)
    seeds = model.description.setdefault("seeds", config.seed_numbers)
    model.description.update(
        encoder=encoder,
        task=config.corpus.task,
        metric=inputs.metric.name,
        classes=list(inputs.corpus.classes),
        keep_hashtags=config.corpus.keep_hashtags,
        simulated=inputs.corpus.simulated,
    )
    if config.extensions.calibrate and encoder not in ("frequency", BEST, BEST_TEXT):
        chances = probabilities(model, inputs.posts("validation"))
        calibrate(model, chances, inputs.labels("validation"))
    features.workdir.at(f"{encoder}/{SCORED}", lambda old: shutil.rmtree(old, ignore_errors=True))
    release_freed_memory()
    features.workdir.save_model(encoder, model)
    release_freed_memory()
    guesses = score_model(encoder, model, inputs, features.workdir)
    record = {
        "resumed_from": 0,
        **record,
        **scores_of(guesses, inputs.labels("test"), inputs.metric, config.seed_numbers),
        "single_class_seeds": inputs.note_single_class(encoder, seeds, guesses.classes),
        "seconds": round(time.monotonic() - began, 1),
    }
    validation = np.mean(present(record["validation"]))
    log.info("%s: validation %.3f, %.0f s", encoder, validation, record["seconds"])
    return record, guesses


def _compare(models: Mapping[str, dict[str, Any]]) -> None:
    for name, record in models.items():
        tests = {
            other: welch_test(record["test"], models[other]["test"])
            for other in models
            if other != name
        }
        record["welch"] = {other: test._asdict() for other, test in tests.items()}
        record["marks"] = earned_marks(name, tests)
