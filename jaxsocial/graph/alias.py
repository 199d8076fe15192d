"""Walker's alias method for every row of a sparse matrix, built without a loop over rows."""

import itertools

import numpy as np

_ROUNDING, _ENTRIES_AT_ONCE = 1e-9, 2**20


def alias_tables(offsets: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns each entry's acceptance probability, and the alias that is drawn if it is rejected.

    `shares` have a mean of 1 in each row. Rows go in blocks, which bounds the scratch space.
    """
    acceptance, aliases = np.ones(len(shares), np.float32), np.zeros(len(shares), np.int32)
    cuts = np.searchsorted(offsets, np.arange(0, len(shares), _ENTRIES_AT_ONCE))
    for first, last in itertools.pairwise(np.unique([*cuts, len(offsets) - 1]).tolist()):
        block, start = slice(offsets[first], offsets[last]), offsets[first]
        acceptance[block], aliases[block] = _block_tables(
            offsets[first : last + 1] - start, shares[block]
        )
        aliases[block] += start
    return acceptance, aliases


def _block_tables(offsets: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Matches the cumulative deficits of small entries (below 1) to the surpluses of large ones.

    A small entry takes its whole deficit from the surplus in which that deficit begins. A large
    entry that thereby gives too much takes from the next one.
    """
    acceptance, aliases = np.ones(len(shares), np.float32), np.arange(len(shares), dtype=np.int32)
    has_surplus = shares > 1 + _ROUNDING
    large = aliases[has_surplus]
    large_before = np.searchsorted(large, offsets).astype(np.int32)
    rows = np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))
    small = aliases[~has_surplus & (np.diff(large_before) > 0)[rows]]
    surpluses = np.cumsum(shares[large] - 1)
    deficits = np.append(0, np.cumsum(np.maximum(1 - shares[small], 0)))

    # The sums meet again at each row's end only up to rounding, so indices are clipped to the row.
    row = rows[small]
    donor = np.searchsorted(surpluses, deficits[:-1], side="right")
    aliases[small] = large[donor.clip(large_before[row], large_before[row + 1] - 1)]
    acceptance[small] = shares[small]

    row, small_before = rows[large], np.searchsorted(small, offsets)
    served = np.searchsorted(deficits[:-1], surpluses).clip(
        small_before[row], small_before[row + 1]
    )
    with_next = np.flatnonzero(row[:-1] == row[1:])
    aliases[large[with_next]] = large[with_next + 1]
    acceptance[large] = 1 - (deficits[served] - surpluses)
    return acceptance, aliases
