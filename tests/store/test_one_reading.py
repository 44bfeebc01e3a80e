"""Random tables, written in random ordinary ways, get the clean table's decisions or a refusal, wherever scored."""

import json

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.pyfunc.scoring_server import invocations

import cutline
from tests.kit import drawn

pytestmark = pytest.mark.usefixtures("module_store")
ANSWERS = [("Yes", "No"), ("TRUE", "FALSE"), ("1", "0"), ("y", "n"), ("T", "F")]
DAYS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d-%b-%y", "%B %d, %Y", "%Y%m%d", "%Y-%m-%dT02:00+02:00"]


def random_table(random, rows):
    table = pd.DataFrame(
        {
            "amount": np.where(random.random(rows) < 0.1, np.nan, random.lognormal(7, 1, rows).round(2)),
            "count": random.integers(100, 9000, rows),
            "ratio": random.uniform(1, 9, rows).round(3),
            "member": random.random(rows) < 0.4,
            "line": random.choice(["yes", "no", "no phone"], rows),
            "city": random.choice(["Zürich", "São Paulo", "Bonn, Süd", "Malmö"], rows),
            "code": random.choice(["01", "02", "13"], rows),
            "born": pd.Timestamp("1940-01-01") + pd.to_timedelta(random.integers(0, 22_000, rows), "D"),
            "at": pd.to_timedelta(random.integers(0, 1440, rows), "m"),
        }
    )
    ranks = table.rank(pct=True).fillna(0.5) - 0.5
    return table.assign(y=drawn(random, ranks @ random.choice([-2, 2], table.shape[1]) - 1.5))


def respelled(table, random):
    """The same values as text, as some program might write them."""

    def pick(*choices):
        return choices[random.integers(len(choices))]

    marks, grouped, blank = str.maketrans(",.", pick(",.", ".,", " ,")), pick("", ","), pick("", "NA", "null", "-999")
    (yes, no), case, clock = pick(*ANSWERS), pick(str, str.upper, str.lower), pd.Timestamp(0) + table["at"]

    def numbers(name, digits):
        return [blank if np.isnan(each) else f"{each:{grouped}.{digits}f}".translate(marks) for each in table[name]]

    return table.assign(
        amount=numbers("amount", 2),
        count=numbers("count", 0),
        ratio=numbers("ratio", 3),
        member=np.where(table["member"], *pick(*ANSWERS)),
        line=table["line"].replace({"yes": yes, "no": no}),
        city=table["city"].map(case),
        code=pick(table["code"], table["code"].str.lstrip("0"), table["code"].str.lstrip("0") + ".0"),
        born=table["born"].dt.strftime(pick(*DAYS)),
        at=pick(
            clock.dt.strftime(pick("%H:%M", "%H:%M:%S", "%I:%M %p")),
            table["at"].astype(str),
            table["at"].map(pd.Timedelta.isoformat),
        ),
    )


def predicted(uri, rows, path, separator):
    rows.to_csv(path, sep=separator, index=False)
    try:
        return cutline.predict(uri, path).table["probability"].tolist()
    except cutline.InputError:
        return None


def served(model, rows):
    """Through the function that MLflow's server calls for a request."""
    body = json.dumps({"dataframe_records": rows.to_dict("records")})
    try:
        answer = invocations(body, "application/json", model, model.metadata.get_input_schema())
    except mlflow.MlflowException as error:
        assert error.error_code in ("BAD_REQUEST", "INVALID_PARAMETER_VALUE")
        return None
    return [each["probability"] for each in json.loads(answer.response)["predictions"]]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_the_clean_tables_scores_or_a_refusal(tmp_path, seed):
    random = np.random.default_rng(seed)
    clean, settings = random_table(random, 700), {"trials": 1, "search.families": "logistic", "read.missing": "-999"}
    respelled(clean, random).assign(code=clean["code"]).to_csv(tmp_path / "train.csv", sep=";", index=False)
    uri, twin = (cutline.train(data, "y", **settings).uri for data in (tmp_path / "train.csv", clean))
    model, outcomes = mlflow.pyfunc.load_model(uri), []
    for _ in range(12):
        rows = random_table(random, 60).drop(columns="y")
        expected, written = cutline.predict(twin, rows).table["probability"].tolist(), respelled(rows, random)
        outcomes += [
            predicted(uri, written, tmp_path / "rows.csv", random.choice(list(",;\t"))),
            served(model, written),
        ]
        assert all(each in (expected, None) for each in outcomes[-2:])
        alone = [predicted(uri, written[:1], tmp_path / "row.csv", "\t"), served(model, written[:1])]
        assert alone[0] == alone[1]
    assert outcomes.count(None) <= len(outcomes) / 10
