"""An ordinary file gives the same rows as its clean twin, or a message that names the cause."""

import csv
import gzip
import io
import zipfile
from datetime import datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pytest

from cutline import InputError
from cutline.data.dataset import learn_dataset, read_dataset
from cutline.data.roles import Roles
from cutline.settings import Reading
from cutline.tables import packing
from cutline.tables.reading import read_table
from cutline.tables.table import Table
from tests.kit import customers


def learn(source, target="y", **reading):
    reading = Reading(**reading)
    return learn_dataset(read_table(source, [target], reading), Roles(target), None, reading)


def written(tmp_path, text, name="table.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / name


def column(tmp_path, cells, separator=";", **reading):
    lines = [f"{cell}{separator}{row % 2}" for row, cell in enumerate(cells)]
    return learn(written(tmp_path, "\n".join([f"x{separator}y", *lines])), **reading)


def random_form(clean, random):
    """The table's bytes as some program might have saved it."""

    def pick(*choices):
        return choices[random.integers(len(choices))]

    separator, blank, pad = pick(",", ";", "\t"), pick("", "NA", "N/A", "null", "?", "NaN"), pick("", "", " ")
    marks = str.maketrans(",.", pick(",.", ".,", " ,"))
    grouped = pick("", ",")
    day = pick("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y-%m-%dT02:00:00+02:00", "%B %d, %Y")
    extra, case = [""] * pick(0, 0, 2), pick(str, str.upper, str.title)
    rows = [[f"{pad}{case(name)}{pad}" for name in clean.columns] + extra]
    for each in clean.itertuples():
        amount = blank if np.isnan(each.amount) else format(each.amount, f"{grouped}.2f").translate(marks)
        cells = [amount, each.visits, each.city, each.code, each.day.strftime(day), pick(str, str.upper)(each.y)]
        rows += [[f"{pad}{cell}" for cell in cells] + extra] + [[]] * (random.random() < 0.02)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=pick("\n", "\r\n", "\r"), quoting=pick(0, 1))
    writer.writerows(pick([], [["Monthly export"], []]) + rows)
    raw = text.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    return pick(bytes, bytes, gzip.compress)(raw)


@pytest.mark.parametrize("seed", [*range(50), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(50, 150))])
def test_random_tables_in_random_forms_read_back_equal(tmp_path, seed):
    random, rows = np.random.default_rng(seed), 80
    clean = pd.DataFrame(
        {
            "amount": np.where(random.random(rows) < 0.1, np.nan, random.normal(0, 5000, rows).round(2)),
            "visits": random.integers(0, 9, rows),
            "city": random.choice(["Zürich", "Besançon", "São Paulo", "Bonn, Süd", "NA", "None"], rows),
            "code": random.choice(["007", "7", "01234"], rows),
            "day": [datetime(2023, 1, 1) + timedelta(int(each)) for each in random.integers(0, 700, rows)],
            "y": np.where(np.arange(rows) % 4, "no", "yes"),
        }
    )
    read, twin = learn(written(tmp_path, random_form(clean, random))), learn(clean)
    assert [each.kind for each in read.columns] == ["number", "number", "category", "category", "date"]
    assert np.array_equal(read.truth.positive, twin.truth.positive)
    for own, other in zip(read.columns, twin.columns):
        np.testing.assert_array_equal(own.read(read.features[own.name]), other.read(clean[other.name]))
    assert np.array_equal(read.hashes(), twin.hashes())


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.csv.zip", "t.tsv"])
def test_formats(tmp_path, name):
    clean = pd.DataFrame({"x": [1.5, 2, None, 4] * 5, "code": ["01", "NA", "1", "01"] * 5, "y": [0, 1, 0, 0] * 5})
    if name == "t.xlsx":
        with pd.ExcelWriter(tmp_path / name) as book:
            pd.DataFrame({"About": ["y", "is the target"]}).to_excel(book, sheet_name="Notes", index=False)
            clean.to_excel(book, sheet_name="Data", index=False, startrow=2)
    elif name == "t.parquet":
        clean.to_parquet(tmp_path / name)
    else:
        clean.to_csv(tmp_path / name, index=False, sep="\t" if "tsv" in name else ",")
    assert learn(tmp_path / name).digest() == learn(clean).digest()


def test_two_likely_sheets_need_a_name(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for sheet, rows in (("2023", 4), ("2024", 6)):
            pd.DataFrame({"x": np.arange(rows) / 2, "y": np.arange(rows) % 2}).to_excel(
                book, sheet_name=sheet, index=False
            )
    with pytest.raises(InputError, match=r"read\.sheet"):
        learn(tmp_path / "t.xlsx")
    assert len(learn(tmp_path / "t.xlsx", sheet="2024")) == 6


def test_arff_with_dates_and_accents(tmp_path):
    text = "@relation r\n@attribute 'a b' integer\n@attribute d date yyyy-MM-dd\n@attribute y {non,'à risque'}\n@data\n"
    read = learn(written(tmp_path, text + "1.5,2024-01-02,non\n?,2024-03-04,'à risque'\n3,2024-05-06,non\n", "t.arff"))
    assert [each.kind for each in read.columns] == ["number", "date"] and read.labels.positive == "à risque"
    assert read.features["a b"].iloc[0] == 1.5


@pytest.mark.parametrize("name", ["x.arff.csv", "X.ARFF", "x.Arff.GZ", "x.csv.arff"])
def test_the_last_suffix_counts_in_any_case(tmp_path, name):
    text = b"x,y\n" if name.endswith("csv") else b"@relation r\n@attribute x real\n@attribute y {0,1}\n@data\n"
    pack = gzip.compress if name.endswith("GZ") else bytes
    assert len(learn(written(tmp_path, pack(text + b"1.5,0\n2,1\n3,0\n"), name))) == 3


def test_the_tables_of_other_libraries():
    frame = customers(200).astype({"plan": "category"}).assign(note=["=a", None] * 100)
    own = polars.from_pandas(frame)
    for table in (own, pa.Table.from_pandas(frame)):
        assert learn(table, "churn").digest() == learn(frame, "churn").digest()
    for wrong, message in ((own.lazy(), "collect"), (frame.to_numpy(), "named columns"), (own["id"], "as a table")):
        with pytest.raises(InputError, match=message):
            learn(wrong)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*range(50), "ten"], r"row 51.*'ten'"),
        (["1,234", "2,500", "3,125"], r"read\.decimal"),
        (["1.234", "2.500", "3.125"], r"read\.decimal"),
        (["01/02/2024", "03/04/2024", "05/06/2024"], r"read\.dates"),
        (["13/02/2024", "02/13/2024", "05/06/2024"], "row 2"),
    ],
)
def test_what_is_in_doubt_is_never_guessed(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        column(tmp_path, cells)


def test_settings_settle_the_doubts(tmp_path):
    assert column(tmp_path, ["1,234", "2,500"], decimal="comma").features["x"].tolist() == [1.234, 2.5]
    assert column(tmp_path, ["1,234", "2,500"], decimal="point").features["x"].tolist() == [1234, 2500]
    assert column(tmp_path, ["01/02/2024", "03/04/2024"], dates="day_first").features["x"].dt.month.tolist() == [2, 4]
    assert column(tmp_path, [1.5, 2, "ten", 4], missing="ten").features["x"].isna().sum() == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,y\n1,2,0\n1,2,3,1\n4,5,0\n", "line 3: 4 fields"),
        ("a,b,y\n1,2,0\n1,1\n4,5,0\n", "line 3: 2 fields"),
        ("a,a,y\n1,2,0\n3,4,1\n", "More than one column is named 'a'"),
        ("1,2,0\n3,4,1\n", r"read\.header=false"),
        ("", "empty"),
        ("a,y\n", "no rows"),
        ('a,y,note\n1,0,"open\n2,1,x\n3,0,z\n', "quote"),
        ("a,y\n" + "x" * 1_100_000 + ",1\n", "limit of 1 MB"),
        (",".join(f"c{each}" for each in range(20_001)) + ",y\n", "limit is 20,000"),
        (b"PAR1 and then nothing", "cannot be read"),
        (gzip.compress(b"a,y\n" + b"1,0\n" * 9999)[:-30], "cannot be read"),
    ],
    ids=range(11),
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        learn(written(tmp_path, text))


def zipped(tmp_path, files):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return tmp_path / "t.zip"


def test_a_zip_gives_the_table_that_holds_the_target(tmp_path):
    rows = "a,b,c,y\n1.5,1,2,0\n2,3,1,1\n3,1,1,0\n"
    files = {"lookup.csv": "code,meaning\n1,x\n", "data/train.csv": rows, "sample.csv": "id,y\n1,0\n"}
    files |= {"README": "y, the target", "__MACOSX/data/._train.csv": "\0"}
    assert len(learn(zipped(tmp_path, files))) == 3
    several = zipped(tmp_path, files | {"more.tsv": (rows + "4,1,1,0\n").replace(",", "\t")})
    with pytest.raises(InputError, match=r"'data/train\.csv', 'more\.tsv'.*read\.sheet"):
        learn(several)
    assert [len(learn(several, sheet=name)) for name in ("data/train.csv", "train.csv", "MORE")] == [3, 3, 4]
    with pytest.raises(InputError, match=r"no file 'mor\.tsv'\. Did you mean 'more\.tsv'"):
        learn(several, sheet="mor.tsv")


def test_a_zip_that_shows_no_table(tmp_path):
    with pytest.raises(InputError, match=r"read\.sheet"):
        learn(zipped(tmp_path, {"a.data": "1,0\n2,1\n", "a.test": "3,0\n4,1\n"}), "column_2", header=False)
    with pytest.raises(InputError, match=r"t\.parquet in t\.zip .* Unpack it"):
        learn(zipped(tmp_path, {"t.parquet": customers(50).to_parquet()}))


def test_gzip_has_a_bounded_size(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "MAX_UNPACKED", 1 << 20)
    with pytest.raises(InputError, match="unpacks to over"):
        learn(written(tmp_path, gzip.compress(b"x,y\n" + b"1,0\n" * 1_000_000)))


@pytest.mark.parametrize("last", ["Total,7.5,1", ",7.5,2", "Total,7.5,"])
def test_totals_and_unlabelled_rows_are_left_out_and_counted(tmp_path, last):
    read = learn(written(tmp_path, f"who,x,y\na,1.5,0\nb,2,1\na,3,\nb,0.5,1\na,0.5,0\n{last}\n"))
    assert len(read) == 4
    assert "no label were left out: 1" in " ".join(read.notes) and "totals" in " ".join(read.notes)


def test_a_later_file_is_read_by_the_learned_types_in_its_own_style(tmp_path):
    first = learn(written(tmp_path, "x,code,y\n1.5,007,no\n2.25,a,yes\n3,007,no\n"))
    table = read_table(written(tmp_path, "Y;CODE;X\nNO;007;1,5\nYes;a;2,25\nno;007;3\n"), ["y"], Reading())
    assert read_dataset(table, Roles("y"), first.columns, first.labels, Reading()).digest() == first.digest()


def test_other_ways_to_type_a_number_or_a_letter(tmp_path):
    cells = ["1.5", "2.5-", "(3.5)", "\uff14.\uff15", "$1,200.50", "12%"]
    assert column(tmp_path, cells).features["x"].tolist() == [1.5, -2.5, -3.5, 4.5, 1200.5, 0.12]
    assert column(tmp_path, ["Zu\u0308rich", "Bern"]).digest() == column(tmp_path, ["Z\u00fcrich", "Bern"]).digest()


def test_a_setting_is_not_overruled_by_a_stray_cell(tmp_path):
    with pytest.raises(InputError, match="row 3"):
        column(tmp_path, ["01/02/2020", "03/04/2020", "01/13/2020"], dates="day_first")


@pytest.mark.parametrize(
    "cell", ["2020-01-25 13:00 UTC+02:00", "Sat Jan 25 2020 13:00:00 GMT+0200 (EET)", "2020-01-25 06:00 EST"]
)
def test_time_zones(tmp_path, cell):
    assert column(tmp_path, [cell, "2021-03"]).features["x"].tolist() == [
        datetime(2020, 1, 25, 11),
        datetime(2021, 3, 1),
    ]


def test_odd_labels_and_a_repeated_header(tmp_path):
    assert len(learn(written(tmp_path, "x,y\n1.5,+\n2,-\n3,-\n"))) == 3
    assert len(learn(written(tmp_path, "x,y\n1.5,y\nx,y\n2,n\n3,n\n"))) == 3
    table = pd.DataFrame({"x": [1.5, 2, 3], "fraud": ["fraud", "legit", "review"]})
    assert len(learn_dataset(Table(table), Roles("fraud"), "fraud", Reading())) == 3


def test_the_types_of_a_frame_and_of_its_parquet_file(tmp_path):
    steps = np.arange(12)
    table = pd.DataFrame(
        {
            "code": pd.array(["007", "7"] * 6, pd.ArrowDtype(pa.string())),
            "wait": pd.to_timedelta(steps, "m"),
            "month": pd.period_range("2020-01", periods=12, freq="M"),
            "price": [Decimal(int(each)) / 4 for each in steps],
            "day": [None, *(datetime(2020, 1, 1 + each).date() for each in steps[1:])],
            "flag": [None, True, False] * 4,
            "y": steps % 2,
        }
    )
    table.to_parquet(tmp_path / "t.parquet")
    read = learn(table)
    assert [each.kind for each in read.columns] == ["category", "number", "date", "number", "date", "boolean"]
    assert read.features["wait"].iloc[1] == 60 and learn(tmp_path / "t.parquet").digest() == read.digest()
