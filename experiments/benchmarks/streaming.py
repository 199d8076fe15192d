"""Measures loading and predicting on a million SIMULATED posts, and on a tenth of them."""

import argparse
import csv
import tempfile
from pathlib import Path

from processes import EXPERIMENTS, cost_of

from jaxsocial.data.simulate import simulate_community
from jaxsocial.report.text import table

_SIZES = 100_000, 1_000_000
_LOAD = "import jaxsocial, sys; jaxsocial.load_corpus(sys.argv[1], quiet=True)"


def write_posts(path: Path, count: int) -> None:
    posts = simulate_community("hate", None, 0).posts
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("id", "author", "label", "text"))
        for number in range(count):
            post = posts[number % len(posts)]
            writer.writerow((number, post.author, post.label, f"{post.text}, n{number}"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workdir", help="of run.py --encoder=gat on the default simulated data")
    workdir, rows = parser.parse_args().workdir, []
    with tempfile.TemporaryDirectory() as scratch:
        for count in _SIZES:
            write_posts(posts := Path(scratch, "posts.csv"), count)
            predict = f"--workdir={workdir}", f"--posts={posts}", f"--output={scratch}/out.csv"
            for name, command in {
                "Loading a CSV file": ("-c", _LOAD, posts),
                "predict.py --explain": (EXPERIMENTS / "predict.py", *predict, "--explain"),
            }.items():
                seconds, peak = cost_of(*command)
                rows.append((name, f"{count:,}", f"{seconds:.1f}", f"{peak:.2f}"))
    header = "Work", "Posts", "Seconds", "Peak, GB"
    print(table("Whole processes (SIMULATED DATA)", sorted(rows, key=lambda row: row[0]), header))


if __name__ == "__main__":
    main()
