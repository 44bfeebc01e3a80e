"""Reading a table's columns by their types, with every problem in one message."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar

import pandas as pd

from cutline.errors import InputError
from cutline.interrupts import stop_if_asked
from cutline.runtime.cells import key
from cutline.runtime.columns import Column
from cutline.runtime.styles import Styles
from cutline.settings import Reading
from cutline.tables.table import Table

T = TypeVar("T")
SHOWN = 20
ANSWERS = {"number": "Set read.decimal to point or comma.", "date": "Set read.dates to day_first or month_first."}


def given_styles(reading: Reading) -> dict[str, str | None]:
    decimal = {"point": ".", "comma": ",", None: None}[reading.decimal]
    return {"number": decimal, "date": reading.dates}


def retype(
    table: Table, columns: Sequence[Column], reading: Reading, styles: Styles | None = None
) -> tuple[pd.DataFrame, list[Column]]:
    """The `columns` of `table` with all but the categories parsed, and the style that each was written in.

    For a saved model, the `columns` and the `styles` must be its own, so that its own code does all the reading.
    """
    styles = styles or Styles(given_styles(reading))
    missing = tuple(map(key, reading.missing))
    columns = [replace(each, missing=tuple(dict.fromkeys(each.missing + missing))) for each in columns]
    styled, doubts = styles.settle(table.rows, columns, table.separator)
    clear = [column for column in styled if column.name not in doubts]
    typed = dict(zip([column.name for column in clear], each_column(_read, clear, table.rows)))

    strays = {name: str(error) for name, error in typed.items() if isinstance(error, ValueError)}
    if problems := [*doubts.values(), *strays.values()]:
        more = [f"So are {len(problems) - SHOWN:,} more columns."] if len(problems) > SHOWN else []
        advice = list(dict.fromkeys(ANSWERS[column.kind] for column in columns if column.name in doubts))
        advice += [_about_strays(list(strays))] if strays else []
        raise InputError(("\n" if len(problems) > 1 else " ").join([*problems[:SHOWN], *more, " ".join(advice)]))
    return pd.DataFrame(typed, index=table.rows.index, copy=False), styled


def each_column(work: Callable[[Column, pd.Series], T], columns: Sequence[Column], table: pd.DataFrame) -> list[T]:
    """On every core if the table is long, since Arrow and NumPy let threads run side by side."""
    stop_if_asked()
    with ThreadPoolExecutor(os.cpu_count() if len(table) > 10_000 else 1) as pool:
        return list(pool.map(work, columns, [table[column.name] for column in columns]))


def _read(column: Column, values: pd.Series) -> Any:
    if column.kind in ("category", "text") and column.missing:
        return values.astype("str").mask(column.read(values) == "")
    if column.kind in ("category", "text"):
        return values
    try:
        return column.codes(values) if column.kind == "boolean" else column.read(values)
    except ValueError as error:  # each saved model has its own class for an unreadable cell
        return error


def _about_strays(names: list[str]) -> str:
    settings = " ".join(f"types.{name}=category" for name in names[:SHOWN])
    return (
        "Mend such a cell, or name its text in read.missing if it stands for a missing value. "
        f"To train on categories instead, set {settings}."
    )
