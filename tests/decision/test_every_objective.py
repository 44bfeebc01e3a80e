"""What every objective must do."""

import numpy as np
import pytest

from cutline.decision.counts import Scores, Truth
from cutline.decision.objectives import OBJECTIVES
from cutline.decision.performance import measure_performance
from cutline.decision.promise import Promise
from cutline.decision.served import carry_over
from cutline.decision.sweep import Sweep
from cutline.decision.threshold import tune
from cutline.report import promise, words
from tests.kit import scored

PRICES = {"fp": 1, "fn": 4}


def rows(seed):
    probability, positive = scored(4000, seed)
    return Scores(probability, Truth(positive))


@pytest.fixture(scope="module", params=OBJECTIVES)
def performance(request):
    kind = OBJECTIVES[request.param]
    needed = {name: 0.5 for name, field in kind.model_fields.items() if field.is_required()}
    objective = kind(**needed, **{name: price for name, price in PRICES.items() if name in kind.model_fields})
    validation, test = rows(0), rows(1)
    tuning = tune(Sweep(validation.probability, validation.truth, objective), validation.probability)
    served = carry_over(objective, tuning.rule, validation, validation.probability, test)
    assert tuning.feasible and served.rule == tuning.rule
    return measure_performance(objective, served.rule, test, validation)


def test_its_rule_keeps_the_limit_on_new_rows_and_is_near_the_best_there(performance):
    objective, counts = performance.objective, performance.curve.counts
    value, slack = objective.value(counts), objective.slack(counts)
    best = value.max() if slack is None else value[slack >= 0].max()
    assert not performance.broken and performance.figures["objective"] > 0.85 * best
    assert (slack is not None) == objective.is_constrained == (objective.standing(performance.figures) is not None)


def test_it_has_words_and_a_line_to_plot(performance):
    objective = performance.objective
    kept = Promise(performance, performance.figures, was_weighted=False, lacks_labels=False)
    assert kept.holds and promise.said(kept).startswith("The promise")
    assert all(line.endswith(".") for line in words.decision(performance))
    assert objective.goal and objective.plain_goal and objective.curve_label
    assert not objective.is_constrained or f"objective.{objective.limit}" in objective.out_of_reach(0.4)
    assert 0 < np.nanmax(objective.curve(performance.curve.counts)) <= 1
