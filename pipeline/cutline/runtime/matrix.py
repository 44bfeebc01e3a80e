"""From the user's columns to the matrix that feature steps and learners start from."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from .columns import UNKNOWN, Column
from .steps import Feature

DATE_PARTS, PAIRED_DATES = 5, 5


class Encoded(NamedTuple):
    matrix: np.ndarray  # float32 numbers, category codes, parts of dates and the days between dates
    cells: list[np.ndarray]  # each column's own number, day or code: NaN if blank, and UNKNOWN for a new category


def layout(columns: Sequence[Column]) -> list[Feature]:
    """The columns of the matrix."""
    features = []
    for column in columns:
        width = DATE_PARTS if column.kind == "date" else 1
        features += [Feature((column.name,), column.kind == "category")] * width
    dates = [column.name for column in columns if column.kind == "date"]
    return features + [Feature(pair) for pair in combinations(dates[:PAIRED_DATES], 2)]


def encode(rows: pd.DataFrame, columns: Sequence[Column]) -> Encoded:
    parts, days, cells = [], [], []
    for column in columns:
        if column.kind in ("category", "boolean"):
            values = column.codes(rows[column.name])
            parts.append(_known_codes(values, column))
        elif column.kind == "date":
            values, *calendar = _date_parts(column.read(rows[column.name]))
            parts += [values, *calendar]
            days.append(values)
        else:
            values = column.read(rows[column.name])
            parts.append(values)
        cells.append(values)
    parts += [later - earlier for earlier, later in combinations(days[:PAIRED_DATES], 2)]
    with np.errstate(over="ignore"):
        matrix = np.array(parts, np.float32)
    matrix.clip(-1e30, 1e30, out=matrix)
    return Encoded(np.ascontiguousarray(matrix.T), cells)


def _known_codes(codes: np.ndarray, column: Column) -> np.ndarray:
    """To a learner, a blank may be a level, and a new category is missing."""
    known = codes.astype(np.float32)
    known[np.isnan(codes)] = column.blank_code
    known[codes == UNKNOWN] = np.nan
    return known


def _date_parts(moments: np.ndarray) -> list[np.ndarray]:
    """Days since 1970, month, weekday, day of the month and hour."""
    one_day = np.timedelta64(1, "D")
    month_start = moments.astype("datetime64[M]")
    days = (moments - np.datetime64(0, "us")) / one_day
    months = (month_start - np.datetime64(0, "M")) / np.timedelta64(1, "M")
    weekday = (np.floor(days) + 3) % 7
    day_of_month = np.floor((moments - month_start) / one_day)
    return [days, months % 12, weekday, day_of_month, days % 1 * 24]
