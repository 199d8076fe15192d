"""The two commands on a small generated corpus, in this process or in one of their own."""

import contextlib
import io
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

from jaxsocial.cli import embed, run
from jaxsocial.cli.flags import parse_flags
from jaxsocial.data.config import DataConfig
from jaxsocial.estimators.table import COMPARED, restore_model
from jaxsocial.runtime import memory
from jaxsocial.store.checkpoints import load_checkpoint
from jaxsocial.study.config import StudyConfig
from jaxsocial.study.data import StudyData
from jaxsocial.training import groups
from tests.helpers import two_camps, write_corpus

POSTS, EDGES = two_camps(posts=300)
TEST = [post for post in POSTS if post["split"] == "test"]
PAPER_MODELS = [name for name in COMPARED if name != "vectors"]
SMALL = {
    "run": [
        *("--seeds=6", "--max_epochs=8", "--patience=10", "--learning_rate=0.01"),
        *("--lstm_units=6", "--classifier_units=8", "--user_dimensions=16", "--gat_units=4"),
        *("--n2v_length=20", "--n2v_epochs=5", "--nocontrol", "--noreport"),
    ],
    "embed": [
        *("--task=hate", "--seeds=2", "--epochs=2", "--dimensions=8", "--subsampling=0"),
        *("--walks=2", "--walk_length=6", "--noreport"),
    ],
}
# The verdict has only 24 test authors, and finds the planted gain with this dropout.
AS_IN_WHOLE = "--word_dropout=0.5"
# Apart, because a job without socialized vectors refuses them.
SMALL_SOCIALIZED = [
    *("--dimensions=16", "--epochs=2", "--subsampling=0", "--lambda=0.1,8"),
    *("--walks=2", "--walk_length=10"),
]


def arguments(command, folder, flags, posts=POSTS, edges=EDGES, control=False):
    data = write_corpus(folder / "camps", posts, edges)
    small = [flag for flag in SMALL[command] if control is False or flag != "--nocontrol"]
    small += ["--noverdict"] * ("--nocontrol" in small and "--control" not in flags)
    return [*small, f"--data={data}", f"--workdir={folder / 'work'}", *flags]


@contextlib.contextmanager
def hurried():
    """Sizes no run's memory and saves a sweep only at its end. Both are slow."""
    saver = groups._saver

    def last_saver(save, trials):
        return lambda saved: "state" in saved.arrays or saver(save, trials)(saved)

    sizing = mock.patch.object(memory, "bytes_for", lambda *_: 1)
    with sizing, mock.patch.object(groups, "_saver", last_saver):
        yield


def job(command, folder, *flags, status=0, hurry=True, **corpus):
    """The workdir, and all that the command printed."""
    main, printed = {"run": run, "embed": embed}[command].main, io.StringIO()
    manner = hurried() if hurry else contextlib.nullcontext()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed), manner:
        ended = main(arguments(command, folder, flags, **corpus))
    assert ended == status, printed.getvalue()
    return folder / "work", printed.getvalue()


def start(command, folder, *flags, **environment):
    script = Path(__file__).parents[1] / "experiments" / f"{command}.py"
    return subprocess.Popen(
        [sys.executable, script, *arguments(command, folder, flags)],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def stored_model(workdir, encoder):
    return restore_model(load_checkpoint(workdir / encoder / "checkpoint"))


def stored_probabilities(workdir, encoder, split="test"):
    """From the checkpoint alone, before calibration, with the split's labels."""
    data = StudyData.load(DataConfig(data=str(workdir.parent / "camps")))
    part = data.test if split == "test" else data.split.validation
    return uncalibrated(workdir, encoder).probabilities(data.corpus.posts(part.rows)), part.labels


def settings_of(*flags):
    """The estimators' settings in a small job."""
    return parse_flags(StudyConfig, [*SMALL["run"], *flags]).models


def uncalibrated(workdir, encoder):
    model = stored_model(workdir, encoder)
    return model.members[0].model if model.kind == "pool" else model
