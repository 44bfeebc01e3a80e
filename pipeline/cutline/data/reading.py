"""The one reader behind every verb."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cutline.data.arff import read_arff, read_openml
from cutline.data.delimited import rate_text, read_delimited
from cutline.data.frames import as_columns, from_library
from cutline.data.header import choose_table, column_names
from cutline.data.options import DEMO, Reading
from cutline.data.packing import TextFile, magic, zip_members
from cutline.data.parquet import UNNAMED_INDEX, read_parquet
from cutline.data.simulated import simulated_table
from cutline.data.workbook import read_workbook
from cutline.errors import InputError, cause, redact, suggestion
from cutline.runtime.cells import key

Source: TypeAlias = str | Path | pd.DataFrame


def as_source(source: Any) -> Source:
    """A path or a pandas frame, from either of them or from the table of a library that speaks Arrow."""
    if isinstance(source, str | Path | pd.DataFrame):
        return source
    return Path(source) if isinstance(source, os.PathLike) else from_library(source)


def read_table(source: Source, wanted: Sequence[str], reading: Reading) -> pd.DataFrame:
    """The rows to learn from or to judge by: all but the blank ones, numbered from 1."""
    chunks = []
    for chunk in read_chunks(source, wanted, reading):
        if index := [name for name in chunk.columns if UNNAMED_INDEX.fullmatch(name)]:
            chunk = chunk.drop(columns=index)
        blank = _blank_rows(chunk)
        chunks.append(chunk[~blank] if blank.any() else chunk)
    table = chunks[0] if len(chunks) == 1 else pd.concat(chunks)
    if not len(table):
        raise InputError(f"{table.attrs['source']} has no rows.")
    # pandas joins categories that differ between chunks as plain values.
    for name in table.columns[(chunks[0].dtypes == "category") & (table.dtypes != "category")]:
        table[name] = table[name].astype("category")
    table.index = pd.RangeIndex(1, len(table) + 1)
    return table


def read_chunks(source: Source, wanted: Sequence[str], reading: Reading) -> Iterator[pd.DataFrame]:
    """Every row, numbered from 1. The `wanted` names show which sheet and row hold the header.

    A chunk's `attrs` hold the name of its `source`, and `notes` on what was guessed.
    """
    source = as_source(source)
    name = "The table" if isinstance(source, pd.DataFrame) else Path(source).name
    seen = 0
    try:
        for chunk in _chunks(source, wanted, reading):
            chunk = chunk.set_axis(column_names(list(chunk.columns)), axis=1)
            chunk.index = pd.RangeIndex(seen + 1, seen + 1 + len(chunk))
            chunk.attrs = {"source": name, "notes": ()} | chunk.attrs
            seen += len(chunk)
            if len(chunk):
                yield chunk
    except (InputError, MemoryError):
        raise
    except Exception as error:  # every parser has exceptions of its own
        raise InputError(f"{name} cannot be read. {cause(error)}") from error
    if not seen:
        raise InputError(f"{name} has no rows.")


def _chunks(source: Source, wanted: Sequence[str], reading: Reading) -> Iterable[pd.DataFrame]:
    if isinstance(source, pd.DataFrame):
        return [as_columns(source)]
    if source == DEMO:
        return [simulated_table()]
    if str(source).startswith("openml:"):
        return [read_openml(str(source).removeprefix("openml:"))]
    path = Path(source).expanduser()
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"There is no file {redact(str(source))}. Give the path of a table on this machine.")
    if path.is_dir() or (start := magic(path)) == b"PAR1":
        return read_parquet(path)
    members = zip_members(path) if start == b"PK\3\4" else None
    if start == b"\xd0\xcf\x11\xe0" or "[Content_Types].xml" in (members or ()):
        return _without_blank_end([read_workbook(path, wanted, reading)])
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


def _without_blank_end(chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Spreadsheets save blank rows below a table. They are held back until a filled row follows."""
    held: list[pd.DataFrame] = []
    for chunk in chunks:
        filled = np.flatnonzero(~_blank_rows(chunk))
        end = filled[-1] + 1 if len(filled) else 0
        if end:
            yield from held
            yield chunk if end == len(chunk) else chunk.iloc[:end]
            held = []
        if end < len(chunk):
            held.append(chunk.iloc[end:])
