import platform
import runpy
import sys

import pytest

import jaxsocial.supported


@pytest.mark.parametrize(
    ("system", "machine", "version", "message"),
    [
        ("Windows", "AMD64", (3, 12), "inside WSL"),
        ("Darwin", "x86_64", (3, 12), "Apple silicon"),
        ("Linux", "x86_64", (3, 14), "3.11, 3.12 or 3.13"),
        ("Darwin", "arm64", (3, 10), "3.11, 3.12 or 3.13"),
    ],
)
def test_an_unsupported_system_gets_one_line(monkeypatch, system, machine, version, message):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=message):
        patch.setattr(platform, "system", lambda: system)
        patch.setattr(platform, "machine", lambda: machine)
        patch.setattr(sys, "version_info", version)
        runpy.run_path(jaxsocial.supported.__file__)
