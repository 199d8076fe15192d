import pytest

from tests.jobs import SHORT_WALKS, job


@pytest.fixture(scope="session")
def whole(tmp_path_factory):
    """The workdir of every model, with a control and a report."""
    flags = "--encoder=all", *SHORT_WALKS, "--control", "--report"
    return job("run", tmp_path_factory.mktemp("whole"), *flags)[0]
