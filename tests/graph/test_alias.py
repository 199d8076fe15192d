import numpy as np
import pytest

from jaxsocial.graph import alias
from jaxsocial.graph.alias import alias_tables


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kinds", [1, 3, 10_000])  # few kinds of weight make exact ties
def test_each_entry_is_drawn_in_proportion_to_its_share(seed, kinds, monkeypatch):
    monkeypatch.setattr(alias, "_ENTRIES_AT_ONCE", 200 * 10**seed)
    rng = np.random.default_rng(seed)
    sizes = rng.choice([0, 1, 2, 3, 4, 7, 300], 2000)
    rows = np.repeat(np.arange(len(sizes)), sizes)
    weights = rng.choice((0.1 * np.arange(1, kinds + 1)) ** (1 + seed), len(rows))
    shares = weights * sizes[rows] / np.bincount(rows, weights)[rows]

    acceptance, aliases = alias_tables(np.append(0, np.cumsum(sizes)), shares)

    np.testing.assert_array_equal(rows[aliases], rows)
    assert acceptance.min() > -1e-6 and acceptance.max() < 1 + 1e-6
    drawn = acceptance + np.bincount(aliases, 1 - acceptance, len(rows))
    np.testing.assert_allclose(drawn, shares, atol=1e-5)
