"""The model outside Cutline: loaded by MLflow, and served over HTTP."""

import json
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests
from mlflow.pyfunc.scoring_server import invocations

import cutline
from tests.kit import QUICK, customers, run
from tests.servers import serving

pytestmark = pytest.mark.usefixtures("module_store")
NAMES = {"usage": "a<x", "calls": "temp [K]", "bill": "price($)"}


def awkward(rows, seed):
    table = customers(rows, seed).rename(columns=NAMES).drop(columns="id")
    return table.assign(plan=table["plan"].map({"basic": "<=50K", "plus": "007", "pro": "NA"}))


ROWS = awkward(40, 1).drop(columns="churn")


@pytest.fixture(scope="module")
def trained(module_store):
    return cutline.train(awkward(1500, 0), "churn", **QUICK)


@pytest.fixture(scope="module")
def expected(trained):
    return cutline.predict(trained.uri, ROWS).table[["probability", "prediction", "note"]]


@pytest.fixture(scope="module")
def url(trained):
    with serving("models:/churn@challenger") as url:
        yield url


def post(url, rows, **extra):
    return requests.post(
        url, json={"dataframe_records": json.loads(rows.to_json(orient="records", date_format="iso")), **extra}
    )


@pytest.mark.slow
def test_json_and_csv_requests(url, expected):
    assert post(url, ROWS).json()["predictions"] == expected.to_dict("records")
    for rows in (ROWS, ROWS[ROWS["plan"] == "007"], ROWS[ROWS["plan"] == "NA"]):
        answer = requests.post(url, rows.to_csv(index=False), headers={"Content-Type": "text/csv"})
        assert answer.json()["predictions"] == expected.loc[rows.index].to_dict("records")


@pytest.mark.slow
def test_the_threshold_is_inclusive_over_http(url, expected):
    score = expected["probability"][0]
    decided = [
        post(url, ROWS[:1], params={"threshold": each}).json()["predictions"][0]
        for each in (score, np.nextafter(score, 1))
    ]
    assert [each["prediction"] for each in decided] == ["yes", "no"]


@pytest.mark.slow
def test_wrong_requests_name_the_column(url):
    for rows in (ROWS.drop(columns="temp [K]"), ROWS.assign(**{"temp [K]": "warm"})):
        answer = post(url, rows)
        assert answer.status_code == 400 and "temp [K]" in answer.text


@pytest.mark.slow
def test_the_note_names_the_cells_that_could_not_be_used(url, expected):
    good = json.loads(ROWS[:1].to_json(orient="records", date_format="iso"))[0]
    records = [good, good | {"plan": "gold", "online": "maybe"}, good | {"temp [K]": 900, "a<x": None}, {}]
    records.append(good | {"price($)": None})  # often blank in training
    notes = [each["note"] for each in requests.post(url, json={"dataframe_records": records}).json()["predictions"]]
    assert notes[:3] == ["", "plan: unknown value; online: unknown value", "a<x: blank; temp [K]: out of range"]
    assert notes[3:] == ["; ".join(f"{name}: blank" for name in ROWS), ""]
    assert (expected["note"] == "").all()


@pytest.mark.slow
@pytest.mark.parametrize("threshold", [70, -0.1])
def test_a_threshold_that_is_no_probability_is_refused(url, threshold):
    answer = post(url, ROWS, params={"threshold": threshold})
    assert answer.status_code == 400 and "from 0 to 1" in answer.text


def test_the_model_takes_the_frame_that_it_was_trained_on(module_store):
    table = customers(500).rename(columns={"calls": 0, "usage": 7, "bill": 'size 12"', "plan": " plan "})
    result = cutline.train(table, "churn", model="names", trials=1)
    model, expected = mlflow.pyfunc.load_model(result.uri), cutline.predict(result.uri, table).table["probability"]
    for rows in (table, table.rename(columns=lambda name: str(name).strip())):
        assert model.predict(rows)["probability"].equals(expected)
    with pytest.raises(mlflow.MlflowException, match="lack the columns"):
        model.predict(table.drop(columns=7))


@pytest.mark.filterwarnings("ignore:Duplicated input names")
def test_two_spellings_of_a_number_stay_apart_in_any_dtype_and_in_csv(module_store):
    table = customers(900)[["usage", "plan", "churn"]]
    table["plan"] = table["plan"].map({"basic": "007", "plus": "7", "pro": "8"})
    result = cutline.train(table, "churn", model="spellings", trials=1, **{"search.families": "logistic"})
    model, rows = mlflow.pyfunc.load_model(result.uri), pd.DataFrame({"usage": 1.0, "plan": ["007", "7", None]})
    expected = cutline.predict(result.uri, rows).table["probability"].tolist()
    assert len(set(expected)) == 3
    assert model.predict(rows.astype({"plan": "category"}))["probability"].tolist() == expected
    assert model.predict(rows.assign(plan=7))["probability"][0] == expected[1]
    assert model.predict(rows.assign(plan=np.nan))["probability"][0] == expected[2]
    answer = invocations(rows.to_csv(index=False), "text/csv", model, model.metadata.get_input_schema())
    assert [each["probability"] for each in json.loads(answer.response)["predictions"]] == expected


def test_an_integer_column_takes_nulls_and_fractions(module_store):
    whole = np.arange(600) % 12
    table = pd.DataFrame({"n": whole, "y": np.random.default_rng(0).random(600) < whole / 24})
    result = cutline.train(table, "y", model="whole", trials=1, **{"search.families": "logistic"})
    model = mlflow.pyfunc.load_model(result.uri)

    def scores(values, dtype):
        return model.predict(pd.DataFrame({"n": pd.Series(values, dtype=dtype)}))["probability"].tolist()

    five, between, six = scores([5, 5.5, 6], float)
    assert five < between < six
    assert scores([5], "int64") == [five] and scores([5, None], "Int64") == scores([5, None], object)


def test_two_versions_in_one_process_keep_their_own(trained, expected):
    other = cutline.train(awkward(700, 2), "churn", model="other", beta=5, trials=1)
    first, second = (mlflow.pyfunc.load_model(each.uri) for each in (trained, other))
    pd.testing.assert_frame_equal(first.predict(ROWS.astype({"plan": "category"})), expected)
    own = second.predict(ROWS)
    assert not own.equals(expected) and (own["prediction"] == "yes").equals(own["probability"] >= other.threshold)


@pytest.mark.slow
def test_a_users_classifier_loads_with_its_own_requirements_alone(tmp_path):
    (tmp_path / "own.yaml").write_text(
        "search: {families: [light, xgboost]}\nfamilies:\n  light:\n    estimator: lightgbm.LGBMClassifier\n"
        "    fixed: {n_estimators: 40, verbose: -1}\n    space: {num_leaves: {low: 3, high: 6}}\n"
    )
    result = cutline.train(
        awkward(1500, 0), "churn", model="light", trials=2, config=tmp_path / "own.yaml", **{"search.families": "light"}
    )
    folder = Path(mlflow.artifacts.download_artifacts(result.uri, dst_path=tmp_path / "model"))
    assert "lightgbm==" in (folder / "requirements.txt").read_text()
    ROWS.to_parquet(tmp_path / "rows.parquet")
    python = tmp_path / "bare/bin/python"
    for words in (
        ["venv", "-p", sys.executable, "bare"],
        ["pip", "install", "-p", python, "-r", folder / "requirements.txt"],
    ):
        done = run("uv", *words, cwd=tmp_path, UV_SYSTEM_CERTS="1")
        assert done.returncode == 0, done.stderr
    script = (
        "import importlib.util, mlflow, pandas; assert not importlib.util.find_spec('cutline');"
        f"print(mlflow.pyfunc.load_model({str(folder)!r}).predict(pandas.read_parquet('rows.parquet')).probability.tolist())"
    )
    done = run(python, "-I", "-c", script, cwd=tmp_path)
    assert json.loads(done.stdout) == cutline.predict(result.uri, ROWS).table["probability"].tolist(), done.stderr


def test_a_later_format_is_refused(module_store):
    result = cutline.train(customers(400), "churn", model="future", trials=1)
    folder = Path(module_store.get_model_version_download_uri("future", "1").removeprefix("file://"))
    saved = folder / "artifacts/cutline/model.json"
    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"format": 99}))
    with pytest.raises(cutline.InputError, match="Upgrade Cutline"):
        cutline.predict(result.uri, ROWS)
