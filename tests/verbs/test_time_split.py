"""`split.time` from training to the later verbs, on a table that drifts."""

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, confusion_matrix, fbeta_score, roc_auc_score

import cutline
from tests.kit import QUICK, drawn

pytestmark = pytest.mark.usefixtures("module_store")
DAYS, ROWS_A_DAY = 200, 10


def orders(first_day=0, days=DAYS, seed=0):
    """In order of time. Month by month `a` tells less about `y`, `b` tells more, and positives grow commoner."""
    random, day = np.random.default_rng(seed), np.arange(first_day, first_day + days).repeat(ROWS_A_DAY)
    table = pd.DataFrame(random.normal(size=(len(day), 2)).round(4), columns=["a", "b"])
    age = day / DAYS
    odds = (2.5 - 2 * age) * table["a"] + 2 * age * table["b"] + age - 2.5
    return table.assign(sold=pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"), y=drawn(random, odds))


TABLE, NEXT = orders(), orders(DAYS, 100, seed=1)
IS_LATE = TABLE["sold"] >= "2024-06-09"  # the last 40 of the 200 days
EARLY, LATE = TABLE[~IS_LATE], TABLE[IS_LATE]
RELABELLED = TABLE.assign(y=TABLE["y"].mask(IS_LATE, 1 - TABLE["y"]))


def train(name, data):
    # The positive label is stated, as the rarer one would depend on the test period's labels.
    return cutline.train(data, "y", model=name, positive=1, beta=2, **QUICK, **{"split.time": "sold"})


def served(result, rows):
    return mlflow.pyfunc.load_model(result.uri).predict(rows.drop(columns="y"))


def assert_figures_are_of(result, rows):
    scored, logged = served(result, rows), mlflow.get_run(result.run_id).data.metrics
    counts = confusion_matrix(rows["y"], scored["prediction"]).ravel().tolist()
    assert [logged[f"test_{each}"] for each in ("rows", "tn", "fp", "fn", "tp")] == [len(rows), *counts]
    expected = {
        "test_fbeta": fbeta_score(rows["y"], scored["prediction"], beta=2),
        "test_roc_auc": roc_auc_score(rows["y"], scored["probability"]),
        "test_average_precision": average_precision_score(rows["y"], scored["probability"]),
    }
    assert {name: logged[name] for name in expected} == pytest.approx(expected, abs=1e-12)


def assert_same_model(one, other):
    assert one.threshold == other.threshold
    pd.testing.assert_frame_equal(served(one, NEXT), served(other, NEXT), check_exact=True)


@pytest.fixture(scope="module")
def trained(module_store):
    return train("timed", TABLE)


def test_the_logged_figures_are_scikit_learns_on_the_latest_rows(trained):
    assert len(LATE) == len(TABLE) / 5
    assert_figures_are_of(trained, LATE)


def test_the_figures_show_the_drift(trained):
    assert trained.metrics["test_roc_auc"] < roc_auc_score(EARLY["y"], served(trained, EARLY)["probability"]) - 0.03


def test_training_saw_all_the_earlier_rows_and_none_of_the_latest(trained):
    for rows in (TABLE, LATE):
        assert_figures_are_of(cutline.evaluate(trained.uri, rows), LATE)


def test_the_test_periods_labels_shape_neither_model_nor_threshold(trained):
    relabelled = train("relabelled", RELABELLED)
    assert_same_model(relabelled, trained)
    assert_figures_are_of(relabelled, RELABELLED[IS_LATE])


def test_a_shuffled_file_lets_no_later_row_into_training(tmp_path):
    order, results = np.random.default_rng(0).permutation(len(TABLE)), []
    for name, table in (("shuffled", TABLE), ("shuffled_relabelled", RELABELLED)):
        table.iloc[order].to_csv(tmp_path / f"{name}.csv", index=False)
        results.append(train(name, tmp_path / f"{name}.csv"))
        assert_figures_are_of(results[-1], table[IS_LATE])
    assert_same_model(*results)


def test_the_later_verbs_keep_to_the_order_of_time(trained):
    assert cutline.promote(trained.uri).verdict == "promoted"
    assert cutline.predict("timed@champion", NEXT).table["prediction"].equals(served(trained, NEXT)["prediction"])
    assert_figures_are_of(cutline.evaluate("timed@champion", NEXT), NEXT)
    retuned = cutline.retune("timed@champion", NEXT.sample(frac=1, random_state=0))
    assert_figures_are_of(retuned, NEXT[-30 * ROWS_A_DAY :])
