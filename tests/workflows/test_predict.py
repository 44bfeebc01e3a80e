import pandas as pd
import pytest

import cutline
from cutline.data import delimited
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
    assert list(found) == [*ROWS, "probability", "prediction"]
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
