"""Writing a table chunk by chunk, whole or not at all."""

import os
import uuid
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from cutline.errors import InputError

FORMULA = r"^\s*[=+\-@]|^[\t\r]"
SIGNED_NUMBER = r"^\s*[+-]([$€£]?[\d.,' ]+([eE][+-]?\d+)?\s*[%€]?|inf)?\s*$"


def check_destination(path: Path) -> None:
    if not path.name.lower().endswith((".csv", ".csv.gz", ".parquet")) or path.is_dir():
        raise InputError(f"out must be a file whose name ends in .csv, .csv.gz or .parquet, not {path.name!r}.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write to. Create it first.")


def write_table(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    partial = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    parquet = path.suffix.lower() == ".parquet"
    try:
        with ExitStack() as stack:
            writer = schema = None
            for chunk in chunks:
                table = _to_arrow(chunk) if parquet else _inert(_to_arrow(chunk))
                if writer is None:
                    schema, sink = table.schema, stack.enter_context(pa.output_stream(partial))
                    writer = stack.enter_context(
                        pyarrow.parquet.ParquetWriter(sink, schema, use_dictionary=_text_columns(table))
                        if parquet
                        else pyarrow.csv.CSVWriter(sink, schema)
                    )
                writer.write_table(table.cast(schema))
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _text_columns(table: pa.Table) -> list[str]:
    return [each.name for each in table.schema if not pa.types.is_floating(each.type)]


def _to_arrow(chunk: pd.DataFrame) -> pa.Table:
    def cells(values: pd.Series) -> pa.Array:
        if isinstance(values.dtype, pd.CategoricalDtype) and isinstance(values.cat.categories, pd.IntervalIndex):
            values = values.cat.rename_categories(str)
        try:
            return pa.array(values)
        except (pa.ArrowInvalid, pa.ArrowTypeError):  # a spreadsheet column can mix numbers and text
            return pa.array(values.astype("str"))

    return pa.table({name: cells(values) for name, values in chunk.items()})


def _inert(table: pa.Table) -> pa.Table:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""

    def guarded(cells: pa.Array) -> pa.Array:
        if (
            pa.types.is_nested(cells.type)
            or isinstance(cells.type, pa.BaseExtensionType)
            or "binary" in str(cells.type)
        ):
            plain = cells.to_pandas() if "pandas" in str(cells.type) else cells.to_pylist()
            cells = pa.array([None if cell is None else str(cell) for cell in plain], pa.string())
        if not (pa.types.is_dictionary(cells.type) or "string" in str(cells.type)):
            return cells
        cells = cells.cast(pa.string())
        risky = pc.match_substring_regex(cells, FORMULA)
        if not pc.any(risky).as_py():
            return cells
        risky = pc.and_not(risky, pc.match_substring_regex(cells, SIGNED_NUMBER))
        return pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)

    return pa.table([guarded(cells) for cells in table.columns], guarded(pa.array(table.column_names)).to_pylist())
