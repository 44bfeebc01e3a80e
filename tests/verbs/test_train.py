import json
import sys

import matplotlib
import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, fbeta_score, roc_auc_score

import cutline
from tests.kit import LINEAR, QUICK, children, customers

pytestmark = pytest.mark.usefixtures("module_store")
PLOTS = {"pr_curve.png", "roc_curve.png", "threshold_curve.png"}
METRICS = {"roc_auc", "average_precision", "fbeta", "precision", "recall", "threshold", "objective"}
TEST = customers(600, seed=1)


@pytest.fixture(scope="module")
def trained(module_store):
    return cutline.train(customers(), "churn", test=TEST, beta=2, trials=14)


@pytest.mark.plots
def test_every_trial_is_a_child_with_metrics_and_plots(module_store, trained):
    trials = children(module_store, trained.run_id)
    assert [each.data.tags["trial"] for each in trials] == [str(number) for number in range(15)]
    assert any(each.data.tags.get("pruned") for each in trials) and trials[-1].data.params["family"] == "blend"
    for each in trials:
        assert each.info.status == "FINISHED" and each.data.metrics.keys() >= METRICS
        assert {file.path for file in module_store.list_artifacts(each.info.run_id)} >= PLOTS
        assert each.data.params["family"] in each.info.run_name
    (winner,) = (each for each in trials if each.data.tags.get("winner"))
    assert winner.data.metrics["threshold"] == trained.threshold and winner.data.tags["state"] == "complete"


def test_the_parent_and_the_version(module_store, trained):
    parent, version = (
        module_store.get_run(trained.run_id),
        module_store.get_model_version_by_alias("churn", "challenger"),
    )
    assert parent.info.status == "FINISHED" and parent.data.metrics == trained.metrics
    assert parent.data.params["settings.objective.beta"] == "2.0" and len(parent.data.tags["data_hash"]) >= 64
    assert (parent.data.tags["outcome"], parent.data.tags["cutline.format"]) == ("done", "2")
    best = [each.value for each in module_store.get_metric_history(trained.run_id, "search_best_objective")]
    assert len(best) == 15 and best == sorted(best)
    assert float(version.tags["threshold"]) == trained.threshold and version.tags["objective"] == "fbeta"
    assert float(version.tags["test_fbeta"]) == trained.metrics["test_fbeta"]
    kinds = {
        "usage": "number",
        "calls": "number",
        "plan": "category",
        "online": "boolean",
        "joined": "date",
        "bill": "number",
    }
    assert trained.features == kinds


def test_the_registered_model_reproduces_the_logged_figures(trained):
    scored, positive = mlflow.pyfunc.load_model(trained.uri).predict(TEST), TEST["churn"] == "yes"
    flagged, logged = scored["prediction"] == "yes", trained.metrics
    assert flagged.equals(scored["probability"] >= trained.threshold)
    assert confusion_matrix(positive, flagged).ravel().tolist() == [
        logged[f"test_{each}"] for each in ("tn", "fp", "fn", "tp")
    ]
    assert logged["test_fbeta"] == pytest.approx(fbeta_score(positive, flagged, beta=2), abs=1e-12)
    assert logged["test_roc_auc"] == pytest.approx(roc_auc_score(positive, scored["probability"]), abs=1e-12)


def test_the_result_displays_and_serialises(trained):
    assert "Of 100 rows flagged" in repr(trained) and "<table" in trained._repr_html_()
    assert json.loads(json.dumps(trained.to_dict(), allow_nan=False))["uri"] == "models:/churn/1"


def test_labels_change_no_metric_and_come_back_as_given():
    table, found = customers(500), []
    for negative, positive in ((1, -1), (1, 2), (False, True), ("no", "yes")):
        labelled = table.assign(churn=np.where(table["churn"] == "yes", positive, negative))
        result = cutline.train(labelled, "churn", model="labels", **LINEAR)
        predicted = mlflow.pyfunc.load_model(result.uri).predict(table)["prediction"]
        assert set(predicted) == {negative, positive} and type(predicted.tolist()[0]) is type(positive)
        found.append(result.metrics)
    assert all(each == found[0] for each in found)


@pytest.mark.plots
def test_the_callers_run_and_matplotlib_are_left_alone(module_store):
    with matplotlib.rc_context({"lines.linewidth": 9, "text.usetex": True}), mlflow.start_run() as own:
        before = dict.copy(matplotlib.rcParams)
        result = cutline.train(customers(400), "churn", model="guest", **LINEAR)
        assert mlflow.active_run().info.run_id == own.info.run_id != result.run_id
        assert dict.copy(matplotlib.rcParams) == before
    assert "matplotlib.pyplot" not in sys.modules or not sys.modules["matplotlib.pyplot"].get_fignums()
    assert not module_store.get_run(own.info.run_id).data.metrics


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"data": "absent.csv"}, "no file"),
        ({"target": "chrun"}, "Did you mean 'churn'"),
        ({"data": None}, "a target but no data"),
        ({"target": None}, "Name the column"),
        ({"data": customers().assign(churn="no")}, "one class"),
        ({"data": customers().assign(churn=np.arange(1500) < 3)}, "3 positive rows, and at least 10"),
        ({"data": customers()[["id", "churn"]].assign(x=1)}, "no model can separate"),
        ({"trails": 3}, "Did you mean 'trials'"),
        ({"families": {"own": {"estimator": "nowhere.Model"}}}, "Cannot import"),
        ({"families": {"own": {"estimator": "tests.estimators.Unsaveable"}}}, "skops"),
        ({"families": {"own": {"estimator": "sklearn.neighbors.KNeighborsClassifier"}}}, "keeps training rows"),
    ],
)
def test_wrong_input_is_refused_before_anything_is_stored(empty_folder, given, message):
    with pytest.raises(cutline.InputError, match=message):
        cutline.train(**{"data": customers(), "target": "churn"} | given)
    assert not list(empty_folder.iterdir())


def test_a_floor_on_noise_registers_nothing(module_store):
    noise = customers().assign(churn=np.random.default_rng(0).random(1500) < 0.2)
    with pytest.raises(cutline.Refused, match=r"not reachable.*best reachable floor is 0\.[12]") as refusal:
        cutline.train(noise, "churn", model="noise", objective={"kind": "precision_floor", "floor": 0.99}, **QUICK)
    assert module_store.get_run(refusal.value.result.run_id).data.tags["outcome"] == "refused"
    assert not module_store.search_model_versions("name = 'noise'")


@pytest.mark.plots
def test_constant_scores_are_said_not_to_separate():
    dummy = {"families.dummy.estimator": "sklearn.dummy.DummyClassifier", "search.families": "dummy"}
    assert "cannot separate" in " ".join(cutline.train(customers(), "churn", model="flat", trials=1, **dummy).warnings)


def test_a_failed_trial_is_recorded_and_the_search_goes_on(module_store):
    settings = {"families.logistic.fixed.solver": "unknown"} | QUICK
    result = cutline.train(customers(500), "churn", model="partly", **settings)
    failed = children(module_store, result.run_id)[1]
    assert failed.info.status == "FAILED" and "solver" in failed.data.tags["reason"]
    assert "Trials that failed: 1" in " ".join(result.warnings)
    with pytest.raises(cutline.CutlineError, match="Every trial failed"):
        cutline.train(customers(500), "churn", **settings | {"search.families": "logistic"})


def test_findings_reach_the_summary_and_the_version(module_store):
    table = customers(400)
    left = table["churn"] == "yes"
    table = table.assign(exit_fee=table["usage"].where(left), score=left + table["usage"] / 100, same=1)
    result = cutline.train(
        table, "churn", model="leaky", keep="score", **QUICK, **{"families.logistic.fixed.max_iter": 1}
    )
    tagged = module_store.get_model_version("leaky", "1").tags["findings"]
    for said in (
        "'exit_fee' is missing",
        "too good to be true",
        "Too few positives",
        "fixed.max_iter",
    ):
        assert said in str(result) and said in tagged
    assert "Left out (constant): 'same'" in str(result) and "'id'" in str(result)


def test_copies_of_training_rows_in_a_test_file_do_not_count():
    table = customers(500)
    mixed, clean = (
        cutline.train(table, "churn", test=test, model="repeats", **LINEAR)
        for test in (pd.concat([table[:100], TEST]), TEST)
    )
    assert mixed.metrics == clean.metrics and "Copies of training rows were left out of the figures: 100" in str(mixed)
    with pytest.raises(cutline.InputError, match="500 of the 500 test rows are copies"):
        cutline.train(table, "churn", test=table, trials=1)


def test_a_cost_column_is_no_feature_unless_kept():
    table, objective = customers().fillna({"bill": 50}), {"kind": "cost", "fn": "bill", "fp": 10}
    result = cutline.train(
        table, "churn", test=(test := TEST.fillna({"bill": 50})), model="cost", objective=objective, **QUICK
    )
    flagged, left = cutline.predict(result.uri, test).table["prediction"] == "yes", test["churn"] == "yes"
    saved = test["bill"][flagged & left].sum() - 10 * (flagged & ~left).sum()
    assert "bill" not in result.features and result.metrics["test_savings_vs_nobody"] == pytest.approx(saved / 600)
    assert "bill" in cutline.train(table, "churn", model="cost", objective=objective, keep="bill", **LINEAR).features


@pytest.mark.parametrize("rank_by", ["roc_auc", "auto"])
def test_trials_can_be_ranked_by_a_ranking_metric(rank_by):
    result = cutline.train(customers(), "churn", model="ranked", **QUICK, **{"search.rank_by": rank_by})
    assert result.leaderboard[rank_by.replace("auto", "average_precision")].is_monotonic_decreasing


def test_a_timeout_still_delivers_a_model():
    result = cutline.train(customers(), "churn", model="hasty", trials=5000, **{"search.timeout": 1})
    assert len(result.leaderboard) < 5000 and "search.timeout ended" in str(result)
    assert len(cutline.predict(result.uri, TEST).table) == 600


@pytest.mark.slow
def test_two_thousand_columns():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2000))).add_prefix("x")
    result = cutline.train(
        wide.assign(y=wide["x7"] > 1), "y", model="wide", keep="x7", trials=2, **{"search.families": "xgboost,logistic"}
    )
    assert len(result.features) == 2000 and "'x7'" in " ".join(result.warnings)


def test_a_named_experiment_keeps_its_files_beside_the_store(module_store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cutline.train(customers(400), "churn", model="named", experiment="Q3 churn", **LINEAR)
    assert module_store.get_experiment(module_store.get_run(result.run_id).info.experiment_id).name == "Q3 churn"
    assert not list(tmp_path.iterdir())


def test_resuming_runs_a_trial_again_whose_run_was_deleted(module_store):
    first = cutline.train(customers(500), "churn", model="gap", trials=3, **{"search.families": "logistic"})
    before = children(module_store, first.run_id)
    module_store.delete_run(before[1].info.run_id)
    cutline.train(customers(500), resume=first.run_id, trials=4)
    after = children(module_store, first.run_id)
    assert [each.data.tags["trial"] for each in after] == list("01234")
    assert after[1].data.metrics == before[1].data.metrics
