"""From the user's columns to the matrix that feature steps and learners start from."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from .columns import UNKNOWN, Column
from .encoders import Inputs
from .hashes import word_buckets
from .steps import Feature

DATE_PARTS, PAIRED_DATES = 5, 5


class Encoded(NamedTuple):
    inputs: Inputs  # its matrix has numbers, category codes, parts of dates, days between dates and lengths of texts
    # Each column's own number, day or code: NaN if blank, and UNKNOWN for a new category or a text in unknown words.
    cells: list[np.ndarray]


def layout(columns: Sequence[Column]) -> list[Feature]:
    """The columns of the matrix."""
    features = []
    for column in columns:
        width = DATE_PARTS if column.kind == "date" else 1
        features += [Feature((column.name,), column.kind == "category")] * width
    dates = [column.name for column in columns if column.kind == "date"]
    return features + [Feature(pair) for pair in combinations(dates[:PAIRED_DATES], 2)]


def encode(rows: pd.DataFrame, columns: Sequence[Column]) -> Encoded:
    parts: list[np.ndarray] = []
    days, cells, code_places, words = [], [], [], {}
    for column in columns:
        if column.kind in ("category", "boolean"):
            values = column.codes(rows[column.name])
            if column.coded:
                code_places.append(len(parts))
            parts.append(_known_codes(values, column))
        elif column.kind == "text":
            texts = column.read(rows[column.name])
            words[column.name] = word_buckets(texts, column.spelled)
            lengths = np.array([len(text) or np.nan for text in texts], float)
            parts.append(lengths)
            values = np.where(np.isnan(lengths), np.nan, _familiarity(words[column.name], column))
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
    codes = {column.name: column.hashes(rows[column.name]) for column in columns if column.coded}
    return Encoded(Inputs(np.ascontiguousarray(matrix.T), codes, words, code_places), cells)


def _familiarity(words: sparse.csr_array, column: Column) -> np.ndarray:
    """0 for a text that has one of the words that were common in training, and UNKNOWN for any other."""
    common = words[:, np.array(column.common_words, int)]
    return np.where(np.diff(common.indptr) > 0, 0, UNKNOWN)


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
