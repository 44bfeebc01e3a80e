import numpy as np
import pandas as pd
import pytest

from benchmarks.searching import search
from tests.kit import QUICK, customers, scored


def churn(table=None, test=None, **settings):
    return search(customers() if table is None else table, test, target="churn", positive="yes", **settings)


def test_a_seed_gives_one_result_with_any_number_of_jobs_and_another_seed_another():
    runs = ((1, 1), (1, 32), (2, 2))
    first, again, other = (churn(customers(800), seed=seed, trials=20, **{"search.jobs": jobs}) for seed, jobs in runs)
    assert [(each.candidate, each.metrics) for each in first.trials] == [
        (each.candidate, each.metrics) for each in again.trials
    ]
    assert np.array_equal(first.test.probability, again.test.probability)
    assert first.model.threshold != other.model.threshold
    assert {each.state for each in again.trials} == {"complete", "pruned"}


def test_the_test_rows_shape_nothing():
    first, second = (churn(test=customers(300, seed), **QUICK) for seed in (1, 2))
    rows = customers(50, 3)
    assert first.model.threshold == second.model.threshold
    assert np.array_equal(first.model.probability(rows), second.model.probability(rows))


def test_scores_are_out_of_fold():
    noise = customers().assign(churn=lambda table: np.random.default_rng(0).permutation(table["churn"]))
    found = churn(noise, trials=2, **{"search.families": "random_forest"})
    assert all(each.metrics["roc_auc"] < 0.58 for each in found.trials)


def test_the_blend_is_one_more_trial_and_can_be_turned_off():
    *singles, blend = churn(**QUICK).trials
    assert len(singles) == 3 and sum(blend.shares.values()) == pytest.approx(1)
    assert blend.metrics["log_loss"] <= min(each.metrics["log_loss"] for each in singles) + 1e-4
    assert len(churn(**QUICK, **{"search.blend": False}).trials) == 3


@pytest.mark.parametrize("ratio", [1, {"low": 1, "high": 5}])
def test_undersampling_keeps_the_base_rate_and_every_validation_row(ratio):
    chance, positive = scored(20_000, 0, rate=0.012, strength=1)
    table = pd.DataFrame({"x": np.log(chance), "label": positive.astype(int)})
    found = search(table, None, **QUICK, **{"search.undersample": ratio})
    assert all(each.candidate.undersample for each in found.trials[:3])
    assert len(found.validation.truth) == 16_000
    assert found.test.probability.mean() == pytest.approx(positive.mean(), rel=0.15)


def test_weights_reach_the_fit_and_the_probabilities():
    table = customers(3000).assign(w=1.0)
    flipped = table.assign(churn=np.where(table["churn"] == "yes", "no", "yes"), w=0.0)
    found = churn(pd.concat([table, flipped, flipped]), customers(2000, 1).assign(w=1.0), weight="w", **QUICK)
    assert found.choice.winner.metrics["roc_auc"] > 0.8
    assert found.test.probability.mean() == pytest.approx(found.test.truth.base_rate, abs=0.03)
    assert "w" not in [column.name for column in found.model.columns]
