import gc
import http.server
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

# Several devices, so that every sweep in the tests is a sharded one.
os.environ["JAX_NUM_CPU_DEVICES"] = "4"
os.environ["JAX_INCLUDE_FULL_TRACEBACKS_IN_LOCATIONS"] = "0"
os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.1"
if "PYTEST_XDIST_WORKER" not in os.environ:
    # The workers inherit it, and so compile nothing that another test has.
    _COMPILED = tempfile.TemporaryDirectory()
    os.environ["JAX_COMPILATION_CACHE_DIR"] = _COMPILED.name
    # The tests' models are tiny, so compiling them takes longer than running them.
    _QUICK = "--xla_backend_optimization_level=0 --xla_cpu_parallel_codegen_split_count=1"
    # XLA aborts at a flag that it no longer knows.
    for _flags in (f"{_QUICK} --xla_cpu_use_fusion_emitters=false", _QUICK, ""):
        os.environ["XLA_FLAGS"] = _flags
        _PROBE = [sys.executable, "-c", "import jax; jax.devices()"]
        if not subprocess.run(_PROBE, capture_output=True).returncode:
            break
os.environ["no_proxy"] = "127.0.0.1"
# Each worker has one core, and tracing makes many objects that the collector would search in vain.
os.environ["OMP_NUM_THREADS"] = "1"
gc.set_threshold(100_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a trained workdir or its traced models go to one worker."""
    alike = "test_contract.py", "test_resume.py", "test_given.py", "test_search.py"
    for item in items:
        group = (
            "whole" if "whole" in item.fixturenames or item.path.name in alike else item.path.name
        )
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session", autouse=True)
def cache_of_its_own(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def server():
    """On loopback. Serves `files`; one whose name is in `cut` breaks off half way."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.lstrip("/")
            own.requests.append(name)
            if name not in own.files:
                return self.send_error(404)
            content = own.files[name]
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if name in own.cut else content)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as own:
        own.files, own.cut, own.requests = {}, set(), []
        own.url = f"http://127.0.0.1:{own.server_port}"
        threading.Thread(target=own.serve_forever, args=(0.01,), daemon=True).start()
        yield own
        own.shutdown()


@pytest.fixture(scope="session")
def real_data():
    folder = os.getenv("JAXSOCIAL_TEST_DATA")
    if not folder:
        pytest.skip("JAXSOCIAL_TEST_DATA does not name a folder of real corpora")
    return Path(folder)


@pytest.fixture(scope="session")
def whole(tmp_path_factory):
    """The workdir of every model, with a control and a report."""
    from tests.jobs import (
        AS_IN_WHOLE,
        SMALL_SOCIALIZED,
        job,
    )  # JAX must come after the settings above

    flags = "--encoder=all", *SMALL_SOCIALIZED, "--control", "--report", AS_IN_WHOLE
    return job("run", tmp_path_factory.mktemp("whole"), *flags)[0]
