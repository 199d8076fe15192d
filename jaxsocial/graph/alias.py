"""Walker's alias method for every row of a sparse matrix, built without a loop over rows."""

import numpy as np

_ROUNDING = 1e-9


def alias_tables(offsets: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's chance of standing, and the entry that is drawn in its place otherwise.

    `shares` have a mean of 1 in each row. Lay the lacks of the entries below 1 end to end, and
    likewise the surpluses of the others. An entry borrows all its lack from the surplus in which
    that lack begins. A lender who thereby gives too much borrows from the next one.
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
