"""How a file writes its numbers and dates: found from its own cells, and never guessed."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa

from cutline.data.options import Reading
from cutline.errors import InputError
from cutline.runtime.cells import UnreadableValue, cast_text, key, parse_number
from cutline.runtime.columns import Column
from cutline.runtime.times import SHORT_DATE, parse_date

T = TypeVar("T")
STYLES = {"number": (".", ","), "date": ("day_first", "month_first")}
QUESTIONS = {
    "number": "has either a decimal mark or a thousands separator. Set read.decimal to point or comma",
    "date": "has either the day or the month first. Set read.dates to day_first or month_first",
}


def readings(value: Any, kind: str) -> dict[str, Any]:
    """The value of a cell under each style that can read it."""
    found = {}
    for style in STYLES[kind]:
        try:
            found[style] = (parse_number if kind == "number" else parse_date)(value, style)
        except (ValueError, TypeError, OverflowError):
            continue
    return found


@dataclass
class Proofs:
    """The style of each column of one file. `ahead` gives its other chunks, for a doubt that this one leaves open."""

    ahead: Iterable[pd.DataFrame] = ()
    found: dict[str, str] = field(default_factory=dict)

    def gather(self, table: pd.DataFrame, columns: Sequence[Column]) -> dict[str, str]:
        """Note what these rows prove. Gives a doubtful cell for each column that is still open."""
        unproven = (each for each in columns if each.kind in STYLES and each.name not in self.found)
        clues = {column.name: _clues(table[column.name], column.kind) for column in unproven}
        self.found |= {name: style for name, (style, _) in clues.items() if style}
        return {name: doubt for name, (_, doubt) in clues.items() if doubt}

    def style(self, column: Column) -> str | None:
        """The column's own, or else the one on which the others of its kind agree."""
        elsewhere = set(self.found.values()).intersection(STYLES[column.kind])
        return self.found.get(column.name) or (elsewhere.pop() if len(elsewhere) == 1 else None)


def retype(
    table: pd.DataFrame, columns: Sequence[Column], reading: Reading, proofs: Proofs | None = None
) -> tuple[pd.DataFrame, list[Column]]:
    """The `columns` of `table` with their numbers and dates parsed, and the style that each was written in."""
    given = {"number": {"point": ".", "comma": ",", None: None}[reading.decimal], "date": reading.dates}
    proofs, styled = proofs or Proofs(), []
    doubts = proofs.gather(table, columns)
    for column in columns:
        values, doubt = table[column.name], doubts.get(column.name)
        column = replace(column, missing=tuple(dict.fromkeys([*column.missing, *map(key, reading.missing)])))
        if column.kind in STYLES:
            style = given[column.kind] or proofs.style(column)
            if doubt and not style:
                for later in proofs.ahead:
                    proofs.gather(later, columns)
                    if proofs.style(column):
                        break
                style = proofs.style(column) or _settle(column, doubt, values, table.attrs.get("separator"))
            if doubt and style:
                proofs.found.setdefault(column.name, style)  # a later chunk may not be read in another way
            # Plain numbers teach nothing about commas, so they leave no style for later files to fall back on.
            column = replace(column, style=None if style == "." and not _has_commas(values) else style)
        styled.append(column)
    typed = dict(zip([column.name for column in styled], each_column(_read, styled, table)))
    return pd.DataFrame(typed, index=table.index, copy=False), styled


def each_column(work: Callable[[Column, pd.Series], T], columns: Sequence[Column], table: pd.DataFrame) -> list[T]:
    """On every core if the table is long, since Arrow and NumPy let threads run side by side."""
    with ThreadPoolExecutor(os.cpu_count() if len(table) > 10_000 else 1) as pool:
        return list(pool.map(work, columns, [table[column.name] for column in columns]))


def _texts(values: pd.Series) -> Iterable[str]:
    return [] if values.dtype.kind != "O" else (cell for cell in values.dropna().tolist() if isinstance(cell, str))


def _has_commas(values: pd.Series) -> bool:
    if not isinstance(values.dtype, pd.StringDtype):
        return any("," in cell for cell in _texts(values))
    cells = pa.chunked_array(pa.array(values))
    return any(b"," in chunk.buffers()[2].to_pybytes() for chunk in cells.chunks)


def _clues(values: pd.Series, kind: str) -> tuple[str | None, str | None]:
    """The style that some cell proves, or else a cell that the two styles read differently."""
    doubt = None
    for part in (values.head(100), values.iloc[100:]):
        if part.dtype.kind != "O" or cast_text(part, pa.int64() if kind == "number" else pa.date32()) is not None:
            continue
        for cell in _texts(part.drop_duplicates()):
            if SHORT_DATE.match(key(cell)) if kind == "date" else "." in cell or "," in cell:
                found = readings(cell, kind)
                if len(found) == 1:
                    return next(iter(found)), None
                if doubt is None and len(set(found.values())) == 2:
                    doubt = cell
    return None, doubt


def _settle(column: Column, doubt: str, values: pd.Series, separator: str | None) -> str:
    """The style for a file that proves none: the one learned in training, unless the file speaks against it."""
    # `1.234` is what it seems, except in the semicolon files of countries that group thousands with a point.
    if column.kind == "number" and "," not in doubt and separator != ";":
        return "."
    if column.style and not (column.style == "." and separator == ";"):
        return column.style
    row = values.index[values == doubt][0]
    raise InputError(f"Column {column.name!r}, row {row}: {doubt!r} {QUESTIONS[column.kind]}.")


def _read(column: Column, values: pd.Series) -> Any:
    try:
        return values if column.kind == "category" else column.read(values)
    except UnreadableValue as error:
        raise InputError(
            f"{error} Mend the cell, or name its text in read.missing if it stands for a missing value. "
            f"To train on the column as categories, set types.{column.name}=category."
        ) from None
