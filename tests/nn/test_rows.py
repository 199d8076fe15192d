import jax
import numpy as np
import pytest

from jaxsocial.nn.rows import add_to_rows, set_rows, take_rows


@pytest.mark.parametrize("shared_table", [False, True])
@pytest.mark.parametrize("shared_rows", [False, True])
def test_each_run_reads_and_changes_only_its_own_table(shared_table, shared_rows):
    rng = np.random.default_rng(0)
    tables, moves = rng.normal(size=(3, 5, 4)), rng.normal(size=(3, 2, 3, 4))
    rows = rng.integers(5, size=(3, 2, 3))

    def operations(table, rows, moves):
        doubled = set_rows(table, rows, 2 * take_rows(table, rows))
        return add_to_rows(table, rows, moves), doubled

    axes = None if shared_table else 0, None if shared_rows else 0, 0
    given = tables[0] if shared_table else tables, rows[0] if shared_rows else rows, moves
    added, doubled = jax.jit(jax.vmap(operations, axes))(*given)
    for run in range(3):
        table, own = tables[0 if shared_table else run], rows[0 if shared_rows else run]
        expected = table.copy()
        np.add.at(expected, own, moves[run])
        np.testing.assert_allclose(added[run], expected, atol=1e-6)
        factors = 1 + np.isin(np.arange(5), own)[:, None]
        np.testing.assert_allclose(doubled[run], table * factors, atol=1e-6)
