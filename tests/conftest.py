import os
from pathlib import Path

import pytest

# Several devices, so that every sweep in the tests is a sharded one.
os.environ["JAX_NUM_CPU_DEVICES"] = "4"
# The tests' models are tiny, so compiling them takes longer than running them.
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=0"
os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.1"


@pytest.fixture(scope="session", autouse=True)
def cache_of_its_own(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def real_data():
    folder = os.getenv("JAXSOCIAL_TEST_DATA")
    if not folder:
        pytest.skip("JAXSOCIAL_TEST_DATA does not name a folder of real corpora")
    return Path(folder)
