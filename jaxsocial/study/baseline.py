"""The predictions of the user's own text model, which join the text rung."""

from pathlib import Path

import numpy as np

from jaxsocial.data.baseline import read_baseline
from jaxsocial.errors import InputError
from jaxsocial.runtime import hosts
from jaxsocial.store.workdir import SCORED, Workdir
from jaxsocial.study.config import StudyConfig
from jaxsocial.study.data import StudyData
from jaxsocial.study.scoring import SeedPredictions

BASELINE = "baseline"


def given_baseline(config: StudyConfig, data: StudyData) -> SeedPredictions | None:
    if not config.baseline:
        return None
    validation, path = data.split.validation.rows, Path(config.baseline).expanduser()
    posts = [data.dataset.posts[row] for row in np.append(validation, data.test.rows).tolist()]
    found = read_baseline(path, posts, data.metric.classes, config.corpus, data.notes)[None]
    return SeedPredictions([0], found[:, len(validation) :], validation=found[:, : len(validation)])


def baseline_of(config: StudyConfig, data: StudyData, workdir: Workdir) -> SeedPredictions | None:
    """The workdir keeps it, so that a later command cannot weaken the text rung by omission."""
    if given := given_baseline(config, data):
        workdir.save(BASELINE, given.checkpoint(), SCORED)
        return given
    if not hosts.on_leader((workdir.path / BASELINE).exists):
        return None
    if not workdir.holds(BASELINE, SCORED):
        raise InputError(f"{workdir.path / BASELINE} is damaged. Give --baseline again.")
    data.notes.add(
        "The text rung has an earlier --baseline. Deleting the workdir's baseline folder drops it."
    )
    return SeedPredictions.restore(workdir.load(BASELINE, SCORED))
