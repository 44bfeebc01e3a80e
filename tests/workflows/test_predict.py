from datetime import date
from decimal import Decimal

import pandas as pd
import pytest

import cutline
from cutline.data import delimited, parquet
from tests.kit import QUICK, customers

ROWS = customers(3000, seed=1)


@pytest.fixture(scope="module")
def model(module_store):
    return cutline.train(customers(), "churn", **QUICK).uri


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 20_000)


@pytest.mark.parametrize("out", ["out.csv", "out.csv.gz", "out.parquet"])
@pytest.mark.parametrize("form", [{}, {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"}])
def test_rows_come_back_in_order_with_their_own_columns(model, tmp_path, out, form):
    ROWS.to_csv(tmp_path / "in.csv", index=False, **form)
    result, expected = cutline.predict(model, tmp_path / "in.csv", tmp_path / out), cutline.predict(model, ROWS).table
    found = pd.read_parquet(result.out) if "parquet" in out else pd.read_csv(result.out)
    assert list(found) == [*ROWS, "probability", "prediction", "note"]
    for name in ("id", "usage", "bill", "probability", "prediction"):
        pd.testing.assert_series_equal(found[name], expected[name], check_dtype=False, check_exact=True)
    assert (result.rows, result.flagged) == (3000, (found["prediction"] == "yes").sum())


def test_a_frame_keeps_its_index_and_its_own_prediction(model):
    rows = ROWS[:5].set_index("id").assign(prediction="mine")
    table = cutline.predict(model, rows).table
    assert table.index.equals(rows.index) and (table["input_prediction"] == "mine").all()


def test_a_bad_value_is_named_with_its_row_and_nothing_is_written(model, tmp_path):
    rows = ROWS.astype({"usage": object})
    rows.loc[2500, "usage"] = "high"
    rows.to_csv(tmp_path / "in.csv", index=False)
    with pytest.raises(cutline.InputError, match=r"'usage', row 2501.*'high'"):
        cutline.predict(model, tmp_path / "in.csv", tmp_path / "out.csv")
    assert [each.name for each in tmp_path.iterdir()] == ["in.csv"]


def test_the_input_is_never_overwritten(model, tmp_path):
    ROWS.to_csv(tmp_path / "in.csv")
    (tmp_path / "link.csv").symlink_to(tmp_path / "in.csv")
    with pytest.raises(cutline.InputError, match="input file"):
        cutline.predict(model, tmp_path / "link.csv", tmp_path / "in.csv")


def test_a_missing_feature_and_a_setting_of_another_verb(model):
    with pytest.raises(cutline.InputError, match="no column 'usage'"):
        cutline.predict(model, ROWS.drop(columns="usage"))
    with pytest.raises(cutline.InputError, match=r"no setting 'objective\.beta'"):
        cutline.predict(model, ROWS, beta=2)


def test_the_last_row_can_settle_how_the_first_is_read(model, tmp_path):
    days = ["01/02/2020"] * 2999
    ROWS.assign(joined=[*days, "01/25/2020"]).to_csv(tmp_path / "in.csv", index=False)
    expected = cutline.predict(model, ROWS.assign(joined=["2020-01-02"] * 2999 + ["2020-01-25"])).table
    assert cutline.predict(model, tmp_path / "in.csv").table["probability"].equals(expected["probability"])
    ROWS.assign(joined=["25/01/2020", *days[1:], "01/25/2020"]).to_csv(tmp_path / "in.csv", index=False)
    with pytest.raises(cutline.InputError, match="row 3000"):
        cutline.predict(model, tmp_path / "in.csv")


@pytest.mark.parametrize("out", ["out.csv", "out.parquet"])
def test_columns_of_any_type_pass_through(model, tmp_path, monkeypatch, out):
    monkeypatch.setattr(parquet, "CHUNK_CELLS", 1)
    late = {"flag": True, "price": Decimal("12345.67"), "day": date(2020, 1, 2), "tags": ["a"], "blob": b"\xff"}
    rows = ROWS.assign(**{name: [None] * 2999 + [value] for name, value in late.items()})
    rows.to_parquet(tmp_path / "in.parquet")
    frame = rows.assign(band=pd.cut(ROWS["calls"], 2), month=ROWS["joined"].dt.to_period("M")).set_index("id")
    for data in (tmp_path / "in.parquet", frame):
        found = (pd.read_csv if "csv" in out else pd.read_parquet)(cutline.predict(model, data, tmp_path / out).out)
        assert str(found["price"].iloc[-1]) == "12345.67" and found["id"].tolist() == ROWS["id"].tolist()
    assert str(found["month"][0]) == str(frame["month"].iloc[0])


def test_a_long_code_keeps_its_digits(model, tmp_path):
    ROWS[:3].assign(calls=6011000990139424123).to_csv(tmp_path / "in.tsv", sep="\t", index=False)
    assert str(cutline.predict(model, tmp_path / "in.tsv").table["calls"][0]) == "6011000990139424123"
