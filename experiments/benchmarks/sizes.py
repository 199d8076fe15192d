"""Whether an accelerator's sizes and bfloat16 cost quality. A CPU can tell, if slowly."""

import argparse
import os
import statistics
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from node2vec import graph_and_held_out_edges, link_auc
from sweeps import SETTINGS
from timing import titled
from workloads import embedded, review_embedder

from jaxsocial.data.config import DataConfig
from jaxsocial.embeddings.config import Node2VecConfig
from jaxsocial.embeddings.embedder import Embedder
from jaxsocial.embeddings.node2vec import node2vec, walks_in_update
from jaxsocial.estimators.table import estimator_of
from jaxsocial.report.text import table
from jaxsocial.runtime.cpu import prepare_cpu
from jaxsocial.runtime.devices import multiplying_in
from jaxsocial.runtime.sizes import SIZES, SIZES_VARIABLE
from jaxsocial.store.steps import Store
from jaxsocial.study.data import StudyData
from jaxsocial.training.context import Context

# Enough for an accelerator's largest steps, or nearly.
_USERS, _SHARE_OF_YELP = 8400, 0.011
_SEEDS = 4


def scores(data: StudyData, reviews: Embedder) -> Iterator[tuple[str, str]]:
    rng, dimensions = np.random.default_rng(0), SETTINGS.users.user_dimensions
    graph, friends = graph_and_held_out_edges(_USERS, rng)
    users, vectors = node2vec(graph, dimensions, Node2VecConfig(n2v_epochs=1), 0, Store())
    everyone = np.zeros((_USERS, dimensions), np.float32)
    everyone[users] = vectors
    auc = link_auc(everyone, friends, rng.integers(_USERS, size=friends.shape))
    yield "node2vec: walks in an update", str(walks_in_update(len(users)))
    yield "node2vec: link AUC (SIMULATED)", f"{auc:.3f}"

    (embedding,) = embedded(reviews, "brw")
    yield "brw: tokens in a step", f"{np.prod(reviews.stream.shape[1:]):,}"
    yield "brw: last epoch's loss (SIMULATED)", f"{embedding.losses[-1]:.3f}"
    yield (
        "brw: the probe on validation (SIMULATED)",
        f"{reviews.probing.fit(embedding).validation:.3f}",
    )

    fit = estimator_of("gat", SETTINGS).fit(data.corpus, data.split, Context(range(_SEEDS)))
    found = fit.record["validation"]
    yield (
        f"gat on {data.dataset.name}: validation",
        f"{statistics.mean(found):.3f} ± {statistics.stdev(found):.3f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a corpus folder with edges")
    parser.add_argument("--task", default="stance")
    flags = parser.parse_args()
    prepare_cpu()
    data = StudyData.load(DataConfig(task=flags.task, data=flags.corpus))
    reviews, columns = review_embedder(_SHARE_OF_YELP, epochs=5), []
    for kind in SIZES:
        os.environ[SIZES_VARIABLE] = kind
        with multiplying_in(bfloat16=kind != "cpu"):
            columns.append(dict(scores(data, replace(reviews))))
    rows = [(name, *(column[name] for column in columns)) for name in columns[0]]
    print(table(titled("Quality by the sizes of each kind of device"), rows, ("", *SIZES)))


if __name__ == "__main__":
    main()
