"""What a workdir keeps for `predict` and `export`, and the final models of a cross-validation."""

import shutil
from dataclasses import replace

import numpy as np

from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split, Subset
from jaxsocial.data.unscored import held_out_authors
from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.embeddings.word_lookup import lexicon_of
from jaxsocial.estimators.model import Model
from jaxsocial.estimators.table import estimator_of
from jaxsocial.runtime import hosts
from jaxsocial.runtime.allocator import release_freed_memory
from jaxsocial.runtime.progress import Notes, log
from jaxsocial.serving.saved import SavedModel
from jaxsocial.serving.trained_texts import TrainedTexts
from jaxsocial.store.results import FINAL_MODELS
from jaxsocial.store.steps import digest_of
from jaxsocial.store.workdir import LEXICON, SCORED, TRAINED_TEXTS, Workdir
from jaxsocial.study.data import StudyData
from jaxsocial.study.plan import StudyPlan
from jaxsocial.study.scoring import SeedPredictions, save_scored
from jaxsocial.training.context import Context


def save_for_serving(plan: StudyPlan, split: Split, context: Context) -> Lexicon | None:
    """All but the models: the --word_vectors, and a record of the texts that train."""
    file, workdir = plan.config.models.classifier.word_vectors, plan.workdir
    if lexicon := lexicon_of(file, context.cache_folder) if file else None:
        hosts.on_leader(lambda: lexicon.keep_in(workdir.path / LEXICON))
    digests = plan.data.dataset.text_digests.select(
        np.append(split.train.rows, split.validation.rows)
    )
    held_out = () if plan.config.corpus.folds else sorted(held_out_authors(plan.data.dataset.posts))
    workdir.save(TRAINED_TEXTS, TrainedTexts.of(digests, held_out).checkpoint())
    return lexicon


def save_model(name: str, model: Model, data: StudyData, workdir: Workdir) -> None:
    """Its old predictions go first, so that they never stand beside another model."""
    study = data.config.task, data.metric, data.config.keep_hashtags, data.dataset.simulated
    workdir.write(f"{name}/{SCORED}", lambda old: shutil.rmtree(old, ignore_errors=True))
    release_freed_memory()
    workdir.save(name, SavedModel(model, *study).checkpoint())
    release_freed_memory()


def save_final_models(plan: StudyPlan, context: Context) -> None:
    """On the first fold's split, whose test posts now train too. So no score is theirs."""
    config, data, workdir, _, results = plan
    estimators = [estimator_of(name, config.models) for name in results["models"]]
    data = data.having(Reads.union(one.reads for one in estimators))
    rows = np.union1d(data.split.train.rows, data.test.rows)
    train, digest = Subset(rows, data.dataset.labels[rows]), digest_of(data.split.digest, "final")
    split = replace(data.split, train=train, digest=digest)
    save_for_serving(plan, split, context)
    for estimator in estimators:
        log.info("Fitting the final %s, on all posts", name := estimator.name)
        own = replace(context, title=name, notes=Notes(quiet=True))
        model = estimator.fit(data.corpus, split, own).model
        save_model(name, model, data, workdir)
        validation = model.validation_probabilities(data.corpus.posts(split.validation.rows))
        scored = SeedPredictions(model.seeds, validation, model.decision_weights, validation)
        save_scored(name, scored, data, workdir)
    results[FINAL_MODELS] = True
