"""Times a whole `run` from cold beside an earlier commit's, and beside the same from Python.

Further flags go to `run`. Without any, the job is that of ./run.sh.
"""

import argparse
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from processes import EXPERIMENTS, Cost, cost_of
from timing import titled

from jaxsocial.report.text import table
from jaxsocial.runtime.cpu import prepare_cpu

_RUN = """
import sys
sys.path.insert(0, sys.argv[1])
from jaxsocial.cli.run import main
sys.exit(main([f"--workdir={sys.argv[2]}/work", f"--cache={sys.argv[2]}/cache", *sys.argv[3:]]))
"""
_TRAIN = """
import sys
sys.path.insert(0, sys.argv[1])
import jaxsocial
jaxsocial.train(jaxsocial.load_corpus(cache=f"{sys.argv[2]}/cache"), workdir=f"{sys.argv[2]}/work")
"""


def from_cold(program: str, code: Path, *flags: str) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        return cost_of("-c", program, code, scratch, *flags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--commit", default="df72e15")
    own, flags = parser.parse_known_args()
    prepare_cpu()
    checkout = partial(from_cold, _RUN, EXPERIMENTS.parent, *flags)
    with tempfile.TemporaryDirectory() as folder:
        archive = ["git", "archive", f"--output={folder}/code.zip", own.commit, "jaxsocial"]
        subprocess.run(archive, cwd=EXPERIMENTS.parent, check=True)
        shutil.unpack_archive(Path(folder, "code.zip"), folder)
        costs = {own.commit: from_cold(_RUN, Path(folder), *flags), "This checkout": checkout()}
    if not flags:
        costs["With --noverdict"] = checkout("--noverdict")
        costs["From Python"] = from_cold(_TRAIN, EXPERIMENTS.parent)
    rows = [
        (name, f"{seconds:.0f}", f"{seconds / costs[own.commit].seconds:.2f}", f"{peak:.2f}")
        for name, (seconds, peak) in costs.items()
    ]
    print(table(titled("A whole run"), rows, ("Code", "Seconds", "Ratio of times", "Peak, GB")))


if __name__ == "__main__":
    main()
