"""Every objective's sweep, held to brute force and to scikit-learn, with ties and weights."""

import numpy as np
import pytest
from sklearn import metrics

from cutline.decision.counts import Truth
from cutline.decision.figures import point_figures
from cutline.decision.objectives.budget import AlertBudget
from cutline.decision.objectives.cost import Cost
from cutline.decision.objectives.fbeta import FBeta
from cutline.decision.objectives.floors import PrecisionFloor, RecallFloor
from cutline.decision.sweep import Sweep
from cutline.decision.threshold import tune
from cutline.runtime.rules import Rule
from tests.kit import scored

OBJECTIVES = [
    FBeta(beta=0.1),
    FBeta(beta=2),
    Cost(tp=1, fp=3, fn=10, tn=-0.5),
    Cost(fp=2, fn="amount"),
    PrecisionFloor(floor=0.3),
    RecallFloor(floor=0.5),
    AlertBudget(rate=0.2),
]
everything = pytest.mark.parametrize(
    ("objective", "seed"), [(objective, seed) for objective in OBJECTIVES for seed in range(6)]
)


def case(seed):
    random = np.random.default_rng(seed)
    probability, positive = scored(400, seed)
    weight = random.integers(0, 4, 400).astype(float) if seed % 2 else None
    return probability.round(1 + seed % 3), Truth(positive, weight, amounts={"amount": random.gamma(2, 5, 400)})


def by_hand(objective, flagged, truth, positive=None, imagined=0):
    """The objective's value, and whether its floor or budget is met."""
    weights, positive = truth.weights, truth.positive if positive is None else positive
    tp, fp, positives = weights @ (flagged * positive), weights @ (flagged * (1 - positive)), weights @ positive
    fp += imagined
    precision, recall = tp / (tp + fp) if tp + fp else 0, tp / positives
    if isinstance(objective, FBeta):
        square = objective.beta**2
        return (1 + square) * precision * recall / (square * precision + recall) if tp else 0, True
    if isinstance(objective, Cost):
        price = {name: truth.amounts.get(each, each) for name, each in objective.model_dump().items()}
        left = positive * price["fn"] + (1 - positive) * price["tn"]
        paid = np.where(flagged, positive * price["tp"] + (1 - positive) * price["fp"], left)
        return weights @ (left - paid) / weights.sum(), True
    if isinstance(objective, AlertBudget):
        return recall, (tp + fp) / weights.sum() <= objective.rate
    held, other = (precision, recall) if isinstance(objective, PrecisionFloor) else (recall, precision)
    return other, held >= objective.floor


@everything
def test_every_cut_equals_brute_force(objective, seed):
    scores, truth = case(seed)
    sweep = Sweep(scores, truth, objective)
    counted, expected = objective.value(sweep.counts), objective.value(sweep.expected(scores))
    for cut in range(len(counted)):
        flagged = scores >= sweep.rule(cut).threshold
        assert sweep.cut(sweep.rule(cut)) == cut
        assert counted[cut] == pytest.approx(by_hand(objective, flagged, truth)[0], abs=1e-9)
        assert expected[cut] == pytest.approx(by_hand(objective, flagged, truth, scores)[0], abs=1e-9)


@everything
def test_the_tuned_threshold_is_a_brute_force_optimum(objective, seed):
    scores, truth = case(seed)
    tuning = tune(Sweep(scores, truth, objective), scores)
    levels, flagged = [*np.unique(scores), 2], scores >= tuning.rule.threshold
    value, allowed = by_hand(objective, flagged, truth)
    best = max(found for found, met in (by_hand(objective, scores >= each, truth) for each in levels) if met)
    assert tuning.feasible and allowed and value <= best + 1e-9
    if isinstance(objective, FBeta | Cost):
        smoothly = (truth, scores, truth.weights[truth.weights > 0].mean())
        smooth = max(by_hand(objective, scores >= each, *smoothly)[0] for each in levels)
        assert value == pytest.approx(best) or by_hand(objective, flagged, *smoothly)[0] == pytest.approx(smooth)
    elif isinstance(objective, AlertBudget):
        assert value == pytest.approx(best)


@everything
def test_a_whole_weight_equals_repeated_rows(objective, seed):
    scores, truth = case(2 * seed + 1)
    rows = np.repeat(np.arange(400), truth.weight.astype(int))
    repeated = Truth(truth.positive[rows], amounts={"amount": truth.amounts["amount"][rows]})
    weighted = point_figures(Sweep(scores, truth, objective), Rule(0.3))
    assert weighted == pytest.approx(point_figures(Sweep(scores[rows], repeated, objective), Rule(0.3)))


@pytest.mark.parametrize("seed", range(6))
def test_figures_equal_scikit_learns(seed):
    scores, truth = case(seed)
    figures, given = point_figures(Sweep(scores, truth, FBeta(beta=0.5)), Rule(0.3)), {"sample_weight": truth.weight}
    assert figures["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth.positive, scores, **given))
    assert figures["average_precision"] == pytest.approx(
        metrics.average_precision_score(truth.positive, scores, **given)
    )
    assert figures["fbeta"] == pytest.approx(metrics.fbeta_score(truth.positive, scores >= 0.3, beta=0.5, **given))
    assert figures["precision"] == pytest.approx(metrics.precision_score(truth.positive, scores >= 0.3, **given))
