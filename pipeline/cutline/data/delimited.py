"""Text files: CSV and TSV, plain or packed, read as text so that no parser guesses a type."""

import csv
import io
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import chardet
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cutline.data.header import HEAD_ROWS, column_names, rate_header
from cutline.data.options import Reading
from cutline.errors import InputError, listing

BLOCK = 4 << 20
MAX_CELL = 1_000_000
MAX_UNPACKED, MAX_PACKING_RATIO = 1 << 30, 200
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp874", "cp932", "cp949", "gb18030", "big5"]
ENCODINGS += [f"cp{page}" for page in range(1250, 1258)]


def check_unpacked(path: Path, size: int) -> None:
    if size > max(MAX_UNPACKED, MAX_PACKING_RATIO * path.stat().st_size):
        raise InputError(f"{path.name} unpacks to over 1 GB and {MAX_PACKING_RATIO} times its size. Unpack it first.")


def unpack(path: Path, magic: bytes) -> pa.NativeFile:
    if not magic.startswith(b"PK\3\4"):
        return pa.input_stream(path, compression="gzip" if magic.startswith(b"\x1f\x8b") else None)
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not Path(name).name.startswith(".")]
        tables = [name for name in names if name.lower().endswith((".csv", ".tsv"))] or names
        if len(tables) != 1:
            raise InputError(f"{path.name} must hold one table, but holds {listing(names) or 'nothing'}.")
        return pa.input_stream(archive.open(tables[0]))


def find_encoding(path: Path, magic: bytes, reading: Reading) -> str:
    """Ask chardet about the first block that tells encodings apart, checking the unpacked size on the way."""
    sample, size = b"", 0
    with unpack(path, magic) as stream:
        while block := stream.read(1 << 18):
            check_unpacked(path, size := size + len(block))
            if not sample or (not block.isascii() and sample.isascii()):
                sample = block[:4096] if block.isascii() else block
    encoding = reading.encoding or chardet.detect(sample, max_bytes=1 << 18, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"{path.name} is not a table that Cutline reads: CSV, TSV, Parquet, XLSX or ARFF.")
    return encoding


def read_delimited(path: Path, magic: bytes, wanted: Sequence[str], reading: Reading) -> Iterator[pd.DataFrame]:
    encoding = find_encoding(path, magic, reading)
    with unpack(path, magic) as stream:
        head = stream.read(BLOCK).decode(encoding, errors="replace")
    separator, skipped, names = _find_layout(head, wanted, reading.header)
    ragged: list[pyarrow.csv.InvalidRow] = []

    def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.strip(f' \t"\x1a{separator}'):
            return "skip"
        ragged.append(row)
        return "error"

    options = (
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=BLOCK, skip_rows=skipped, column_names=names, encoding=encoding
        ),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=skip_if_blank),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()), null_values=["", " "], strings_can_be_null=True
        ),
    )
    try:
        with pyarrow.csv.open_csv(unpack(path, magic), *options) as batches:
            for batch in batches:
                _check_cells(batch, separator)
                chunk = batch.to_pandas()
                chunk.attrs["separator"] = separator
                yield chunk
    except pa.ArrowInvalid as error:
        if ragged:
            row = ragged[0]
            raise InputError(
                f"{path.name}, line {row.number}: {row.actual_columns} fields where the header has "
                f"{row.expected_columns}, in {row.text[:80]!r}. Mend or remove that line, and put "
                f"quotes around values that hold {separator!r}."
            ) from None
        if "straddl" in str(error):
            raise InputError(f"{path.name} has a row over the limit of 4 MB. Is a quote left open?") from None
        if "UTF8" in str(error):
            raise InputError(f"{path.name} is not all {encoding} text. Set read.encoding, or save it anew.") from None
        if "Empty CSV" not in str(error) and "Could not skip" not in str(error):
            raise


def _find_layout(head: str, wanted: Sequence[str], header: bool) -> tuple[str, int, list[str]]:
    """The separator, the number of lines above the data, and the column names."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * BLOCK))
    layouts = []
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
        lines = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)] or [([], 0)]
        (hits, _), place = rate_header([row for row, _ in lines], wanted if header else [])
        below = [row for row, _ in lines[place:] if len(row) > 1]
        alike = sum(len(row) == len(lines[place][0]) for row in below)
        layouts.append(((hits, alike, separator != ","), separator, place, lines, below))
    _, separator, place, lines, below = max(layouts, key=lambda layout: layout[0])
    cells = lines[place][0]
    widths = {len(row) for row in below[1:]}
    # A separator at the end of every row but the header, or of the header alone, adds no column.
    if len(widths) == 1 and not any("".join(row[min(len(cells), *widths) :]).strip() for row in below):
        cells = (cells + [""] * min(widths))[: min(widths)]
    if not cells:
        raise InputError("The file is empty.")
    return separator, lines[place][1] if header else 0, column_names(cells, header)


def _check_cells(batch: pa.RecordBatch, separator: str) -> None:
    for name, cells in zip(batch.column_names, batch.columns):
        if cells.nbytes > MAX_CELL and (pc.max(pc.binary_length(cells)).as_py() or 0) > MAX_CELL:
            raise InputError(f"Column {name!r} has a cell over the limit of 1 MB. Is a quote left open?")
    # A quote left open in the last column swallows the rows below it without making any row ragged.
    last = batch.columns[-1]
    for cell in last.filter(pc.match_substring(last, "\n")).to_pylist():
        if batch.num_columns > 2 and cell.splitlines()[-1].count(separator) == batch.num_columns - 1:
            raise InputError(f"A quote is left open in column {batch.column_names[-1]!r}, at {cell[:40]!r}.")
