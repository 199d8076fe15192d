"""--baseline: the predictions of the user's own text model, which join the verdict's text rung."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from jaxsocial.data.baseline import read_baseline
from jaxsocial.data.corpus import Posts
from jaxsocial.data.reads import Reads
from jaxsocial.errors import InputError
from jaxsocial.estimators.model import Model
from jaxsocial.runtime import hosts
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.records import ModelRecord
from jaxsocial.store.workdir import SCORED
from jaxsocial.study.job import StudyJob
from jaxsocial.study.outcomes import Outcomes
from jaxsocial.study.rungs import Ensemble, validated_member
from jaxsocial.study.scoring import predict_test

BASELINE = "baseline"


@dataclass(frozen=True)
class _Baseline(Model):
    """A table of probabilities by a corpus's rows. It can answer no new post, so none is served."""

    kind, reads = BASELINE, Reads.TEXT

    table: np.ndarray

    def probabilities(self, posts: Posts) -> np.ndarray:
        return self.table[None, posts.rows]

    def state(self) -> Checkpoint:
        return Checkpoint({}, {"table": self.table})

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        return cls([0], state.arrays["table"])


def given_baseline(job: StudyJob) -> Checkpoint | None:
    if not job.config.baseline:
        return None
    data, path = job.data, Path(job.config.baseline).expanduser()
    validation = data.split.validation.rows
    posts = [data.dataset.posts[row] for row in np.append(validation, data.test.rows).tolist()]
    table = read_baseline(path, posts, data.metric.classes, job.config.corpus, data.notes)[None]
    parts = np.split(table, [len(validation)], axis=1)
    return Checkpoint({"seeds": [0]}, dict(zip(("validation", "test"), parts, strict=True)))


def with_baseline(ensemble: Ensemble, outcomes: Outcomes) -> tuple[Ensemble, Outcomes]:
    """Adds the verdict's rungs, which are the saved ones unless there is a baseline."""
    job, data = ensemble.job, ensemble.job.data
    if not (stored := _kept_baseline(job)):
        return ensemble, outcomes._replace(rungs=outcomes.saved_rungs)
    model = _Baseline([0], np.zeros((data.corpus.post_count, len(data.metric.classes))))
    model.table[data.split.validation.rows] = stored.arrays["validation"][0]
    model.table[data.test.rows] = stored.arrays["test"][0]
    validation = stored.arrays["validation"]
    member = validated_member(model, validation, ModelRecord(), ensemble.corpus, ensemble.split)
    ensemble = ensemble.with_baseline(BASELINE, member, model.table)
    rungs = ensemble.predict_test()
    return ensemble, outcomes._replace(rungs=rungs, baseline=predict_test(model, job))


def _kept_baseline(job: StudyJob) -> Checkpoint | None:
    """Keeps the baseline in the workdir, so that no later command weakens the text by omission."""
    workdir = job.workdir
    if given := given_baseline(job):
        workdir.save(BASELINE, given, SCORED)
        return given
    if not hosts.on_leader((workdir.path / BASELINE).exists):
        return None
    if not workdir.holds(BASELINE, SCORED):
        raise InputError(f"{workdir.path / BASELINE} is damaged. Give --baseline again.")
    job.data.notes.add(
        "The text rung has an earlier --baseline. Deleting the workdir's baseline folder drops it."
    )
    return workdir.load(BASELINE, SCORED)
