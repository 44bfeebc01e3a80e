"""The one reader behind every verb."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow.parquet

from cutline.data.delimited import check_unpacked, find_encoding, read_delimited, unpack
from cutline.data.header import HEAD_ROWS, column_names, rate_header
from cutline.data.options import DEMO, Reading
from cutline.data.simulated import simulated_table
from cutline.errors import InputError, cause, listing, redact, suggestion
from cutline.runtime.cells import key

Source: TypeAlias = str | Path | pd.DataFrame
CHUNK_CELLS = 2_000_000


def read_table(source: Source, wanted: Sequence[str], reading: Reading) -> pd.DataFrame:
    chunks = list(read_chunks(source, wanted, reading))
    return chunks[0] if len(chunks) == 1 else pd.concat(chunks)


def read_chunks(source: Source, wanted: Sequence[str], reading: Reading) -> Iterator[pd.DataFrame]:
    """The table's rows, numbered from 1. The `wanted` names show which sheet and row hold the header."""
    name = "The table" if isinstance(source, pd.DataFrame) else Path(source).name
    seen = 0
    try:
        for chunk in _chunks(source, wanted, reading):
            chunk = chunk.set_axis(column_names(list(chunk.columns)), axis=1)
            if texts := [
                name for name, kind in chunk.dtypes.items() if isinstance(kind, pd.ArrowDtype) and kind.type is str
            ]:
                chunk = chunk.astype(dict.fromkeys(texts, "str"))
            chunk.index = pd.RangeIndex(seen + 1, seen + 1 + len(chunk))
            chunk.attrs["source"] = name
            seen += len(chunk)
            if len(chunk):
                yield chunk
    except (InputError, MemoryError):
        raise
    except Exception as error:  # every parser has exceptions of its own
        raise InputError(f"{name} cannot be read. {cause(error)}") from error
    if not seen:
        raise InputError(f"{name} has no rows.")


def _chunks(source: Source, wanted: Sequence[str], reading: Reading) -> Iterator[pd.DataFrame]:
    if isinstance(source, pd.DataFrame):
        return iter([source])
    if source == DEMO:
        return iter([simulated_table()])
    if str(source).startswith("openml:"):
        return iter([_read_openml(str(source).removeprefix("openml:"))])
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {redact(str(source))}. Give the path of a table on this machine.")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return _read_parquet(path)
    if magic == b"\xd0\xcf\x11\xe0" or (magic == b"PK\3\4" and _is_workbook(path)):
        return iter([_read_workbook(path, wanted, reading)])
    if ".arff" in path.name.lower():
        return iter([_read_arff(path, magic, reading)])
    return map(_without_blank_rows, read_delimited(path, magic, wanted, reading))


def _without_blank_rows(chunk: pd.DataFrame) -> pd.DataFrame:
    return chunk.dropna(how="all") if chunk.iloc[:, 0].hasnans else chunk


def _read_parquet(path: Path) -> Iterator[pd.DataFrame]:
    with pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=1 << 16) as file:
        for batch in file.iter_batches(max(1000, CHUNK_CELLS // len(file.schema_arrow))):
            chunk = batch.to_pandas(ignore_metadata=True, types_mapper=_exact_type)
            chunk.attrs["rows"] = file.metadata.num_rows
            yield chunk.drop(columns="__index_level_0__", errors="ignore")


def _exact_type(kind: pyarrow.DataType) -> pd.ArrowDtype | None:
    """Types that pandas would change by what a chunk holds, as it makes floats of integers with a null among them."""
    steady = "float|double|(large_)?string|dictionary|timestamp|duration|extension<pandas|null"
    return None if re.match(steady, str(kind)) else pd.ArrowDtype(kind)


def _is_workbook(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        check_unpacked(path, sum(member.file_size for member in archive.infolist()))
        return "[Content_Types].xml" in archive.namelist()


def _read_workbook(path: Path, wanted: Sequence[str], reading: Reading) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    names = [name for name in book.sheet_names if reading.sheet is None or key(name) == key(reading.sheet)]
    if not names:
        raise InputError(
            f"{path.name} has no sheet {reading.sheet!r}. {suggestion(str(reading.sheet), book.sheet_names)}"
        )
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    rated = {name: rate_header(sheet.to_python(nrows=HEAD_ROWS), wanted) for name, sheet in sheets.items()}
    best = max(names, key=lambda name: rated[name][0])
    (hits, width), place = rated[best]
    # A cover sheet that describes the columns names the target too, but in a far narrower row.
    rivals = [name for name in names if hits and rated[name][0][0] == hits and 2 * rated[name][0][1] > width]
    if len(rivals) > 1:
        raise InputError(f"The sheets {listing(rivals)} of {path.name} could each be the table. Set read.sheet.")
    rows = sheets[best].to_python() or [[]]
    columns = column_names(rows[place], reading.header)
    body = [[_as_typed(cell) for cell in row] for row in rows[place + reading.header :]]
    return pd.DataFrame(body, columns=columns).dropna(how="all").convert_dtypes()


def _as_typed(cell: object) -> object:
    """A workbook keeps every number as a float."""
    return (
        None
        if cell == ""
        else int(cell)
        if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
        else cell
    )


def _read_arff(path: Path, magic: bytes, reading: Reading) -> pd.DataFrame:
    import arff

    text = io.TextIOWrapper(unpack(path, magic), find_encoding(path, magic, reading)).read()
    # liac-arff knows no dates, and cuts the fraction off a value declared as an integer.
    declared = r"(?im)^(@attribute\s+(?:'[^']*'|\"[^\"]*\"|\S+)\s+)(?:(date)\b.*|integer\s*)$"
    parsed = arff.loads(re.sub(declared, lambda found: found[1] + ("string" if found[2] else "real"), text))
    table = pd.DataFrame(parsed["data"], columns=[name for name, _ in parsed["attributes"]])
    return table.astype({name: "category" for name, kind in parsed["attributes"] if isinstance(kind, list)})


def _read_openml(number: str) -> pd.DataFrame:
    from sklearn.datasets import fetch_openml

    if not number.isdigit():
        raise InputError(f"openml:{number} is not a data set's number. Write it as in openml:31.")
    return fetch_openml(data_id=int(number), as_frame=True, n_retries=1).frame
