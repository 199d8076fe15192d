"""Times a loaded model on single posts of varied length, and on batches, beside `predict`.

python experiments/benchmarks/serving.py WORKDIR POSTS.jsonl [--encoder=gat]
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import jaxsocial


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def timed(call: Callable[..., Any], *arguments: Any, **settings: Any) -> tuple[float, Any]:
    began = time.perf_counter()
    found = call(*arguments, **settings)
    return time.perf_counter() - began, found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workdir")
    parser.add_argument("posts")
    parser.add_argument("--encoder", default="gat")
    parser.add_argument("--calls", type=int, default=10_000)
    flags, rng = parser.parse_args(), np.random.default_rng(0)
    table = pd.read_json(flags.posts, lines=True, dtype=False)[["text", "author"]]
    model = jaxsocial.load_model(flags.workdir, flags.encoder)
    posts = table.sample(flags.calls, replace=True, random_state=rng).to_dict("records")
    seconds, rows, memory = [], [], []
    for number, post in enumerate(posts, 1):
        took, found = timed(model.predict, [post])
        seconds.append(took)
        rows += found.rows * (number <= 1000)
        memory += [resident_megabytes()] * (number % (flags.calls // 10) == 0)
    median, slow = 1000 * np.quantile(seconds, [0.5, 0.99])
    print(f"One post: median {median:.1f} ms, 99th percentile {slow:.1f} ms")
    print("Resident MB after each tenth of the calls:", *(f"{one:.0f}" for one in memory))

    once = {"encoder": flags.encoder, "quiet": True}
    together = jaxsocial.predict(flags.workdir, posts[:1000], **once).rows  # type: ignore[arg-type]
    gaps = (pd.DataFrame(rows).filter(like="p_") - pd.DataFrame(together).filter(like="p_")).abs()
    print(f"Largest difference from predict: {gaps.to_numpy().max():.1e}")
    unloaded = [timed(jaxsocial.predict, flags.workdir, [one], **once)[0] for one in posts[:9]]
    print(f"One post by predict, which loads each time: median {1000 * np.median(unloaded):.0f} ms")
    for size in (1000, 20_000):
        batches = (table.sample(size, replace=True, random_state=rng) for _ in range(5))
        rates = [size / timed(model.predict, batch)[0] for batch in batches]
        print(f"Batches of {size:,}: median {np.median(rates):,.0f} posts a second")


if __name__ == "__main__":
    main()
