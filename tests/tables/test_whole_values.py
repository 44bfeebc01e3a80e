"""What is read chunk by chunk and written again has one row for each row, and every value."""

import csv
import gzip
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cutline import InputError
from cutline.settings import Reading
from cutline.tables import delimited, packing, parquet
from cutline.tables.reading import read_chunks, read_table
from cutline.tables.writing import write_table


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch, empty_folder):
    monkeypatch.setattr(parquet, "CHUNK_CELLS", 1)


@pytest.fixture
def through(empty_folder):
    def written(source, suffix="parquet", wanted=("x",)):
        out = empty_folder / f"out.{suffix}"
        write_table((chunk.rows for chunk in read_chunks(source, wanted, Reading())), out)
        if suffix == "parquet":
            return pq.read_table(out).to_pydict()
        with out.open(newline="") as file:
            return {name: cells for name, *cells in zip(*csv.reader(file))}

    return written


def workbook(*rows, **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    book.save("t.xlsx")
    return "t.xlsx"


@pytest.mark.parametrize("block", [16, 1 << 20])
@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("x,z\n,\n007,a\n\n" + ",\n" * 20 + '"",""\n2,\n' + ",\n" * 20, [None, "007", *[None] * 21, "2"]),
        ('x\n1\n""\n\n2\n""\n', ["1", None, "2"]),
    ],
)
def test_blank_rows_within_a_text_file(through, empty_folder, monkeypatch, text, cells, block):
    monkeypatch.setattr(delimited, "BLOCK", block)
    (empty_folder / "t.csv").write_text(text)
    assert through("t.csv")["x"] == cells
    table = read_table("t.csv", ["x"], Reading())
    assert table.rows["x"].to_dict() == dict(enumerate(filter(None, cells), 1)) and table.source == "t.csv"


def test_blank_rows_of_a_workbook_and_a_frame(through):
    frame = pd.DataFrame({"x": [1, None, 2, None]})
    book = workbook(["x", "z"], [1, "a"], [], [2, "b"], ["", ""])
    assert (through(book)["x"], through(frame)["x"]) == ([1, None, 2], [1, None, 2, None])
    assert [len(read_table(each, ["x"], Reading()).rows) for each in (book, frame)] == [2, 2]


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(100, 5100, 2, name="key"),
        pd.Index([f"{each:05}" for each in range(2500)], name="key"),
        pd.MultiIndex.from_product([range(50), range(50)], names=["key", "month"]),
    ],
)
def test_a_named_index(through, index):
    frame = pd.DataFrame({"x": np.arange(2500) / 2}, index)
    frame.to_parquet("t.parquet")
    assert through("t.parquet") == through(frame) == frame.reset_index().to_dict("list")
    assert list(frame) == ["x"]


def test_an_unnamed_index_is_no_feature_and_its_text_is_kept(through):
    pd.DataFrame({"x": [1, 2, 3]}, [7, 3, 5]).to_parquet("numbered.parquet")
    pd.DataFrame({"x": [1, 2, 3]}, list("abc")).to_parquet("t.parquet")
    assert list(through("numbered.parquet")) == list(read_table("t.parquet", ["x"], Reading()).rows) == ["x"]
    assert list("abc") in through("t.parquet").values()


@pytest.mark.parametrize("store_schema", [True, False])
def test_far_dates_in_int96(through, store_schema):
    moments = [datetime(9999, 12, 31), datetime(1, 1, 1), datetime(2020, 1, 2, 3, 4, 5, 678901), None]
    table = pa.table({"x": moments, "z": range(4)})
    pq.write_table(table, "t", use_deprecated_int96_timestamps=True, store_schema=store_schema)
    assert through("t")["x"] == moments and through("t", "csv")["x"][0].startswith("9999-12-31")


def test_text_stored_as_binary(through):
    texts, raw = ["basic", None, "Malmö"] * 700, [b"a"] * 2099 + [b"\xff"]
    cells = pa.array(texts).cast(pa.binary())
    table = pa.table({"x": cells, "coded": cells.dictionary_encode(), "raw": raw})
    pq.write_table(table, "t.parquet")
    assert through("t.parquet") == {"x": texts, "coded": texts, "raw": raw}
    for frame in (table, table.to_pandas()):
        assert through(frame) == {"x": texts, "coded": texts, "raw": raw}


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_categories_that_grow(through, suffix):
    groups = [[None] * 1000, ["1"] * 1000, [str(each % 100) for each in range(700)], list(map(str, range(100, 200)))]
    kind = pa.dictionary(pa.int8(), pa.string())
    with pq.ParquetWriter("t.parquet", pa.schema({"x": kind, "z": pa.int8()})) as writer:
        for group in groups:
            writer.write_table(pa.table({"x": pa.array(group, kind), "z": pa.array([0] * len(group), pa.int8())}))
    assert [cell or None for cell in through("t.parquet", suffix)["x"]] == [cell for each in groups for cell in each]
    assert read_table("t.parquet", ["x"], Reading()).rows["x"].dtype == "category"


def test_numbers_keep_their_digits(through):
    columns = {"x": pa.array([2**64 - 1, None], pa.uint64()), "n": [2**53 + 1, None], "d": [Decimal("0.10"), None]}
    pq.write_table(pa.table(columns), "t.parquet")
    assert through("t.parquet") == pa.table(columns).to_pydict()
    assert [cells[0] for cells in through("t.parquet", "csv").values()] == [str(2**64 - 1), str(2**53 + 1), "0.10"]
    frame = pd.DataFrame({"x": [2**64 - 1, None], "huge": [10**30, 1], "mixed": [1.5, True]}, dtype=object)
    assert through(frame, "csv") == {"x": [str(2**64 - 1), ""], "huge": [str(10**30), "1"], "mixed": ["1.5", "True"]}


def test_a_folder_of_parts(through, empty_folder):
    folders = ["zip=007/year=2024", "zip=a%2Fb/year=__HIVE_DEFAULT_PARTITION__"]
    parts = {"0/part-2.parquet": [None], "0/part-10.parquet": [1], "1/000000_0": [2.5]}
    for name, cells in parts.items():
        part = empty_folder / "t" / folders[int(name[0])] / name[2:]
        part.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"x": cells}), part)
    for marker in ("_SUCCESS", ".part-2.parquet.crc", "README.md"):
        (empty_folder / "t" / marker).write_text("")
    assert through("t") == {"x": [None, 1, 2.5], "zip": ["007", "007", "a/b"], "year": [2024, 2024, None]}
    pq.write_table(pa.table({"x": [1], "z": [1]}), "t/other.parquet")
    with pytest.raises(InputError, match="only one has 'z'"):
        through("t")


def test_categories_of_spans_and_of_one_part_alone(through, empty_folder):
    assert through(pd.DataFrame({"x": pd.Categorical([timedelta(hours=1)])})) == {"x": [timedelta(hours=1)]}
    (empty_folder / "t").mkdir()
    pd.DataFrame({"x": pd.Categorical(["a"]), "z": [1]}).to_parquet("t/0.parquet")
    pd.DataFrame({"z": [2], "x": ["b"]}).to_parquet("t/1.parquet")
    assert through("t") == {"x": ["a", "b"], "z": [1, 2]}


def test_folders_that_hold_no_table(through, empty_folder):
    with pytest.raises(InputError, match="no Parquet parts"):
        through(empty_folder)
    (empty_folder / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta"):
        through(empty_folder)


def test_the_times_of_a_workbook(through):
    columns = {
        "x": [datetime(2024, 1, 1), datetime(2024, 1, 2, 13, 30), None, datetime(9999, 12, 31)],
        "day": [date(2024, 1, 1), None, date(1950, 1, 1), date(9999, 12, 31)],
        "clock": [time(0), time(13, 30, 5), None, time(1)],
        "span": [timedelta(0), timedelta(hours=30), None, timedelta(seconds=90)],
        "code": ["007", "7", None, "0"],
        "count": [1, None, 3, 2**40],
        "flag": [True, None, False, True],
    }
    book = workbook([*columns, "mixed"], *zip(*columns.values(), [date(2024, 1, 1), "soon", 3, 2.5]))
    assert through(book) == columns | {"mixed": ["2024-01-01", "soon", "3", "2.5"]}
    found = through(book, "csv")
    assert found["x"][1].startswith("2024-01-02 13:30") and pd.Timedelta(found["span"][1]) == timedelta(hours=30)
    frame = pd.DataFrame({"x": [date(2024, 1, 1), datetime(2024, 1, 2, 13, 30)]})
    assert through(frame, "csv")["x"] == ["2024-01-01", "2024-01-02 13:30:00"]


@pytest.mark.parametrize("stray", ["CQ1048576", "XFD1048576", "XFD5000"])
def test_a_far_stray_cell_is_refused(through, stray):
    with pytest.raises(InputError, match=f"column {stray.rstrip('0123456789')} and row .* stray"):
        through(workbook(["x", "z"], [1, 2], **{stray: "x"}))


def test_a_near_stray_cell_far_formatting_and_other_sheets_do_no_harm():
    book = openpyxl.load_workbook(workbook(["x", "z"], [1, 2], H500="note"))
    book.active["XFD1048576"].number_format = "0.00"
    book.create_sheet("Other")["XFD1048576"] = "x"
    book.save("t.xlsx")
    assert read_table("t.xlsx", ["x"], Reading(sheet="Sheet")).rows["x"].dropna().tolist() == [1]


@pytest.mark.parametrize("cell", [pa.scalar(0.0), pa.scalar("x" * 400), pa.scalar([0.0] * 50)])
def test_parquet_that_unpacks_hugely(monkeypatch, cell):
    monkeypatch.setattr(packing, "MAX_UNPACKED", 1 << 19)
    pq.write_table(pa.table({"x": pa.repeat(cell, 100_000)}), "t.parquet", compression="zstd")
    with pytest.raises(InputError, match="unpacks to over"):
        read_table("t.parquet", ["x"], Reading())


def test_long_values_make_short_chunks(monkeypatch):
    monkeypatch.setattr(parquet, "CHUNK_BYTES", 100_000)
    pq.write_table(pa.table({"x": ["x" * 10_000] * 200}), "t.parquet")
    assert max(len(chunk.rows) for chunk in read_chunks("t.parquet", ["x"], Reading())) < 50


@pytest.mark.parametrize("name", ["out.CSV.GZ", "out.csv.Gz"])
def test_gzip_in_any_case(empty_folder, name):
    write_table([pd.DataFrame({"x": [1]}), pd.DataFrame({"x": [2]})], empty_folder / name)
    assert gzip.decompress((empty_folder / name).read_bytes()) == b'"x"\n1\n2\n'
