"""Learning each column's type and levels."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cutline.data.styles import readings
from cutline.errors import InputError
from cutline.runtime.cells import MISSING, cast_text, key
from cutline.runtime.columns import Column, Kind

SAMPLE = 2000
MAX_LEVELS = 250
# Rarer categories teach nothing, and could point at one person.
MIN_LEVEL_ROWS = 3


def infer_kind(values: pd.Series, missing: tuple[str, ...]) -> Kind:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "category"
    if isinstance(values.dtype, pd.PeriodDtype):
        return "date"
    if values.dtype.kind != "O":
        kinds: dict[str, Kind] = {"b": "boolean", "M": "date"}
        return kinds.get(values.dtype.kind, "number")
    present = values.dropna() if values.hasnans else values
    sample = present.iloc[:: max(1, len(present) // SAMPLE)]
    if cast_text(sample, pa.float64()) is not None:
        return "category" if _has_leading_zeros(present) else "number"
    if is_nested(sample):
        raise InputError(f"Column {values.name!r} holds lists or records. Flatten it, or name it in drop.")
    cells = Counter(cell for cell in sample.tolist() if key(cell) not in MISSING and key(cell) not in missing)
    if cells and all(key(cell) in ("true", "false") for cell in cells):
        return "boolean"
    if _mostly(cells, "number"):
        return "category" if _has_leading_zeros(present.astype("str").str.strip()) else "number"
    return "date" if _mostly(cells, "date") else "category"


def is_nested(values: pd.Series) -> bool:
    cells = values.dropna().head(20) if values.dtype.kind == "O" else ()
    return any(isinstance(cell, list | dict | set | np.ndarray) for cell in cells)


def _has_leading_zeros(texts: pd.Series) -> bool:
    cells = pa.array(texts)
    padded = cells.filter(pc.and_(pc.greater_equal(cells, "00"), pc.less(cells, "0:")))
    return bool(pc.any(pc.utf8_is_digit(padded)).as_py())


def _mostly(cells: Counter, kind: Kind) -> bool:
    """Whether all but a few stray cells are of this kind. Reading the column then names the strays."""
    strays = {cell: rows for cell, rows in cells.items() if not readings(cell, kind)}
    stray_rows = sum(strays.values())
    few = stray_rows <= max(3, 0.05 * cells.total()) and 2 * stray_rows < cells.total()
    return few or (len(strays) <= 3 and len(cells) > 20)


def with_levels(column: Column, values: pd.Series) -> Column:
    """Levels go by frequency, then by first appearance, so that their spelling cannot change the model."""
    if column.kind != "category":
        return column
    common = Counter(column.read(values)).most_common(MAX_LEVELS)
    return replace(column, levels=tuple(level for level, rows in common if rows >= MIN_LEVEL_ROWS))
