"""Groups, time, costs, leaks and very rare positives, on public tables."""

import pandas as pd
import pytest
import requests

import cutline
from tests.kit import QUICK
from tests.servers import serving

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("module_store")]


@pytest.mark.parametrize(
    ("name", "target", "auc"),
    [("Telco-Customer-Churn.csv", "Churn", 0.82), ("creditscoring1.csv.gz", "SeriousDlqin2yrs", 0.85)],
)
def test_from_a_file_to_a_prediction_over_http(raw, name, target, auc):
    result, rows = cutline.train(raw / name, target, **QUICK), pd.read_csv(raw / name, nrows=500)
    with serving(result.uri) as url:
        answer = requests.post(url, rows.to_csv(index=False), headers={"Content-Type": "text/csv"}).json()
    assert result.metrics["test_roc_auc"] > auc
    expected = cutline.predict(result.uri, rows).table[["probability", "prediction", "note"]]
    assert answer["predictions"] == expected.to_dict("records")


@pytest.mark.parametrize("split", [{"group": "PatientId"}, {"time": "ScheduledDay"}])
def test_appointments(raw, split):
    result = cutline.train(raw / "appointments.csv.gz", "No-show", split=split, **QUICK)
    assert 0.68 < result.metrics["test_roc_auc"] < 0.85
    assert ("PatientId" in result.features) == ("time" in split)  # a patient's earlier visits tell about the next


def test_a_cost_matrix_in_each_row(raw):
    objective = {"kind": "cost", "tp": "C_TP", "fp": "C_FP", "fn": "C_FN", "tn": "C_TN"}
    result = cutline.train(raw / "churn_tv_subscriptions.csv.gz", "target", positive=1, objective=objective, **QUICK)
    assert not any(name.startswith("C_") for name in result.features)
    assert result.metrics["test_savings_vs_nobody"] > result.metrics["test_savings_vs_nobody_at_half"]
    assert result.metrics["test_savings_vs_everybody"] > 0


def test_failure_modes_stay_in_and_stop_promotion(raw):
    modes, result = ["TWF", "HDF", "PWF", "OSF"], cutline.train(raw / "ai4i2020.csv", "Machine failure", trials=1)
    assert all(sum(f"Column {mode!r} gives the target away" in each for each in result.warnings) == 1 for mode in modes)
    with pytest.raises(cutline.Refused, match="give the target away: 'TWF', 'HDF', 'PWF', 'OSF'"):
        cutline.promote(result.uri)


@pytest.mark.parametrize("settings", [{"split.time": "arrival_date"}, {"keep": "arrival_date"}])
def test_the_hotels_leaks_are_left_out_and_its_arrival_date_is_not(raw, settings):
    result = cutline.train(raw / "hotel_resort.parquet", "is_canceled", trials=1, **settings)
    (gap,) = (each for each in result.warnings if "The time between" in each)
    assert "'arrival_date'" in gap and gap.startswith("Left out as a leak: 'reservation_status_date'.")
    assert "arrival_date" in result.features and not any(name.startswith("reservation_s") for name in result.features)
    assert result.metrics["test_roc_auc"] < 0.97


def test_one_positive_in_a_thousand(raw):
    result = cutline.train(raw / "device_failure.parquet", "failure", beta=2, **QUICK)
    assert result.metrics["test_roc_auc"] > 0.75 and 0 < result.metrics["test_flag_rate"] < 0.02
    assert "Too few positives" in " ".join(result.warnings)
