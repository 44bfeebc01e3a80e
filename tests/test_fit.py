from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

from cutline.data.preparation import prepare
from cutline.fit import NoModel, fit
from tests.fitting import fitted, settings_of
from tests.kit import QUICK, customers, scored


def churn(table=None, test=None, **settings):
    return fitted(customers() if table is None else table, test, target="churn", positive="yes", **settings)


def test_a_seed_gives_one_result_with_any_number_of_jobs_and_another_seed_another():
    runs = ((1, 1), (1, 32), (2, 2))
    first, again, other = (churn(customers(800), seed=seed, trials=20, **{"search.jobs": jobs}) for seed, jobs in runs)
    assert [(each.candidate, each.metrics) for each in first.ranking.trials] == [
        (each.candidate, each.metrics) for each in again.ranking.trials
    ]
    assert np.array_equal(first.scored.test.probability, again.scored.test.probability)
    assert first.model.rule != other.model.rule
    assert {each.state for each in again.ranking.trials} == {"complete", "pruned"}


def test_the_test_rows_shape_nothing():
    first, second = (churn(test=customers(300, seed), **QUICK) for seed in (1, 2))
    rows = customers(50, 3)
    assert first.model.rule == second.model.rule
    assert np.array_equal(first.model.probability(rows), second.model.probability(rows))


def test_scores_are_out_of_fold():
    noise = customers().assign(churn=lambda table: np.random.default_rng(0).permutation(table["churn"]))
    found = churn(noise, trials=2, **{"search.families": "random_forest"})
    assert all(each.metrics["roc_auc"] < 0.58 for each in found.ranking.trials)


def test_the_blend_is_one_more_trial_and_can_be_turned_off():
    *singles, blend = churn(**QUICK).ranking.trials
    assert len(singles) == 3 and sum(blend.shares.values()) == pytest.approx(1)
    assert blend.metrics["log_loss"] <= min(each.metrics["log_loss"] for each in singles) + 1e-4
    assert len(churn(**QUICK, **{"search.blend": False}).ranking.trials) == 3


@pytest.mark.parametrize("ratio", [1, {"low": 1, "high": 5}])
def test_undersampling_keeps_the_base_rate_and_every_validation_row(ratio):
    chance, positive = scored(20_000, 0, rate=0.012, strength=1)
    table = pd.DataFrame({"x": np.log(chance), "label": positive.astype(int)})
    found = fitted(table, None, **QUICK, **{"search.undersample": ratio})
    assert all(each.candidate.undersample for each in found.ranking.trials[:3])
    assert len(found.scored.validation.truth) == 16_000
    assert found.scored.test.probability.mean() == pytest.approx(positive.mean(), rel=0.15)


def test_weights_reach_the_fit_and_the_probabilities():
    table = customers(3000).assign(w=1.0)
    flipped = table.assign(churn=np.where(table["churn"] == "yes", "no", "yes"), w=0.0)
    found = churn(pd.concat([table, flipped, flipped]), customers(2000, 1).assign(w=1.0), weight="w", **QUICK)
    assert found.ranking.winner.metrics["roc_auc"] > 0.8
    assert found.scored.test.probability.mean() == pytest.approx(found.scored.test.truth.base_rate, abs=0.03)
    assert "w" not in [column.name for column in found.model.columns]


def test_a_search_that_is_taken_up_again_ends_as_one_that_never_stopped():
    chosen = {"trials": 14, "search.families": "logistic,kernel", "search.undersample": {"low": 2, "high": 6}}
    settings = settings_of(target="churn", **chosen)
    prepared = prepare(settings, customers(500), None)
    whole = fit(prepared, settings)
    trials = whole.ranking.trials
    for missing in (range(2, 15), [3, *range(10, 15)], []):
        heard, done = [], [each for each in trials if each.number not in missing]
        resumed = fit(prepared, settings, done, nullcontext(heard.append))
        assert [each.candidate for each in heard] == [trials[number].candidate for number in missing]
        assert np.array_equal(resumed.scored.test.probability, whole.scored.test.probability)


def test_a_floor_out_of_reach_gives_no_model_and_the_floor_that_holds():
    outcome = churn(trials=1, objective={"kind": "precision_floor", "floor": 0.999})
    assert isinstance(outcome, NoModel) and 0.3 < outcome.reachable < 0.999
