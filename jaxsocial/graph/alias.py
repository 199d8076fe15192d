"""Walker's alias method for every row of a sparse matrix, built without a loop over rows."""

import itertools

import numpy as np

_ROUNDING, _ENTRIES_AT_ONCE = 1e-9, 2**20


def alias_tables(offsets: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's chance of standing, and the entry that is drawn in its place otherwise.

    `shares` have a mean of 1 in each row. Rows go in blocks, which bounds the scratch space.
    """
    standing, aliases = np.ones(len(shares), np.float32), np.zeros(len(shares), np.int32)
    cuts = np.searchsorted(offsets, np.arange(0, len(shares), _ENTRIES_AT_ONCE))
    for first, last in itertools.pairwise(np.unique([*cuts, len(offsets) - 1]).tolist()):
        block, start = slice(offsets[first], offsets[last]), offsets[first]
        standing[block], aliases[block] = _of_block(
            offsets[first : last + 1] - start, shares[block]
        )
        aliases[block] += start
    return standing, aliases


def _of_block(offsets: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lay the lacks of the entries below 1 end to end, and likewise the surpluses of the others.

    An entry borrows all its lack from the surplus in which that lack begins. A lender who thereby
    gives too much borrows from the next one.
    """
    standing, aliases = np.ones(len(shares), np.float32), np.arange(len(shares), dtype=np.int32)
    has_surplus = shares > 1 + _ROUNDING
    lenders = aliases[has_surplus]
    lenders_before = np.searchsorted(lenders, offsets).astype(np.int32)
    rows = np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))
    borrowers = aliases[~has_surplus & (np.diff(lenders_before) > 0)[rows]]
    lent = np.cumsum(shares[lenders] - 1)
    borrowed = np.append(0, np.cumsum(np.maximum(1 - shares[borrowers], 0)))

    # The sums meet again at each row's end only up to rounding, so all is kept within its row.
    row = rows[borrowers]
    lender = np.searchsorted(lent, borrowed[:-1], side="right")
    aliases[borrowers] = lenders[lender.clip(lenders_before[row], lenders_before[row + 1] - 1)]
    standing[borrowers] = shares[borrowers]

    row, borrowers_before = rows[lenders], np.searchsorted(borrowers, offsets)
    served = np.searchsorted(borrowed[:-1], lent).clip(
        borrowers_before[row], borrowers_before[row + 1]
    )
    with_next = np.flatnonzero(row[:-1] == row[1:])
    aliases[lenders[with_next]] = lenders[with_next + 1]
    standing[lenders] = 1 - (borrowed[served] - lent)
    return standing, aliases
