"""Finding the columns whose values are codes: many names, each with a rate of positives of its own."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from cutline.data.columns import MAX_LEVELS
from cutline.data.dataset import Dataset
from cutline.data.roles import Roles
from cutline.interrupts import stop_if_asked
from cutline.runtime.cells import key
from cutline.runtime.columns import Column

# Trees can tell this many values apart by themselves.
FEW_VALUES = 20
ODD_VALUES = 3  # and can single out this many more, such as 0 among amounts
NEIGHBOURHOODS, NEIGHBOURHOODS_IN_PAIRS, MAX_PAIRED = 20, 6, 8
VALUES_IN_A_NEIGHBOURHOOD = 4
# Rows with one value must agree by this many standard errors, and have at least this correlation.
MIN_Z, MIN_CORRELATION, MIN_CORRELATION_IN_PAIRS = 4.0, 0.002, 0.05


@dataclass(frozen=True)
class Values:
    """A column's values, numbered. Those of an `ordered` one are numbered by size."""

    name: str
    places: np.ndarray
    ordered: bool
    known: bool = False  # to be codes, so that each value's own rate explains nothing new

    def neighbourhoods(self, count: int) -> np.ndarray:
        """Runs of values with about as many rows each. Names have no neighbours, so they are all in one."""
        if self.known:
            return self.places
        if not self.ordered:
            return np.zeros(len(self.places), int)
        sizes = np.bincount(self.places)
        middles = (sizes.cumsum() - sizes / 2) / len(self.places)
        return (middles * min(count, len(sizes) // VALUES_IN_A_NEIGHBOURHOOD)).astype(int)[self.places]


def find_codes(rows: Dataset, roles: Roles) -> set[str]:
    """Among the features, and the identifiers that were left out, unless the user has called those numbers."""
    numbers = {key(name) for name, kind in roles.types.items() if kind == "number"}
    identifiers = [name for name in rows.identifiers if key(name) not in numbers]
    unit = _units(rows, by_group=bool(roles.group))
    positive = rows.truth.positive
    found, features = set(), []
    for values in _many_valued(rows, identifiers):
        stop_if_asked()
        overflows = not values.ordered and values.name not in rows.left_out and values.places.max() >= MAX_LEVELS
        near = values.neighbourhoods(NEIGHBOURHOODS)
        if overflows or _correlation(values.places, near, positive, unit) > MIN_CORRELATION:
            found.add(values.name)
            values = replace(values, known=True)
        if values.name not in rows.left_out:
            features.append(values)

    # Two columns may tell nothing alone and much together. Those with the fewest values have the fullest pairs.
    features.sort(key=lambda values: values.places.max())
    for first, second in combinations(features[:MAX_PAIRED], 2):
        pair = _together(first.places, second.places)
        near = _together(*(each.neighbourhoods(NEIGHBOURHOODS_IN_PAIRS) for each in (first, second)))
        if _correlation(pair, near, positive, unit) > MIN_CORRELATION_IN_PAIRS:
            found |= {first.name, second.name}
    # Where there are codes, the other names may tell something in pairs with them.
    return found | {values.name for values in features if found and not values.ordered}


def _many_valued(rows: Dataset, identifiers: list[str]) -> list[Values]:
    """Categories, whole numbers and identifiers, with more than a few values and some that repeat."""
    found = []
    for column in (*rows.columns, *(Column(name, "category") for name in identifiers)):
        cells = rows.column(column.name)
        assert cells is not None
        if column.kind == "category":
            found.append(Values(column.name, pd.factorize(column.hashes(cells))[0], ordered=False))
        elif column.kind == "number" and not column.holds_spans and _is_whole(cells.to_numpy()):
            found.append(Values(column.name, np.unique(cells, return_inverse=True)[1], ordered=True))
    return [values for values in found if FEW_VALUES <= values.places.max() < len(rows) - 1]


def _is_whole(numbers: np.ndarray) -> bool:
    return not any((part != np.floor(part))[~np.isnan(part)].any() for part in (numbers[:100], numbers))


def _units(rows: Dataset, by_group: bool) -> np.ndarray | None:
    """Rows that no split parts cannot learn from each other: those of one moment, or of one group."""
    together = rows.truth.group if by_group or rows.time is None else rows.time
    return None if together is None else pd.factorize(together)[0]


def _together(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return pd.factorize(first * (second.max() + 1) + second)[0]


def _correlation(value: np.ndarray, near: np.ndarray, positive: np.ndarray, unit: np.ndarray | None) -> float:
    """Of the labels of rows with one value, beyond what their neighbourhood's rate explains. 0 unless it is clear."""
    rate = (np.bincount(near, positive) / np.bincount(near).clip(1))[near]
    surprise, variance = positive - rate, rate * (1 - rate)
    sizes = np.bincount(value).clip(1)
    cell = np.arange(len(value)) if unit is None else _together(value, unit)

    def over_pairs(amounts: np.ndarray) -> np.ndarray:
        """For each value, the sum of the products of every two rows in different units."""
        within_units = np.bincount(value, amounts * np.bincount(cell, amounts)[cell])
        return np.bincount(value, amounts) ** 2 - within_units

    # Dividing by its size keeps a common value from outweighing all the others.
    agreement = np.sort(over_pairs(surprise) / sizes)[:-ODD_VALUES].sum()
    error = np.sqrt(2 * (over_pairs(variance).clip(0) / sizes**2).sum())
    most = (over_pairs(np.sqrt(variance)) / sizes).sum()
    return float(agreement / most) if error > 1e-9 and agreement > MIN_Z * error else 0.0
