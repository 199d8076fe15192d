import itertools

import jax
import numpy as np
from scipy import stats

from jaxsocial.nn.uniform import uniform


def test_draws_are_uniform_and_unrelated_across_positions_streams_and_keys():
    streams = [(0,), (1,), (0, 0), (0, 1), (0, 0, 0), (0, 0, 1), (0, 1, 0)]
    draws = [np.asarray(uniform(jax.random.key(key), (50_000,), *rest)) for key, *rest in streams]
    for one in draws:
        assert one.min() >= 0 and one.max() < 1
        assert stats.kstest(one, "uniform").pvalue > 1e-4
    neighbours = [(one[:-1], one[1:]) for one in draws]
    for pair in (*neighbours, *itertools.combinations(draws, 2)):
        counts = np.histogram2d(*pair, bins=16, range=[(0, 1)] * 2)[0]
        assert stats.chisquare(counts.ravel()).pvalue > 1e-4
