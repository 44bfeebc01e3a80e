"""What each column looked like in training, and the note on a row whose cells do not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .columns import UNKNOWN, Column

# A column with more rare categories than this is open-ended: the model has learned what one more means.
OPEN_ENDED = 0.05


@dataclass(frozen=True)
class Share:
    """How many training rows had a fault, and the values of any column that often went with it."""

    rows: float
    run: int  # the most that followed each other, as the lines of one order do
    usual_with: dict[str, list[int]]


@dataclass(frozen=True)
class Range:
    """Rounded quantiles of a column of numbers, or of days since 1970."""

    low: float
    high: float
    fences: list[float]  # beyond these, a value is far outside
    small: float  # nearer to zero than this, a value is far outside too
    has_zeros: bool
    limits: list[float]  # beyond all training values: the lowest, the highest and the nearest to zero


@dataclass(frozen=True)
class Profile:
    blank: Share
    strange: Share  # unknown categories, or values far outside the range
    range: Range | None
    reliance: float = 1.0  # how much the score depends on the column, where the strongest has 1

    @classmethod
    def from_saved(cls, saved: dict[str, Any]) -> "Profile":
        spread = saved["range"] and Range(**saved["range"])
        return cls(Share(**saved["blank"]), Share(**saved["strange"]), spread, saved["reliance"])


def notes(
    cells: Sequence[np.ndarray], columns: Sequence[Column], profiles: Sequence[Profile], known: dict[str, np.ndarray]
) -> np.ndarray:
    """For each row, the cells that are unlike any in training. A rare category may be `known` as a code."""
    found, empty = np.full(len(cells[0]), "", object), np.ones(len(cells[0]), bool)
    blanks = [np.isnan(values) for values in cells]
    for blank in blanks:
        empty &= blank
    for values, blank, column, profile in zip(cells, blanks, columns, profiles):
        faults = {"blank": empty if profile.blank.rows else blank}
        if profile.range:
            lowest, highest, nearest = profile.range.limits
            faults["out of range"] = (values < lowest) | (values > highest) | (np.abs(values) < nearest) & (values != 0)
        elif profile.strange.rows < OPEN_ENDED and column.kind != "text":
            faults["unknown value"] = (values == UNKNOWN) & ~known.get(column.name, np.False_)
        for fault, rows in faults.items():
            if rows.any():
                said = f"{column.name}: {fault}"
                found[rows] = np.where(found[rows] == "", said, found[rows] + f"; {said}")
    return found
