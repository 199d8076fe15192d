import os
from pathlib import Path

import jax
import pytest

# Several devices, so that every sweep in the tests is a sharded one.
jax.config.update("jax_num_cpu_devices", 4)


@pytest.fixture(scope="session")
def real_data():
    folder = os.getenv("JAXSOCIAL_TEST_DATA")
    if not folder:
        pytest.skip("JAXSOCIAL_TEST_DATA does not name a folder of real corpora")
    return Path(folder)
