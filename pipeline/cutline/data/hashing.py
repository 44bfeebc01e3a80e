"""Hashes of cells that do not depend on how a file spells them."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa

from cutline.interrupts import stop_if_asked
from cutline.runtime.cells import MISSING, as_number, cast_text, each_value, key
from cutline.runtime.columns import Column

BLANK = pd.util.hash_array(np.array([""], object))[0]


def hash_cells(values: pd.Series, column: Column) -> np.ndarray:
    """The cells of a feature."""
    if column.kind in ("category", "text"):
        return hash_levels(values, column)
    if column.kind == "date":
        return pd.util.hash_array(column.read(values).view(np.int64))
    # Single precision, because programs that save a table again round its last digits.
    numbers = np.nan_to_num(column.read(values).clip(-1e30, 1e30), nan=-2e30) + 0.0
    return pd.util.hash_array(numbers.astype(np.float32))


def hash_levels(values: pd.Series, column: Column) -> np.ndarray:
    def spelling(value: object) -> str:
        level = column.level(value)
        return as_number(level) if len(level) < 16 else level  # longer numbers do not survive a float

    return pd.util.hash_array(each_value(values, spelling, object))


def hash_untyped(values: pd.Series) -> np.ndarray:
    """The cells of any column, whatever its type. A missing cell gives `BLANK`."""
    stop_if_asked()
    numbers = cast_text(values, pa.float64())
    if values.dtype.kind in "fiu":
        numbers = values.to_numpy(float, na_value=np.nan)
    if numbers is not None and not (np.abs(numbers) > 2**53).any():
        return np.where(np.isnan(numbers), BLANK, pd.util.hash_array(numbers + 0.0))
    if values.dtype.kind in "OS" and not isinstance(values.dtype, pd.StringDtype):
        values = values.astype(object).map(str)  # bytes and other objects
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    spellings = map(key, pd.Series(distinct).astype("str").tolist())
    texts = np.array(["" if text in MISSING else text for text in spellings], object)
    return pd.util.hash_array(texts, categorize=False)[codes]


def combine(hashes: np.ndarray, more: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(hashes) ^ more


def hash_rows(columns: Sequence[np.ndarray]) -> np.ndarray:
    return reduce(combine, columns, np.zeros(len(columns[0]), np.uint64))
