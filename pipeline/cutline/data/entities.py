"""Finding a column whose values are entities with one outcome each, such as a customer's monthly rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cutline.data.copies import agreement
from cutline.data.hashing import BLANK
from cutline.data.identifiers import NAMED_ID

MIN_AGREEMENT, MIN_VALUES, MIN_PER_CLASS = 0.95, 20, 5
# The share of the rarer class that must have a second row of its entity. A measurement needs more to stand for one.
MIN_REPEATED, MIN_REPEATED_MEASURE = 0.1, 0.5


@dataclass(frozen=True)
class Entity:
    """`codes` number each row's entity. A column that `measures` something, such as income, stays a feature."""

    name: str
    codes: np.ndarray
    measures: bool


def as_entity(values: pd.Series, cells: np.ndarray, positive: np.ndarray, distinct: np.ndarray) -> Entity | None:
    """`cells` are the hashes of `values`. Only the `distinct` rows count, since copies agree in every column."""
    codes, hashes = pd.factorize(cells)
    if not MIN_VALUES <= len(hashes) < distinct.sum():
        return None
    rarer = (positive if positive[distinct].mean() <= 0.5 else ~positive) & distinct
    sizes, hits = np.bincount(codes, distinct), np.bincount(codes, rarer)
    named, commonest = hashes != BLANK, sizes.argmax()
    named[commonest] &= hits[commonest] in (0, sizes[commonest])  # else it is a placeholder, such as 0 or "guest"
    if not (_spread(hits, named) and _spread(sizes - hits, named) and _one_outcome(sizes, hits, named)):
        return None

    numbers = _numbers(values.iloc[np.unique(codes, return_index=True)[1][named]])
    measures = False
    if numbers is not None and not NAMED_ID.search(str(values.name)):
        in_order = (hits > 0)[named][np.argsort(numbers)]
        if in_order[1:][in_order[:-1]].mean() > (1 + in_order.mean()) / 2:
            return None  # the next value tells the outcome too, so this is a strong feature or a leak
        measures = values.dtype.kind == "M" or bool((numbers % 1).any()) or _has_trend(in_order)
    if hits[named & (sizes > 1)].sum() < (MIN_REPEATED_MEASURE if measures else MIN_REPEATED) * hits.sum():
        return None
    own = len(hashes) + np.arange(len(codes))
    return Entity(str(values.name), np.where(named[codes], codes, own), measures)


def _spread(rows: np.ndarray, named: np.ndarray) -> bool:
    """Whether a class lies in many values. In a reason code or a closing date, one class is blank or has few."""
    within = rows[named]
    return (within > 0).sum() >= MIN_PER_CLASS and within.sum() >= max(3 * within.max(), 0.2 * rows.sum())


def _one_outcome(sizes: np.ndarray, hits: np.ndarray, named: np.ndarray) -> bool:
    repeated = named & (sizes > 1) & (hits > 0)
    if repeated.sum() < MIN_PER_CLASS:
        return False
    by_luck = (hits.sum() / sizes.sum()) ** (hits[repeated] - 1).sum()
    return by_luck < 1e-6 and agreement(sizes[repeated], hits[repeated]) >= MIN_AGREEMENT


def _numbers(values: pd.Series) -> np.ndarray | None:
    numbers = pd.to_numeric(values.astype(object) if values.dtype.kind == "O" else values, errors="coerce")
    return None if numbers.isna().any() else numbers.to_numpy(float)


def _has_trend(in_order: np.ndarray) -> bool:
    """Whether the outcome rises or falls along the values, by more than three standard errors."""
    return bool(abs(np.corrcoef(np.arange(len(in_order)), in_order)[0, 1]) * np.sqrt(len(in_order)) > 3)
