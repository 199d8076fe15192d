"""Embeddings on SIMULATED data of any size, for the benchmarks of devices."""

import tempfile
from pathlib import Path

from large_corpora import SHAPES, write_corpus

from jaxsocial.data.config import DataConfig
from jaxsocial.embeddings.config import SocializedConfig
from jaxsocial.embeddings.embedder import Embedder, trial_of
from jaxsocial.embeddings.socialized import Embedding
from jaxsocial.study.data import StudyData

_LAMBDA = 0.01


def review_embedder(share_of_yelp: float, epochs: int) -> Embedder:
    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(folder := Path(scratch, "simulated"), SHAPES["yelp"], share_of_yelp)
        data = StudyData.load(DataConfig(task=SHAPES["yelp"].task, data=str(folder)))
    return Embedder(data.corpus, data.split, SocializedConfig(epochs=epochs, subsampling=1e-4))


def embedded(embedder: Embedder, method: str, seeds: int = 1) -> list[Embedding]:
    trials = [trial_of(embedder.config, seed, _LAMBDA) for seed in range(seeds)]
    return [one for one in embedder.train(method, embedder.config, trials) if one]
