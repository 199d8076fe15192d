import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jaxsocial
from tests.helpers import two_camps

ROOT = Path(__file__).parents[1]
POSTS, _ = two_camps()


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"dropot": 0}, "Did you mean: dropout"), ({"task": "hate"}, "a setting of load_corpus")],
)
def test_a_wrong_keyword_is_named(settings, message):
    with pytest.raises(jaxsocial.InputError, match=message):
        jaxsocial.train(jaxsocial.load_corpus(POSTS), **settings)


def test_the_installed_package_is_whole(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "jaxsocial", source / "jaxsocial")
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    install = (
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-compile",
        "--no-build-isolation",
    )
    subprocess.run([sys.executable, *install, f"--target={site}", source], check=True)
    command = [site / "bin" / "jaxsocial", "run", "--encoder=frequency", "--workdir=w"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, check=True)
    assert "SIMULATED" in (tmp_path / "w" / "report.html").read_text(encoding="utf-8")
    assert all(
        (site / "jaxsocial" / name).exists() for name in ("py.typed", "report/page.html.jinja")
    )
