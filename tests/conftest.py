import os
from pathlib import Path

import pytest

# Several devices, so that every sweep in the tests is a sharded one.
os.environ["JAX_NUM_CPU_DEVICES"] = "4"


@pytest.fixture(scope="session")
def real_data():
    folder = os.getenv("JAXSOCIAL_TEST_DATA")
    if not folder:
        pytest.skip("JAXSOCIAL_TEST_DATA does not name a folder of real corpora")
    return Path(folder)
