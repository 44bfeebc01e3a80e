import numpy as np
import pandas as pd
import pytest

from cutline.features.codes import Codes
from cutline.runtime.encoders import Inputs
from tests.fitting import fitted
from tests.kit import LINEAR, drawn

EFFECTS = np.random.default_rng(99).normal(size=(1000, 30))
NUMBERS = np.random.default_rng(98).choice(90_000, 1000, replace=False) + 10_000


def payments(rows=6000, seed=0):
    random = np.random.default_rng(seed)
    merchant = random.integers(0, 600, rows)
    table = pd.DataFrame({"merchant": NUMBERS[merchant], "x": random.normal(size=rows)})
    return table.assign(label=drawn(random, 2.5 * EFFECTS[merchant, 0] - 2.5))


def visits(rows=9000, seed=0):
    """Neither column tells anything alone."""
    random = np.random.default_rng(seed)
    first, second = random.integers(0, 30, (2, rows))
    odds = 2.5 * np.sign(EFFECTS[first, 0] * EFFECTS[second, 1] * (-1) ** (first * second + first // 2 * (second // 2)))
    return pd.DataFrame({"first": first, "second": second, "label": drawn(random, odds - 1.5)})


@pytest.fixture(scope="module")
def found():
    return fitted(payments().astype({"merchant": str}).replace(r"^(\d)", r"M\1", regex=True), **LINEAR)


def test_all_values_of_a_category_are_learned(found):
    assert found.performance.figures["roc_auc"] > 0.82


def test_whole_numbers_are_learned_as_codes():
    assert fitted(payments(), **LINEAR).performance.figures["roc_auc"] > 0.82


@pytest.mark.parametrize("kind", ["number", "category"])
def test_codes_are_learned_in_pairs(kind):
    found = fitted(visits(), types={"first": kind, "second": kind}, **LINEAR)
    assert found.performance.figures["roc_auc"] > 0.8


def test_a_new_code_scores_near_the_base_rate_and_a_rare_one_gets_no_note(found):
    rows = pd.DataFrame({"merchant": ["new", "other", *(f"M{each}" for each in NUMBERS[:600])], "x": 0})
    scored = found.model.predict(rows)
    assert scored["probability"][0] == scored["probability"][1] == pytest.approx(0.22, abs=0.1)
    assert scored["probability"][2:].min() < 0.05 and scored["probability"][2:].max() > 0.7
    assert (scored["note"][2:] == "").all()


def test_sizes_and_lifts_are_those_that_pandas_counts():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"code": random.integers(1, 50, 400).astype(np.uint64), "y": random.random(400) < 0.3})
    inputs = Inputs(np.zeros((400, 1)), {"code": table["code"].to_numpy()})
    size, lift, _ = Codes.fit(inputs, np.arange(400), table["y"].to_numpy(), np.ones(400)).encode(inputs).T
    by_code = table.groupby("code")["y"]
    assert np.array_equal(size, by_code.transform("size"))
    rate = by_code.transform("mean") - table["y"].mean()
    assert (np.sign(lift) == np.sign(rate))[rate.abs() > 0.01].all()


def test_without_codes_a_category_keeps_its_levels():
    table = payments(16_000)
    table = table[table["merchant"].isin(NUMBERS[:150])]
    found = fitted(table, types={"merchant": "category"}, trials=1, **{"families.xgboost.fixed.codes": False})
    assert not found.model.encoders and found.performance.figures["roc_auc"] > 0.75
