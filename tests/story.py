"""A model's life in the registry, as docs/registry.md tells it. It runs on any store."""

import mlflow
import pytest

import cutline
from tests.kit import QUICK, customers

ROWS = customers(300, seed=9)


def assert_champion(name, result):
    served = mlflow.pyfunc.load_model(f"models:/{name}@champion").predict(ROWS)
    assert served.equals(cutline.predict(result.uri, ROWS).table[["probability", "prediction", "note"]])
    assert (served["prediction"] == "yes").equals(served["probability"] >= result.threshold)


def walk(name):
    client, table, fresh = mlflow.MlflowClient(), customers(4000), customers(3000, seed=1)
    first = cutline.train(table, "churn", model=name, drop="calls,plan", **QUICK)
    assert cutline.promote(f"{name}@challenger").verdict == "promoted"
    assert_champion(name, first)

    cutline.train(table, "churn", model=name, drop="usage", **QUICK)
    with pytest.raises(cutline.Refused, match="not promoted"):
        cutline.promote(f"{name}@challenger")
    assert client.get_model_version(name, "2").tags["promotion.verdict"] == "refused"
    assert_champion(name, first)

    better = cutline.train(table, "churn", model=name, **QUICK)
    evidence = cutline.promote(f"models:/{name}/3", fresh).evidence
    assert evidence["difference"] > 0 and evidence["confidence"] >= 0.8
    page = client.get_model_version(name, "3")
    assert page.tags["promotion.user"] in page.description and "95% interval" in page.description
    assert_champion(name, better)

    shifted = customers(6000, seed=2, shift=-2)
    evaluated = cutline.evaluate(f"{name}@champion", shifted)
    assert not evaluated.holds and "base rate has fallen" in str(evaluated) and evaluated.metrics["retuning_gain"] > 0
    assert "pr_curve.png" in [each.path for each in client.list_artifacts(evaluated.run_id)]

    retuned = cutline.retune(f"{name}@champion", shifted)
    assert client.get_model_version(name, "3").tags == page.tags
    assert client.get_model_version(name, "4").tags["retuned_from"] == "3"
    assert_champion(name, better)
    assert cutline.promote(f"{name}@challenger", customers(12_000, seed=3, shift=-2)).verdict == "promoted"
    assert_champion(name, retuned)

    for earlier in (better, first):
        assert cutline.rollback(name).threshold == earlier.threshold
        assert_champion(name, earlier)
    with pytest.raises(cutline.InputError, match="no earlier version"):
        cutline.rollback(name)
