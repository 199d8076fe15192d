import pytest

from tests.jobs import job


@pytest.fixture(scope="session")
def whole(tmp_path_factory):
    """The workdir of every model, with a control and a report."""
    return job("run", tmp_path_factory.mktemp("whole"), "--encoder=all", "--control", "--report")[0]
