"""Writes workdirs with a release's code and test helpers, which must come first on the path.

`ended` holds a whole GAT job. In `run` and `embed`, SIGTERM comes in the middle of an epoch.
"""

import signal
from pathlib import Path

import numpy as np
import pytest

from tests.jobs import job, stored_probabilities
from tests.pipeline.test_resume import JOBS, signal_at_check

if __name__ == "__main__":
    workdir, _ = job("run", Path("ended"), *JOBS["run"][1])
    np.save("probabilities.npy", stored_probabilities(workdir, "gat")[0])
    for command, check in (("run", 12), ("embed", 6)):
        with pytest.MonkeyPatch.context() as patch:
            signal_at_check(patch, signal.SIGTERM, check)
            job(command, Path(command), *JOBS[command][1], status=128 + signal.SIGTERM)
