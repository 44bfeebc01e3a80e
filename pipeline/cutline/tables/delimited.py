"""Text files: CSV and TSV, plain or packed, read as text so that no parser guesses a type."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cutline.errors import InputError
from cutline.settings import Reading
from cutline.tables.encoding import find_encoding, guess_encoding
from cutline.tables.header import HEAD_ROWS, Merit, column_names, rate_header
from cutline.tables.packing import TextFile
from cutline.tables.table import Table

BLOCK = 4 << 20
MAX_CELL = 1_000_000


class Layout(NamedTuple):
    separator: str
    header: list[str]
    header_ends: int  # the number of its last line
    merit: Merit
    alike: int  # the rows that are as wide as the header


def rate_text(file: TextFile, wanted: Sequence[str], reading: Reading) -> Merit:
    """How much the top of a file looks like the table with the `wanted` names."""
    with file.open() as stream:
        head = stream.read(1 << 18)
    text = head.decode(reading.encoding or guess_encoding(head) or "ascii", errors="replace")
    return _find_layout(text, wanted if reading.header else []).merit


def read_delimited(file: TextFile, wanted: Sequence[str], reading: Reading) -> Iterator[Table]:
    encoding, notes = find_encoding(file, reading.encoding)
    with file.open() as stream:
        head = stream.read(BLOCK).decode(encoding, errors="replace")
    separator, header, header_ends, *_ = _find_layout(head, wanted if reading.header else [])
    if not header:
        raise InputError(f"{file.name} is empty.")
    names = column_names(header, reading.header)
    skipped = header_ends if reading.header else 0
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
        with pyarrow.csv.open_csv(file.open(), *options) as batches:
            for batch in batches:
                _check_cells(batch, separator)
                yield Table(batch.to_pandas(), file.name, separator, notes)
    except (pa.ArrowInvalid, UnicodeError) as error:
        if ragged:
            row = ragged[0]
            raise InputError(
                f"{file.name}, line {row.number}: {row.actual_columns} fields where the header has "
                f"{row.expected_columns}, in {row.text[:80]!r}. Mend or remove that line, and put "
                f"quotes around values that hold {separator!r}."
            ) from None
        if "straddl" in str(error):
            raise InputError(f"{file.name} has a row over the limit of 4 MB. Is a quote left open?") from None
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            raise InputError(f"{file.name} is not all {encoding} text. Set read.encoding, or save it anew.") from None
        if "Empty CSV" not in str(error) and "Could not skip" not in str(error):
            raise


def _find_layout(head: str, wanted: Sequence[str]) -> Layout:
    """By the wanted names in the header, and then by the rows that are as wide as it. A comma loses a tie."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * BLOCK))
    layouts = [_layout_with(separator, head, wanted) for separator in ",;\t|"]
    return max(layouts, key=lambda layout: (layout.merit.hits, layout.alike, layout.separator != ","))


def _layout_with(separator: str, head: str, wanted: Sequence[str]) -> Layout:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    lines = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)] or [([], 0)]
    merit, place = rate_header([row for row, _ in lines], wanted)
    header, header_ends = lines[place]
    rows = [row for row, _ in lines[place:] if len(row) > 1]
    alike = sum(len(row) == len(header) for row in rows)

    # A separator at the end of every row but the header, or of the header alone, adds no column.
    widths = {len(row) for row in rows[1:]}
    if len(widths) == 1:
        (width,) = widths
        shared = min(len(header), width)
        if not any("".join(row[shared:]).strip() for row in rows):
            header = (header + [""] * width)[:width]
    return Layout(separator, header, header_ends, merit, alike)


def _check_cells(batch: pa.RecordBatch, separator: str) -> None:
    for name, cells in zip(batch.column_names, batch.columns):
        if cells.nbytes > MAX_CELL and (pc.max(pc.binary_length(cells)).as_py() or 0) > MAX_CELL:
            raise InputError(f"Column {name!r} has a cell over the limit of 1 MB. Is a quote left open?")
    # A quote left open in the last column swallows the rows below it without making any row ragged.
    last = batch.columns[-1]
    for cell in last.filter(pc.match_substring(last, "\n")).to_pylist():
        if batch.num_columns > 2 and cell.splitlines()[-1].count(separator) == batch.num_columns - 1:
            raise InputError(f"A quote is left open in column {batch.column_names[-1]!r}, at {cell[:40]!r}.")
