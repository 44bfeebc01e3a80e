"""Parquet: one file, or a folder of parts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cutline.errors import InputError, listing
from cutline.tables.frames import from_arrow
from cutline.tables.packing import check_unpacked
from cutline.tables.table import Table

CHUNK_CELLS = 2_000_000
CHUNK_BYTES = 64 << 20
BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())
UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


@dataclass(frozen=True)
class Part:
    """One file. pandas stores an index that counts evenly as its ends alone: those with a name are its `ranges`."""

    path: Path
    metadata: pq.FileMetaData
    schema: pa.Schema
    ranges: dict[str, range]


def read_parquet(path: Path) -> Iterator[Table]:
    parts = list(map(_describe, _files(path) if path.is_dir() else [path]))
    packed = sum(part.path.stat().st_size for part in parts)
    rows = sum(part.metadata.num_rows for part in parts)

    def check(size: int) -> None:
        check_unpacked(path.name, packed, size, "Split it, or save it as CSV.")

    schema = _unified(parts)
    check(rows * sum(map(_least_bits, schema.types)) // 8)
    schema = pa.schema(_as_text(field, parts) for field in schema)
    keys = _partition_keys(parts, path).drop(columns=schema.names, errors="ignore")
    unpacked = 0
    for place, part in enumerate(parts):
        for batch in _batches(part):
            unpacked += batch.get_total_buffer_size()
            check(unpacked)
            if batch.schema != schema:
                batch = batch.select(schema.names).cast(schema)
            chunk = from_arrow(batch)
            if len(keys.columns):
                chunk = chunk.join(keys.take([place] * len(chunk)).set_axis(chunk.index))
            yield Table(chunk, path.name, total=rows)


def _files(folder: Path) -> list[Path]:
    """In the order of their numbers, without the hidden files and markers that writers leave beside them."""
    if (folder / "_delta_log").exists():
        raise InputError(f"{folder.name} is a Delta table, whose parts include deleted rows. Export it as Parquet.")
    parts = [
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in (".parquet", ".parq", ".pq", "") and file.is_file()
        if not any(step.startswith((".", "_")) and "=" not in step for step in file.relative_to(folder).parts)
    ]
    if not parts:
        raise InputError(f"The folder {folder} holds no Parquet parts. Give the path of a table.")
    return sorted(parts, key=lambda part: re.sub(r"\d+", lambda digits: digits[0].zfill(20), part.as_posix()))


def _open(path: Path, metadata: pq.FileMetaData | None = None) -> pq.ParquetFile:
    # In nanoseconds, the INT96 timestamps of Spark and Hive would wrap around after the year 2262.
    return pq.ParquetFile(
        path, metadata=metadata, pre_buffer=False, buffer_size=1 << 16, coerce_int96_timestamp_unit="us"
    )


def _describe(path: Path) -> Part:
    with _open(path) as file:
        metadata, stored = file.metadata, file.schema_arrow
    ranges = {}
    for index in (stored.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"] not in (None, *stored.names):
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == metadata.num_rows:
                ranges[str(index["name"])] = values
    fields = [with_room(field) for field in stored if not _numbers_rows(field)]
    return Part(path, metadata, pa.schema([*(pa.field(name, pa.int64()) for name in ranges), *fields]), ranges)


def _unified(parts: list[Part]) -> pa.Schema:
    """Types that hold the values of all parts. A column is one of categories only if it is in every part."""
    first, *others = parts
    if not others:
        return first.schema
    for part in others:
        if odd := sorted(set(first.schema.names) ^ set(part.schema.names)):
            raise InputError(
                f"{first.path.name} and {part.path.name} are not parts of one table: only one has {listing(odd)}. "
                "Give one file, or a folder whose parts have the same columns."
            )
    plain = {field.name for part in parts for field in part.schema if not pa.types.is_dictionary(field.type)}
    schemas = [
        pa.schema(field.with_type(_value_type(field.type)) if field.name in plain else field for field in part.schema)
        for part in parts
    ]
    return pa.unify_schemas(schemas, promote_options="permissive")


def _value_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _numbers_rows(field: pa.Field) -> bool:
    return bool(UNNAMED_INDEX.fullmatch(field.name)) and pa.types.is_integer(field.type)


def with_room(field: pa.Field) -> pa.Field:
    """A later chunk or part may bring more categories than the first had room for."""
    if not pa.types.is_dictionary(field.type):
        return field
    values = pa.large_string() if pa.types.is_null(field.type.value_type) else field.type.value_type
    if pa.types.is_temporal(values):  # Parquet keeps the unit of a time only outside of a dictionary
        return field.with_type(values)
    return field.with_type(pa.dictionary(pa.int32(), values, field.type.ordered))


def _least_bits(kind: pa.DataType) -> int:
    return kind.bit_width if pa.types.is_primitive(kind) and not pa.types.is_null(kind) else 32


def _as_text(field: pa.Field, parts: list[Part]) -> pa.Field:
    """Some writers store text as binary. Only all of a column's values can tell it from real bytes."""
    if _value_type(field.type) not in BINARY:
        return field
    try:
        for part in parts:
            with pq.ParquetFile(part.path, read_dictionary=[field.name]) as file:
                for batch in file.iter_batches(columns=[field.name]):
                    batch[0].dictionary.cast(pa.large_string())
    except pa.ArrowInvalid:
        return field
    coded = pa.types.is_dictionary(field.type)
    return field.with_type(pa.dictionary(pa.int32(), pa.large_string()) if coded else pa.large_string())


def _partition_keys(parts: list[Part], folder: Path) -> pd.DataFrame:
    """What folders such as `year=2024` say of each part. A code with leading zeros stays text."""
    steps = [[step.partition("=") for step in part.path.relative_to(folder).parts[:-1]] for part in parts]
    named = [{unquote(name): unquote(value) for name, equals, value in each if equals} for each in steps]
    keys = pd.DataFrame(named, dtype="str").replace("__HIVE_DEFAULT_PARTITION__", None)
    whole = [name for name, values in keys.items() if values.dropna().str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all()]
    return keys.astype(dict.fromkeys(whole, "int64[pyarrow]"))


def _batches(part: Part) -> Iterator[pa.RecordBatch]:
    with _open(part.path, part.metadata) as file:
        done = 0
        for batch in file.iter_batches(_batch_rows(file, part.schema)):
            for name, values in part.ranges.items():
                batch = batch.add_column(0, name, pa.array(values[done : done + len(batch)], pa.int64()))
            done += len(batch)
            yield batch


def _batch_rows(file: pq.ParquetFile, schema: pa.Schema) -> int:
    """Fewer if the first rows are long, since a value that is stored once can fill every row."""
    rows = max(1000, CHUNK_CELLS // len(schema))
    unbounded = [field.name for field in schema if not pa.types.is_primitive(field.type)]
    if unbounded and (first := next(file.iter_batches(16, columns=unbounded), None)):
        size = sum(cells.nbytes for cells in first.columns if not pa.types.is_dictionary(cells.type))
        return min(rows, 16 + CHUNK_BYTES * len(first) // max(1, size))
    return rows
