"""Counts how often the verdict is "helps" on SIMULATED corpora whose network carries no signal."""

import argparse
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from processes import EXPERIMENTS, cost_of

from jaxsocial.report.text import interval, p_value, table


def evidence_on(data_seed: int, flags: list[str]) -> dict:
    with tempfile.TemporaryDirectory() as workdir:
        job = "--homophily=0", f"--data_seed={data_seed}", f"--workdir={workdir}", *flags
        cost_of(EXPERIMENTS / "run.py", "--encoder=gat", "--noreport", *job)
        return json.loads(Path(workdir, "results.json").read_bytes())["evidence"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to run.py.")
    parser.add_argument("--corpora", type=int, default=20)
    own, flags = parser.parse_known_args()
    rows = []
    with ThreadPoolExecutor(2) as pool:  # one compiles while the other trains
        found = list(pool.map(partial(evidence_on, flags=flags), range(own.corpora)))
    for data_seed, evidence in enumerate(found):
        gain, answer = evidence["verdict"], evidence["verdict"]["answer"]
        rows.append(
            (str(data_seed), f"{gain['gain']:+.3f}", interval(gain), p_value(gain["p"]), answer)
        )
    header = "Data seed", "Gain over the text", "Interval", "p", "Verdict"
    print(table("Chance homophily (SIMULATED DATA)", rows, header))
    print(f"helps: {sum(row[-1] == 'helps' for row in rows)} of {len(rows)}")


if __name__ == "__main__":
    main()
