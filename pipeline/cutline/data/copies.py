"""What "the same row" means: equal cells, where chance does not explain that they are equal.

Most rows of a narrow table equal some other row, and are different rows all the same.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cutline.data.hashing import hash_rows

# Limits on the number of rows that a row would match by chance. Below UNLIKELY a match is a copy, and below
# IMPOSSIBLE it is one even if an identifier differs. Rows below RARE show how common copies are in the table.
RARE, UNLIKELY, IMPOSSIBLE = 0.1, 1e-3, 1e-9
# The share of rare rows that must match beyond chance for a table to count as holding many copies.
MANY = 0.02


def find_copies(columns: Sequence[np.ndarray], positive: np.ndarray, identified: bool = False) -> np.ndarray:
    """For each row, the first row that it is a copy of, or else itself.

    `columns` hold a hash of each cell. `identified` says that a further column tells all rows apart.
    """
    original, pattern = np.arange(len(positive)), patterns(columns)
    if pattern.max() == len(pattern) - 1 or not matches_tell(columns, pattern, positive):
        return original
    for rows in (np.flatnonzero(positive), np.flatnonzero(~positive)):
        _, first, own, sizes = np.unique(pattern[rows], return_index=True, return_inverse=True, return_counts=True)
        if (sizes > 1).any():
            chance = chance_matches([cells[rows[first]] for cells in columns])
            copied = (chance < chance_limit(chance, sizes > 1, identified)) & ~is_default(sizes)
            original[rows] = np.where(copied[own], rows[first][own], rows)
    return original


def patterns(columns: Sequence[np.ndarray]) -> np.ndarray:
    """A number that equal rows share."""
    return pd.factorize(hash_rows(columns))[0]


def chance_matches(columns: Sequence[np.ndarray]) -> np.ndarray:
    """For each of some distinct rows, how many of the others would be expected to equal it by chance.

    Columns depend on each other, so the product of the cells' shares would be far too small. From the coarsest column
    to the finest, this counts the rows that still agree, and turns to shares only when none is left.
    """
    codes = sorted((pd.factorize(cells)[0].astype(np.int32) for cells in columns), key=np.max)
    rows = len(codes[0])
    expected, agreeing, previous = np.full(rows, float(rows)), np.zeros(rows, int), np.zeros(rows, int)
    for column in codes:
        agreeing = pd.factorize(agreeing * rows + column)[0]
        pair = pd.factorize(previous * rows + column)[0]
        share = np.maximum(_sizes(column) / rows, (_sizes(pair) - 1) / _sizes(previous))
        others = _sizes(agreeing) - 1
        expected, previous = np.where(others > 0, others, expected * share), column.astype(int)
    return expected


def chance_limit(chance: np.ndarray, matched: np.ndarray, identified: bool) -> float:
    """The chance below which a match is a copy. The more copies a table clearly has, the less proof each needs."""
    rare = chance < RARE
    beyond_chance = (matched[rare] - 3 * chance[rare]).sum() / (rare.sum() + 10)
    if beyond_chance > MANY:
        return beyond_chance / 5
    return IMPOSSIBLE if identified else UNLIKELY


def is_default(sizes: np.ndarray) -> np.ndarray:
    """Which patterns have so many more rows than the others that they are a state, such as an unused account."""
    return sizes > max(0.01 * sizes.sum(), 20 * np.median(sizes))


def matches_tell(columns: Sequence[np.ndarray], pattern: np.ndarray, positive: np.ndarray) -> bool:
    """False where rows that look like copies disagree on the outcome, as when all columns describe one product."""
    rarer = positive if positive.mean() <= 0.5 else ~positive
    sizes, hits = np.bincount(pattern), np.bincount(pattern, rarer)
    mixed = (hits > 0) & (hits < sizes) & ~is_default(sizes)
    if hits[mixed].sum() < 0.05 * hits.sum():
        return True
    first = np.unique(pattern, return_index=True)[1]
    alike = (chance_matches([cells[first] for cells in columns]) < UNLIKELY) & (sizes > 1) & ~is_default(sizes)
    if hits[alike & mixed].sum() < 0.05 * hits.sum():
        return True
    return agreement(sizes[alike], hits[alike]) > (1 + rarer.mean()) / 2


def agreement(sizes: np.ndarray, hits: np.ndarray) -> float:
    """Take a hit in one of these sets of two or more rows: the share of the set's other rows that are hits too."""
    return float(hits @ ((hits - 1) / (sizes - 1)) / hits.sum())


def _sizes(codes: np.ndarray) -> np.ndarray:
    return np.bincount(codes)[codes]
