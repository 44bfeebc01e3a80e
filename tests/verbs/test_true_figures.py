"""What training tells is what new rows give, on tables as people have them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_score

import cutline
from tests.kit import LINEAR, children, drawn, measurements, monthly, narrow

pytestmark = pytest.mark.usefixtures("module_store")
BUDGET = {"kind": "alert_budget", "rate": 0.05}


def train(name, table, **settings):
    return cutline.train(table, "y", model=name, **{"trials": 1} | settings)


def decided(result, table):
    return cutline.predict(result.uri, table).table["prediction"]


def test_oversampling_changes_no_figure():
    table = measurements(shift=-5).assign(id=np.arange(3000))
    clean, twice = train("once", table), train("twice", pd.concat([table, table[table["y"] == 1]]))
    assert twice.metrics == clean.metrics and twice.features == clean.features and "oversampled" in str(twice)


def test_entities_are_split_without_being_named():
    result, new = train("people", monthly().rename(columns={"customer_id": "who"})), monthly(4000, 1)
    assert "the split is by that column" in result.warnings[0] and "'who'" in result.warnings[0]
    assert "who" not in result.features
    assert (
        result.metrics["test_fbeta_low"] < f1_score(new["y"], decided(result, new)) < result.metrics["test_fbeta_high"]
    )
    assert "grouped by 'customer_id'" in str(cutline.retune(result.uri, new))
    with pytest.raises(cutline.Refused, match="not reachable"):
        train("people", monthly(), objective={"kind": "precision_floor", "floor": 0.7})
    returning = train("returning", monthly(), keep="customer_id")
    assert returning.metrics["test_fbeta"] > result.metrics["test_fbeta_high"] and "by that column" not in str(
        returning
    )


def test_a_test_file_with_known_entities_is_named():
    table = monthly()
    result = train("shared", table[table.index % 3 > 0], test=table[::3], **LINEAR)
    assert "1,200 test rows belong to groups that training saw" in str(result)


def test_under_time_returning_entities_are_tested_unless_a_group_is_set():
    table = monthly()
    table["month"] = table.index // 3 % 10 + table.index % 3
    timed = train("timed", table, split={"time": "month"}, **LINEAR)
    assert timed.metrics["test_rows"] == (table["month"] >= 9).sum() and "new entities" not in str(timed)
    both = train("timed", table, split={"time": "month", "group": "customer_id"}, **LINEAR)
    assert both.metrics["test_rows"] == (table.index // 3 % 10 >= 9).sum()
    assert "about new entities alone" in " ".join(both.warnings)


def test_dates_without_a_time_split_give_a_finding():
    table = measurements(1000).assign(sold=pd.date_range("2024-01-01", periods=1000, freq="7h"))
    for settings in ({}, {"drop": "sold"}):
        (said,) = (each for each in train("dated", table, **LINEAR, **settings).warnings if "split.time" in each)
        assert "'sold'" in said and "assume" in said
    assert "split.time" not in str(train("dated", table, split={"time": "sold"}, **LINEAR))


def test_weighted_figures_say_so_everywhere(module_store):
    table, test = (each.assign(w=1 + 6 * each["y"]) for each in (measurements(), measurements(seed=1)))
    result = train("weighted", table, test=test, weight="w")
    plain = precision_score(test["y"], decided(result, test))
    run, version = module_store.get_run(result.run_id), module_store.get_model_version("weighted", "1")
    report = Path(module_store.download_artifacts(result.run_id, "report.html")).read_text()
    for text in (str(result), run.data.tags["mlflow.note.content"], version.description, report):
        assert "weighted by" in text and f"{plain:.1%} of them rightly" in text
    assert version.tags["weighted_by"] == run.data.tags["weighted_by"] == "w"
    assert all(each.data.tags["weighted_by"] == "w" for each in children(module_store, result.run_id))
    for later in (cutline.evaluate(result.uri, test), cutline.promote(result.uri, test), cutline.retune(result.uri)):
        assert "weighted by 'w'" in str(later)
    assert "at training (weighted)" in str(cutline.evaluate(result.uri, test.drop(columns="w")))


def test_a_budget_that_ties_cannot_keep_registers_nothing(module_store):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"late": random.random(5000) < 0.15})
    table["y"] = drawn(random, 3 * table["late"] - 3.5)
    with pytest.raises(cutline.Refused, match="cannot keep the budget") as refusal:
        train("tied", table, objective=BUDGET)
    assert refusal.value.result.reachable == pytest.approx(0.15, abs=0.02)
    assert not module_store.search_model_versions("name = 'tied'")
    with pytest.raises(cutline.Refused, match="cannot keep the budget"):
        cutline.retune(train("tied", table).uri, objective=BUDGET)


@pytest.mark.parametrize("seed", range(3))
def test_a_weak_model_keeps_its_budget(seed):
    table, new = (
        each.assign(c=each["c"] + 0.2 * each["y"]) for each in (measurements(8000, seed), measurements(20_000, 9))
    )
    result = train("weak", table, drop="a,b", objective=BUDGET)
    assert 0.03 < decided(result, new).mean() < 0.06


def test_losses_written_as_negative_amounts_are_refused():
    table, cost = measurements(1000), {"kind": "cost", "fp": 5, "fn": "loss"}
    loss = np.random.default_rng(0).gamma(2, 50, 1000) - 5  # a few are gains
    with pytest.raises(cutline.InputError, match=r"'loss'.*Check the sign"):
        train("signs", table.assign(loss=-loss), objective=cost)
    result = train("signs", table.assign(loss=loss), objective=cost)
    for verb in (cutline.evaluate, cutline.retune, cutline.promote):
        with pytest.raises(cutline.InputError, match="Check the sign"):
            verb(result.uri, measurements(1000, 1).assign(loss=-loss))


def test_many_missing_labels_give_no_verdict():
    result = train("gaps", measurements(6000), objective={"kind": "precision_floor", "floor": 0.6}, **LINEAR)
    new, draw = measurements(6000, 1), np.random.default_rng(0).random(6000)
    assert cutline.evaluate(result.uri, new.assign(y=new["y"].mask(draw < 0.02))).holds
    gappy = new.assign(y=new["y"].mask((new["y"] == 0) & (draw < 0.6)))
    evaluated = cutline.evaluate(result.uri, gappy)
    assert not evaluated.holds and "promise holds" not in str(evaluated) and evaluated.next is None
    with pytest.raises(cutline.Refused, match="Too many labels are missing"):
        cutline.promote(result.uri, gappy)


@pytest.mark.parametrize("make", [measurements, narrow])
def test_the_training_file_is_not_new(make):
    result = train("again", make(), **LINEAR)
    evaluated = cutline.evaluate(result.uri, make())
    assert evaluated.rows == result.metrics["test_rows"] and "were left out" in str(evaluated)
    assert evaluated.metrics["test_fbeta"] == result.metrics["test_fbeta"]
