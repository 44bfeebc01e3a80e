"""Excel workbooks."""

import re
import zipfile
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from cutline.errors import InputError, suggestion
from cutline.runtime.cells import key
from cutline.settings import Reading
from cutline.tables.header import HEAD_ROWS, choose_table, column_names, rate_header

MAX_SPAN, MAX_SPAN_PER_VALUE = 10_000_000, 20
CELL_PLACE = re.compile(rb""" r=["']([A-Z]+)(\d+)""")


def read_workbook(path: Path, wanted: Sequence[str], reading: Reading) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    names = [name for name in book.sheet_names if reading.sheet is None or key(name) == key(reading.sheet)]
    if not names:
        raise InputError(
            f"{path.name} has no sheet {reading.sheet!r}. {suggestion(str(reading.sheet), book.sheet_names)}"
        )
    if zipfile.is_zipfile(path):
        _check_spans(path, names)
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    rated = {name: rate_header(sheet.to_python(nrows=HEAD_ROWS), wanted) for name, sheet in sheets.items()}
    best = choose_table({name: merit for name, (merit, _) in rated.items()}, path.name, reading.header)
    rows = sheets[best].to_python(empty_as_none=True) or [[]]
    _, top = rated[best]
    columns = column_names(rows[top], reading.header)
    body = rows[top + 1 :] if reading.header else rows[top:]
    typed = {name: _typed(cells) for name, cells in zip(columns, zip(*body))}
    return pd.DataFrame(typed, columns=columns)


def _typed(cells: tuple[Any, ...]) -> pd.Series:
    """A workbook keeps every number as a float, and gives a moment at midnight as a date."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {str}:
        return pd.Series(cells, dtype="string").replace("", None)
    if kinds <= {float}:
        return pd.Series(np.array(cells, float)).convert_dtypes()
    cells = tuple(map(_as_typed, cells))
    if {date, datetime} <= kinds:
        cells = tuple(datetime(cell.year, cell.month, cell.day) if type(cell) is date else cell for cell in cells)
    return pd.Series(cells).convert_dtypes()


def _as_typed(cell: Any) -> Any:
    if type(cell) is float and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell


def _check_spans(path: Path, names: list[str]) -> None:
    """A sheet is loaded as one rectangle, so a stray cell far from the table costs as much as a full sheet."""
    spare = MAX_SPAN
    with zipfile.ZipFile(path) as archive:
        for name, member in _sheet_files(archive).items():
            column, row, values = _extent(archive.read(member) if name in names else b"")
            width = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(column)))
            if row * width > MAX_SPAN_PER_VALUE * values:
                spare -= row * width
            if spare < 0:
                raise InputError(
                    f"Sheet {name!r} of {path.name} reaches to column {column} and row {row:,} with only "
                    f"{values:,} values, which is over the limit of {MAX_SPAN:,} mostly empty cells. "
                    "Delete the stray cells there, or name another sheet in read.sheet."
                )


def _extent(sheet: bytes) -> tuple[str, int, int]:
    """The last column and row with a value, and the number of values. A sheet's declared size may be wrong."""
    column, last_row = b"", 0
    for row in sheet.split(b"row>"):
        last_value = max(row.rfind(b"v>"), row.rfind(b"is>"), 0)
        if place := CELL_PLACE.match(row, row.rfind(b" r=", 0, last_value)):
            column = max(column, place[1].rjust(3))
            last_row = max(last_row, int(place[2]))
    return column.decode().strip(), last_row, (sheet.count(b"v>") + sheet.count(b"is>")) // 2


def _sheet_files(archive: zipfile.ZipFile) -> dict[str, str]:
    """Where an XLSX file keeps each sheet."""
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {link.get("Id"): "xl/" + link.attrib["Target"].lstrip("/").removeprefix("xl/") for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    return {
        sheet.attrib["name"]: files[link]
        for sheet in sheets
        for attribute, link in sheet.items()
        if attribute.endswith("}id") and files.get(link) in archive.namelist()
    }
