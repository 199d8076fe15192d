"""Ends with one line where jaxsocial cannot run. Any Python 3 must be able to read this file."""

import platform
import sys

_VERSIONS = (3, 11), (3, 12), (3, 13)  # gensim has no wheel for a later one

if platform.system() not in ("Linux", "Darwin"):
    sys.exit("error: jaxsocial needs Linux or macOS. On Windows, run it inside WSL 2.")
if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
    sys.exit("error: on a Mac, JAX needs Apple silicon, and a Python that is built for it.")
if sys.version_info[:2] not in _VERSIONS:
    sys.exit("error: jaxsocial needs Python 3.11, 3.12 or 3.13, as in PYTHON=python3.12 ./run.sh")
