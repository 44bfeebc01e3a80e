import pandas as pd
import pytest

from cutline import InputError
from cutline.settings import Reading
from cutline.tables.header import whole_names
from cutline.tables.reading import read_table

CHURN = ["stay", "churn", "stay", "churn"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("index", [[0, 1, 2, 3], list("pqrs"), [list("pqrs"), list("tuvw")]])
@pytest.mark.parametrize("features", [{"x": [1.5, 2, 3, 4]}, {"plan": list("abab")}, {"0": list("abab"), "1": 2}])
def test_a_label_that_is_the_targets_name_makes_no_header(tmp_path, features, index, suffix):
    frame, path = pd.DataFrame(features | {"churn": CHURN}, index), tmp_path / f"t.{suffix}"
    frame.to_csv(path) if suffix == "csv" else frame.to_excel(path)
    table = read_table(path, ["churn"], Reading()).rows
    assert list(table)[frame.index.nlevels :] == list(frame) and table["churn"].tolist() == CHURN


@pytest.mark.parametrize(
    "top",
    ["churn\n", "churn,,,\n", "Target,churn\n", ",,,churn\n", ",Features,,churn\n", "Report,2024\n\n", ",X1,X2,Y\n"],
)
def test_rows_above_the_header(tmp_path, top):
    (tmp_path / "t.csv").write_text(top + "id,a,2020,churn\n1,p,3,churn\n2,q,4,stay\n")
    table = read_table(tmp_path / "t.csv", ["churn"], Reading()).rows
    assert list(table) == ["id", "a", "2020", "churn"] and len(table) == 2


def test_unnamed_columns_beside_few_names(tmp_path):
    (tmp_path / "t.csv").write_text("x,churn,\n1,churn,call back\n2,stay,\n")
    assert list(read_table(tmp_path / "t.csv", ["churn"], Reading()).rows) == ["x", "churn", "column_3"]
    (tmp_path / "t.csv").write_text(",x\n0,1.5\n1,2.5\n")
    assert read_table(tmp_path / "t.csv", ["x"], Reading()).rows["x"].tolist() == ["1.5", "2.5"]


def test_odd_names_are_kept(tmp_path):
    names = ['size 5"', '"big" or "small"', "Amount, net", "धोखाधड़ी", "it's", "a\nb"]
    frame = pd.DataFrame([range(6)], columns=names)
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert [list(read_table(each, names, Reading()).rows) for each in (frame, tmp_path / "t.csv")] == [names, names]
    (tmp_path / "t.csv").write_text('"a", "b"\n1, 2\n')
    assert list(read_table(tmp_path / "t.csv", ["b"], Reading()).rows) == ["a", "b"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Amount, net", ["Amount, net"]),
        ("a,amount,NET, b", ["a", "Amount, net", "b"]),
        ("Amount,Amount, net", ["Amount", "Amount, net"]),
        ("a, b", ["a", "b"]),
        ('"a, b"', ["a, b"]),
        ("a\nb\n", ["a", "b"]),
        ('size 5", typo', ['size 5"', "typo"]),
    ],
)
def test_a_name_with_a_comma_in_a_list_of_names(typed, meant):
    columns = ["Amount", "Amount, net", "a", "b", "a, b", 'size 5"']
    assert list(whole_names(Reading(missing=typed).missing, columns)) == meant


def test_a_table_of_blank_rows_has_none():
    with pytest.raises(InputError, match="no rows"):
        read_table(pd.DataFrame({"y": [None, None]}), ["y"], Reading())
