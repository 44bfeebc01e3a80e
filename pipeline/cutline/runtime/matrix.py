"""From columns to the matrices that learners get."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from .columns import UNKNOWN, Column

PAIRINGS = (np.divide, np.subtract, np.multiply)


class Encoded(NamedTuple):
    matrix: np.ndarray  # float32 numbers, category codes, parts of dates and the days between dates
    cells: list[np.ndarray]  # each column's own number, day or code: NaN if blank, and UNKNOWN for a new category


def date_parts(moments: np.ndarray) -> list[np.ndarray]:
    """Days since 1970, month, weekday, day of the month and hour."""
    day, month = np.timedelta64(1, "D"), moments.astype("datetime64[M]")
    days = (moments - np.datetime64(0, "us")) / day
    months = (month - np.datetime64(0, "M")) / np.timedelta64(1, "M")
    return [days, months % 12, (np.floor(days) + 3) % 7, np.floor((moments - month) / day), days % 1 * 24]


def layout(columns: tuple[Column, ...]) -> list[Column]:
    """The input column behind each column of `encode`'s matrix."""
    dates = [column for column in columns if column.kind == "date"]
    own = [column for column in columns for _ in range(5 if column.kind == "date" else 1)]
    return own + [later for _, later in combinations(dates[:5], 2)]


def encode(rows: pd.DataFrame, columns: Sequence[Column]) -> np.ndarray:
    return read_rows(rows, columns).matrix


def read_rows(rows: pd.DataFrame, columns: Sequence[Column]) -> Encoded:
    parts, days, cells = [], [], []
    for column in columns:
        if column.kind in ("category", "boolean"):
            codes = column.codes(rows[column.name])
            parts.append(codes.astype(np.float32))
            parts[-1][np.isnan(codes)] = column.blank_code
            parts[-1][codes == UNKNOWN] = np.nan
            cells.append(codes)
        elif column.kind == "date":
            parts += date_parts(column.read(rows[column.name]))
            days.append(parts[-5])
            cells.append(parts[-5])
        else:
            parts.append(column.read(rows[column.name]))
            cells.append(parts[-1])
    parts += [later - earlier for earlier, later in combinations(days[:5], 2)]
    with np.errstate(over="ignore"):
        matrix = np.array(parts, np.float32)
    return Encoded(np.ascontiguousarray(matrix.clip(-1e30, 1e30, out=matrix).T), cells)


def expand(matrix: np.ndarray, basis: dict[str, np.ndarray]) -> np.ndarray:
    """The matrix as models other than XGBoost need it: scaled, one-hot and with nothing missing."""
    filled = np.where(np.isnan(matrix), basis["centre"], matrix)
    squeezed = np.arcsinh((filled - basis["centre"]) / basis["spread"])[:, basis["numeric"]]
    parts = [
        ((squeezed - basis["mean"]) / basis["deviation"]).clip(-8, 8),
        np.isnan(matrix[:, basis["gappy"]]),
        matrix[:, basis["hot_column"]] == basis["hot_code"],
    ]
    if "ramp_column" in basis:
        parts.append(((filled[:, basis["ramp_column"]] - basis["ramp_start"]) / basis["ramp_width"]).clip(0, 1))
    dense = np.hstack(parts, dtype=np.float32)
    if "waves" in basis:
        # Products are taken in float64 and rounded, so that a row's score does not depend on its batch.
        angles = (dense.astype(float) @ basis["waves"] + basis["phases"]).astype(np.float32)
        dense = np.hstack([dense * basis["direct"], np.cos(angles) * basis["amplitude"]])
    return dense


def with_pairs(matrix: np.ndarray, basis: dict[str, np.ndarray]) -> np.ndarray:
    """The matrix as XGBoost gets it: with the ratio, difference and product of any pairs of columns."""
    if "pairs" not in basis:
        return matrix
    left, right = (matrix[:, side] for side in basis["pairs"].T)
    with np.errstate(all="ignore"):
        wide = np.hstack([matrix, *(combine(left, right) for combine in PAIRINGS)])
    return wide.clip(-1e30, 1e30, out=wide)
