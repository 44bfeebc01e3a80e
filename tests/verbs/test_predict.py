from datetime import date
from decimal import Decimal
from functools import partial

import mlflow
import pandas as pd
import polars
import pytest

import cutline
from cutline.tables import delimited, parquet
from tests.kit import LINEAR, QUICK, customers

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


def test_every_row_and_cell_comes_back_as_written(model, tmp_path):
    lines = ["usage,calls,plan,online,joined,bill", "12%,007,basic,Y,25 Jan 2021,$80.50", ",,,,,", "0.5,3,PRO,0,,"]
    (tmp_path / "in.csv").write_text("\n".join(lines))
    for out, read in (("out.csv", partial(pd.read_csv, dtype=str)), ("out.parquet", pd.read_parquet)):
        found = read(cutline.predict(model, tmp_path / "in.csv", tmp_path / out).out)
        assert [",".join(row) for row in found.iloc[:, :6].fillna("").to_numpy()] == lines[1:]
        assert "usage: blank" in found["note"][1]


def test_a_folder_of_parts_is_not_written_into(model, tmp_path):
    ROWS.to_parquet(tmp_path / "part-0.parquet")
    with pytest.raises(cutline.InputError, match="inside the input folder"):
        cutline.predict(model, tmp_path, tmp_path / "part-0.parquet")


def test_a_guessed_encoding_is_named_and_scores_as_its_twin(module_store, tmp_path):
    table = customers(600).replace({"basic": "España", "plus": "Crème", "pro": "Malmö"})
    table.to_csv(tmp_path / "in.csv", index=False, encoding="cp1252")
    trained = cutline.train(tmp_path / "in.csv", "churn", model="accents", trials=1)
    scored, twin = cutline.predict(trained.uri, tmp_path / "in.csv"), cutline.predict(trained.uri, table)
    assert scored.table["probability"].equals(twin.table["probability"]) and not twin.noted
    assert "guessed as cp1252" in str(trained) and "guessed as cp1252" in str(scored)


def test_polars_frames_in_every_verb(module_store):
    trained = cutline.train(polars.from_pandas(customers()), "churn", model="polars", **LINEAR)
    rows = polars.from_pandas(ROWS)
    assert (
        cutline.predict(trained.uri, rows)
        .table["probability"]
        .equals(cutline.predict(trained.uri, ROWS).table["probability"])
    )
    assert cutline.evaluate(trained.uri, rows).rows == len(ROWS)
    assert cutline.promote(cutline.retune(trained.uri, rows).uri).verdict == "promoted"


def test_a_frames_index_is_no_feature_and_a_name_may_hold_a_comma(module_store):
    table = customers(600).rename(columns={"bill": "Amount, net"}).set_index("joined")
    trained = cutline.train(table, "churn", model="odd", trials=1, drop="Amount, net,online", split={"time": "joined"})
    assert list(trained.features) == ["usage", "calls", "plan"]
    scored = cutline.predict(trained.uri, table).table
    assert list(scored) == [*table, "probability", "prediction", "note"]
    assert mlflow.pyfunc.load_model(trained.uri).predict(table)["probability"].equals(scored["probability"])


def test_the_stored_index_of_a_frame_costs_no_other_column(module_store, tmp_path):
    customers(600).sample(frac=1, random_state=0).to_parquet(tmp_path / "t.parquet")
    trained = cutline.train(polars.read_parquet(tmp_path / "t.parquet"), "churn", model="stored", **LINEAR)
    assert list(trained.features) == ["usage", "calls", "plan", "online", "joined", "bill"]
