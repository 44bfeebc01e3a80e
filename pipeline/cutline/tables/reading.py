"""The one reader behind every verb."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cutline.errors import InputError, cause, redact, suggestion
from cutline.interrupts import stop_if_asked
from cutline.runtime.cells import key
from cutline.settings import Reading
from cutline.tables.arff import read_arff, read_openml
from cutline.tables.delimited import rate_text, read_delimited
from cutline.tables.frames import as_columns, from_library
from cutline.tables.header import choose_table, column_names
from cutline.tables.packing import TextFile, magic, zip_members
from cutline.tables.parquet import UNNAMED_INDEX, read_parquet
from cutline.tables.simulated import simulated_table
from cutline.tables.table import Table
from cutline.tables.workbook import read_workbook

Source: TypeAlias = str | Path | pd.DataFrame
DEMO = "cutline:demo"


def is_named(source: str) -> bool:
    """Whether a source is a table's name rather than a path."""
    return source == DEMO or source.startswith("openml:")


def as_source(source: Any) -> Source:
    """A path or a pandas frame, from either of them or from the table of a library that speaks Arrow."""
    if isinstance(source, str | Path | pd.DataFrame):
        return source
    return Path(source) if isinstance(source, os.PathLike) else from_library(source)


def read_table(source: Source, wanted: Sequence[str], reading: Reading) -> Table:
    """The rows to learn from or to judge by: all but the blank ones, numbered from 1."""
    parts = []
    for chunk in read_chunks(source, wanted, reading):
        rows = chunk.rows
        if index := [name for name in rows.columns if UNNAMED_INDEX.fullmatch(name)]:
            rows = rows.drop(columns=index)
        blank = _blank_rows(rows)
        parts.append(rows[~blank] if blank.any() else rows)
    rows = parts[0] if len(parts) == 1 else pd.concat(parts)
    if not len(rows):
        raise InputError(f"{chunk.source} has no rows.")
    # pandas joins categories that differ between chunks as plain values.
    for name in rows.columns[(parts[0].dtypes == "category") & (rows.dtypes != "category")]:
        rows[name] = rows[name].astype("category")
    rows.index = pd.RangeIndex(1, len(rows) + 1)
    return chunk.with_rows(rows)


def read_chunks(source: Source, wanted: Sequence[str], reading: Reading) -> Iterator[Table]:
    """Every row, numbered from 1. The `wanted` names show which sheet and row hold the header."""
    source = as_source(source)
    name = "The table" if isinstance(source, pd.DataFrame) else Path(source).name
    seen = 0
    try:
        for chunk in _chunks(source, name, wanted, reading):
            stop_if_asked()
            rows = chunk.rows.set_axis(column_names(list(chunk.rows.columns)), axis=1)
            rows.index = pd.RangeIndex(seen + 1, seen + 1 + len(rows))
            seen += len(rows)
            if len(rows):
                yield chunk.with_rows(rows)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # every parser has exceptions of its own
        raise InputError(f"{name} cannot be read. {cause(error)}") from error
    if not seen:
        raise InputError(f"{name} has no rows.")


def _chunks(source: Source, name: str, wanted: Sequence[str], reading: Reading) -> Iterable[Table]:
    if isinstance(source, pd.DataFrame):
        return [Table(as_columns(source), name)]
    if source == DEMO:
        return [Table(simulated_table(), name)]
    if str(source).startswith("openml:"):
        return [Table(read_openml(str(source).removeprefix("openml:")), name)]
    path = Path(source).expanduser()
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"There is no file {redact(str(source))}. Give the path of a table on this machine.")
    if path.is_dir() or (start := magic(path)) == b"PAR1":
        return read_parquet(path)
    members = zip_members(path) if start == b"PK\3\4" else None
    if start == b"\xd0\xcf\x11\xe0" or "[Content_Types].xml" in (members or ()):
        return _without_blank_end([Table(read_workbook(path, wanted, reading), name)])
    file = TextFile(path) if members is None else _choose_member(path, members, wanted, reading)
    if file.suffix == ".arff":
        return [read_arff(file, reading)]
    return _without_blank_end(read_delimited(file, wanted, reading))


def _choose_member(path: Path, members: list[str], wanted: Sequence[str], reading: Reading) -> TextFile:
    if not members:
        raise InputError(f"{path.name} holds no files.")
    tables = [name for name in members if TextFile(path, name).suffix in (".csv", ".tsv", ".arff")] or members
    if reading.sheet is not None:
        short = [
            name
            for name in members
            if key(reading.sheet) in (key(PurePosixPath(name).name), key(PurePosixPath(name).stem))
        ]
        tables = [name for name in members if key(name) == key(reading.sheet)] or short
        if not tables:
            raise InputError(f"{path.name} has no file {reading.sheet!r}. {suggestion(reading.sheet, members)}")
    if len(tables) == 1:
        return TextFile(path, tables[0])
    merits = {name: rate_text(TextFile(path, name), wanted, reading) for name in tables}
    return TextFile(path, choose_table(merits, path.name, reading.header))


def _blank_rows(chunk: pd.DataFrame) -> np.ndarray:
    blank = np.ones(len(chunk), bool)
    for _, values in chunk.items():
        blank &= values.isna().to_numpy()
        if not blank.any():
            break
    return blank


def _without_blank_end(chunks: Iterable[Table]) -> Iterator[Table]:
    """Spreadsheets save blank rows below a table. They are held back until a filled row follows."""
    held: list[Table] = []
    for chunk in chunks:
        filled = np.flatnonzero(~_blank_rows(chunk.rows))
        end = filled[-1] + 1 if len(filled) else 0
        if end:
            yield from held
            yield chunk.with_rows(chunk.rows.iloc[:end])
            held = []
        if end < len(chunk.rows):
            held.append(chunk.with_rows(chunk.rows.iloc[end:]))
