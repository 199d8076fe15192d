"""Embeddings and an encoder on SIMULATED data of any size, for the benchmarks of devices."""

import tempfile
from pathlib import Path

import jax
import numpy as np
from large_corpora import SHAPES, write_corpus

from jaxsocial.data.config import DataConfig
from jaxsocial.embeddings.config import SocializedConfig
from jaxsocial.embeddings.embedder import Embedder, trial_of
from jaxsocial.embeddings.pretrained import Pretrained
from jaxsocial.embeddings.socialized import Embedding
from jaxsocial.nn.transformer import Transformer, TransformerShape
from jaxsocial.study.data import StudyData

MINILM = TransformerShape(384, 6, 12, 1536, 512, 2, 1e-12, approximate_gelu=False)
SUBWORD_COUNT, _LAMBDA = 30_000, 0.01


def random_encoder() -> Pretrained:
    """Returns one of MiniLM's shape with random weights, whose values do not change the work."""
    vectors = np.random.default_rng(0).standard_normal((SUBWORD_COUNT, MINILM.width), np.float32)
    example = vectors[None, :8], np.zeros((1, 8), np.int8), np.array([8])
    params = jax.jit(Transformer(MINILM).init)(jax.random.key(0), *example)["params"]
    return Pretrained(MINILM, "", vectors, jax.device_get(params))


def review_embedder(share_of_yelp: float, epochs: int) -> Embedder:
    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(folder := Path(scratch, "simulated"), SHAPES["yelp"], share_of_yelp)
        data = StudyData.load(DataConfig(task=SHAPES["yelp"].task, data=str(folder)))
    return Embedder(data.corpus, data.split, SocializedConfig(epochs=epochs, subsampling=1e-4))


def embedded(embedder: Embedder, method: str, seeds: int = 1) -> list[Embedding]:
    trials = [trial_of(embedder.config, seed, _LAMBDA) for seed in range(seeds)]
    return [one for one in embedder.train(method, embedder.config, trials) if one]
