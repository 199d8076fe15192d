"""What a workdir keeps for `predict` and `export`."""

import numpy as np

from jaxsocial.data.split import Split
from jaxsocial.data.unscored import held_out_authors
from jaxsocial.embeddings.word_lookup import lexicon_of
from jaxsocial.estimators.estimator import Fit
from jaxsocial.estimators.model import Model
from jaxsocial.estimators.table import restore_model
from jaxsocial.evaluation.bootstrap import clusters_of
from jaxsocial.runtime import hosts
from jaxsocial.runtime.allocator import release_freed_memory
from jaxsocial.serving.saved import SavedModel
from jaxsocial.serving.trained_texts import TrainedTexts
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.workdir import LEXICON, SCORED, TRAINED_TEXTS
from jaxsocial.study.job import StudyJob
from jaxsocial.study.scoring import Predictions


def save_for_serving(job: StudyJob, split: Split) -> None:
    """Saves all but the models: the --word_vectors, and a record of the texts that train."""
    dataset, workdir = job.data.dataset, job.workdir
    if file := job.config.models.classifier.word_vectors:
        lexicon = lexicon_of(file, job.context.cache_folder)
        hosts.on_leader(lambda: lexicon.keep_in(workdir.path / LEXICON))
    digests = dataset.text_digests.select(np.append(split.train.rows, split.validation.rows))
    held_out = () if job.config.corpus.folds else sorted(held_out_authors(dataset.posts))
    workdir.save(TRAINED_TEXTS, TrainedTexts.of(digests, held_out).checkpoint())


def save_model(job: StudyJob, name: str, model: Model) -> None:
    """Saves a model. Its old predictions go first, so that they never stand beside another."""
    data = job.data
    study = data.config.task, data.metric, data.config.keep_hashtags, data.dataset.simulated
    job.workdir.remove(name, SCORED)
    release_freed_memory()
    job.workdir.save(name, SavedModel(model, *study).checkpoint())
    release_freed_memory()


def saved_model(job: StudyJob, name: str) -> Model:
    return job.in_memory.get(name) or restore_model(job.workdir.load(name))


def save_scored(job: StudyJob, name: str, fit: Fit, test: Predictions | None) -> None:
    """Saves the held-out predictions, with their labels and authors for thresholds."""
    probabilities = np.exp(fit.held_out.log_probabilities)
    validation, count = job.data.split.validation, probabilities.shape[1]
    arrays = {
        "validation": probabilities,
        "validation_labels": validation.labels[:count],
        "validation_authors": clusters_of(job.data.corpus.author_ids(validation.rows[:count])),
    }
    if fit.held_out.alone is not None:
        arrays["validation_alone"] = np.exp(fit.held_out.alone)
    if test:
        authors = clusters_of(job.data.corpus.author_ids(job.data.test.rows))
        arrays |= {"test_labels": job.data.test.labels, "test_authors": authors}
    scored = Checkpoint({"seeds": list(fit.model.seeds)}, {**arrays, **fit.held_out.out_of_fold})
    job.workdir.save(name, scored | test.checkpoint() if test else scored, SCORED)
