"""Writing a table chunk by chunk, whole or not at all."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from cutline.errors import InputError
from cutline.tables.parquet import with_room

FORMULA = r"^\s*[=+\-@]|^[\t\r]"
SIGNED_NUMBER = r"^\s*[+-]([$€£]?[\d.,' ]+([eE][+-]?\d+)?\s*[%€]?|inf)?\s*$"


def check_destination(path: Path) -> None:
    if not path.name.lower().endswith((".csv", ".csv.gz", ".parquet")) or path.is_dir():
        raise InputError(f"out must be a file whose name ends in .csv, .csv.gz or .parquet, not {path.name!r}.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write to. Create it first.")


def write_table(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    partial = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    suffix = path.suffix.lower()
    try:
        with pa.output_stream(partial, compression="gzip" if suffix == ".gz" else None) as sink:
            write = _write_parquet if suffix == ".parquet" else _write_csv
            write(map(_to_arrow, chunks), sink)
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _write_parquet(tables: Iterator[pa.Table], sink: pa.NativeFile) -> None:
    first = next(tables)
    schema = pa.schema(map(with_room, first.schema))
    coded = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with pyarrow.parquet.ParquetWriter(sink, schema, use_dictionary=coded) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(schema))


def _write_csv(tables: Iterator[pa.Table], sink: pa.NativeFile) -> None:
    for place, table in enumerate(tables):
        names = _inert(pa.array(table.column_names)).to_pylist()
        options = pyarrow.csv.WriteOptions(include_header=place == 0)
        pyarrow.csv.write_csv(pa.table(list(map(_for_csv, table.columns)), names), sink, options)


def _to_arrow(chunk: pd.DataFrame) -> pa.Table:
    def cells(values: pd.Series) -> pa.Array:
        if isinstance(values.dtype, pd.CategoricalDtype) and isinstance(values.cat.categories, pd.IntervalIndex):
            values = values.cat.rename_categories(str)
        if not _is_mixed(values):
            with suppress(pa.ArrowException, OverflowError):
                return pa.array(values)
        return _spelled(values)

    return pa.table({name: cells(values) for name, values in chunk.items()})


def _is_mixed(values: pd.Series) -> bool:
    """Arrow would force all objects into the type of the first, and make a date of a later moment."""
    kinds = set(map(type, values.dropna().tolist())) if values.dtype == object else set()
    return len(kinds) > 1 and not all(issubclass(kind, Real) and kind is not bool for kind in kinds)


def _spelled(values: Iterable[Any]) -> pa.Array:
    return pa.array([None if pd.isna(cell) is True else str(cell) for cell in values], pa.large_string())


def _for_csv(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    kind = cells.type
    if pa.types.is_duration(kind):  # Arrow would write a count with no unit
        return pa.array(cells.to_pandas().astype("str"))
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType) or "binary" in str(kind):
        return _inert(_spelled(cells.to_pandas() if "pandas" in str(kind) else cells.to_pylist()))
    return _inert(cells) if "string" in str(kind) else cells


def _inert(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    cells = cells.cast(pa.string())
    risky = pc.match_substring_regex(cells, FORMULA)
    if not pc.any(risky).as_py():
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, SIGNED_NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)
