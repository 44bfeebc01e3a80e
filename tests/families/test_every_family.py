"""What the model of every family must do."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cutline.families import REGISTERED
from cutline.features import KNOWN
from cutline.runtime.cells import UnreadableValue
from cutline.runtime.model import Model
from cutline.runtime.rules import Rule
from tests.fitting import fitted, settings_of
from tests.kit import rich_customers

ESTIMATORS = {name: name for name in REGISTERED} | {
    name: each.estimator for name, each in settings_of().families.items()
}
ROWS = rich_customers(60, seed=1).drop(columns="churn")


@pytest.fixture(scope="module", params=ESTIMATORS)
def found(request):
    name = request.param
    family = {"search.families": name, f"families.{name}.estimator": ESTIMATORS[name]}
    return fitted(rich_customers(800), target="churn", trials=1, **family)


def test_every_family_learns_and_is_calibrated(found):
    assert found.ranking.winner.metrics["roc_auc"] > 0.75
    assert found.scored.test.probability.mean() == pytest.approx(found.scored.test.truth.base_rate, abs=0.05)


def test_a_saved_model_scores_the_same(found, tmp_path):
    found.model.save(tmp_path)
    pd.testing.assert_frame_equal(
        Model.load(tmp_path, KNOWN).predict(ROWS), found.model.predict(ROWS), check_exact=True
    )


def test_a_row_alone_scores_as_in_a_batch(found):
    alone = [found.model.probability(ROWS.iloc[[row]])[0] for row in range(10)]
    assert alone == found.model.probability(ROWS)[:10].tolist()


def test_column_order_extra_columns_and_dtypes_change_nothing(found):
    expected = found.model.probability(ROWS)
    for rows in (
        ROWS.iloc[:, ::-1].assign(extra=1),
        ROWS.astype({"calls": "Int64", "plan": "category", "online": "boolean"}),
        ROWS.astype("str"),
        ROWS.astype(object),
    ):
        assert np.array_equal(found.model.probability(rows), expected)


def test_nulls_and_new_categories_score(found):
    rows = ROWS.assign(calls=None, plan="unheard of", joined=None, online=None, remark=None, shop="new")
    assert np.isfinite(found.model.probability(rows)).all()


def test_a_missing_column_and_a_bad_cell_are_named(found):
    with pytest.raises(UnreadableValue, match="usage"):
        found.model.predict(ROWS.drop(columns="usage"))
    with pytest.raises(UnreadableValue, match=r"'calls', row 3.*'many'"):
        found.model.predict(ROWS.assign(calls=ROWS["calls"].astype(object).mask(ROWS.index == 3, "many")))


def test_a_score_equal_to_the_threshold_is_positive(found):
    for rows in (ROWS, ROWS.astype({"usage": "float32", "bill": "float32"})):
        score = found.model.probability(rows)[0]
        assert replace(found.model, rule=Rule(score)).predict(rows)["prediction"][0] == "yes"
        assert replace(found.model, rule=Rule(np.nextafter(score, 1))).predict(rows)["prediction"][0] == "no"
