"""How one column of a model is read."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from .cells import BLANKS, BOOLEANS, MISSING, UnreadableValue, as_number, cast_text, each_value, key, parse_number
from .times import parse_date

Kind = Literal["number", "boolean", "date", "category"]


@dataclass(frozen=True)
class Column:
    """How one input column is read. A missing category is the level `""`."""

    name: str
    kind: Kind
    style: str | None = None  # the decimal mark or the order of day and month, if the text needs one
    levels: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()

    def read(self, values: pd.Series) -> np.ndarray:
        """Floats, UTC moments or category keys."""
        if self.kind == "category":
            return each_value(values, self.level, object)
        dates = self.kind == "date"
        values = values.dt.total_seconds() if values.dtype.kind == "m" else values
        values = values.dt.start_time if isinstance(values.dtype, pd.PeriodDtype) else values
        if not self.missing and values.dtype.kind in {"date": "M", "number": "fiub", "boolean": "b"}[self.kind]:
            if dates:
                return pa.array(values).cast(pa.timestamp("us"), safe=False).to_numpy(zero_copy_only=False)
            return values.to_numpy(float, na_value=np.nan)
        if not self.missing and self.kind != "boolean" and self.style != ",":
            for to in (pa.timestamp("us"), pa.timestamp("us", "UTC")) if dates else (pa.float64(),):
                if (clean := cast_text(values, to)) is not None:
                    return clean
        return each_value(values, lambda value: self._parse(value, values), "datetime64[us]" if dates else float)

    def level(self, value: Any) -> str:
        text = key(value)
        return "" if text in BLANKS or text in self.missing else text

    def code(self, value: Any) -> float:
        """The position of a category among the levels, or NaN for one that is rare or new."""
        level = self.level(value)
        if level not in self._codes:
            level = "" if level in MISSING else as_number(level)
        return self._codes.get(level, np.nan)

    @cached_property
    def _codes(self) -> dict[str, int]:
        # CSV parsers turn `007` into 7 and `NA` into missing before the model sees them.
        exact = {level: code for code, level in enumerate(self.levels)}
        return {"" if level in MISSING else as_number(level): exact[level] for level in reversed(exact)} | exact

    def _parse(self, value: Any, values: pd.Series) -> Any:
        text = key(value)
        if text in MISSING or text in self.missing:
            return None
        with suppress(ValueError, KeyError, TypeError, OverflowError):
            if self.kind == "boolean":
                return BOOLEANS[text]
            return (parse_date if self.kind == "date" else parse_number)(value, self.style)
        row = next(row for row, cell in values.items() if key(cell) == text)
        raise UnreadableValue(f"Column {self.name!r}, row {row}: expected a {self.kind}, found {str(value)[:60]!r}.")
