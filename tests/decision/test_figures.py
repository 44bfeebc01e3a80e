import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from cutline.decision.counts import Truth
from cutline.decision.figures import compare, measure, point_figures
from cutline.decision.objectives.budget import AlertBudget
from cutline.decision.objectives.cost import Cost
from cutline.decision.objectives.fbeta import FBeta
from cutline.decision.objectives.floors import PrecisionFloor
from cutline.decision.sweep import Sweep
from cutline.runtime.rules import Rule
from tests.kit import scored


def sweep(rows, seed, objective=FBeta()):  # noqa: B008
    scores, positive = scored(rows, seed)
    return Sweep(scores, Truth(positive), objective)


def clearly_broken(rows, rule):
    return rows.objective.is_clearly_broken(rows, rule)


def test_intervals_cover_the_truth():
    chance = scored(300_000, 0)[0]
    true = point_figures(Sweep(chance, Truth(chance), FBeta()), Rule(0.4))
    told = [measure(sweep(300, seed), Rule(0.4)) for seed in range(1, 121)]
    for name in ("precision", "recall", "fbeta", "roc_auc", "average_precision"):
        assert np.mean([each[f"{name}_low"] <= true[name] <= each[f"{name}_high"] for each in told]) >= 0.9


def test_intervals_resample_groups():
    scores, positive = scored(400, 0)
    rows = np.repeat(np.arange(400), 9)
    told = [
        measure(Sweep(scores[rows], Truth(positive[rows], group=group), FBeta()), Rule(0.3)) for group in (None, rows)
    ]
    naive, grouped = (each["recall_high"] - each["recall_low"] for each in told)
    assert grouped / naive == pytest.approx(3, rel=0.2)


def test_counts_and_savings_beside_those_at_half():
    scores, positive = scored(2000, 0)
    figures = measure(Sweep(scores, Truth(positive), Cost(fp=1, fn=4)), Rule(0.2))
    for end, threshold in (("", 0.2), ("_at_half", 0.5)):
        tn, fp, fn, tp = confusion_matrix(positive, scores >= threshold).ravel()
        assert [figures[cell + end] for cell in ("tn", "fp", "fn", "tp")] == [tn, fp, fn, tp]
        assert figures[f"savings_vs_nobody{end}"] == pytest.approx((4 * tp - fp) / 2000)
        assert figures[f"savings_vs_everybody{end}"] == pytest.approx((tn - 4 * fn) / 2000)


def test_only_a_clear_miss_breaks_a_floor():
    precision = point_figures(sweep(2000, 0), Rule(0.4))["precision"]
    assert not clearly_broken(sweep(2000, 0, PrecisionFloor(floor=precision + 0.01)), Rule(0.4))
    assert clearly_broken(sweep(2000, 0, PrecisionFloor(floor=precision + 0.1)), Rule(0.4))
    assert clearly_broken(sweep(2000, 0, AlertBudget(rate=0.05)), Rule(0.4))
    assert not clearly_broken(sweep(2000, 0), Rule(0.4))


def test_a_comparison_is_paired():
    rows = sweep(3000, 0)
    same, better, alone = (
        compare((rows, Rule(0.3)), (rows, Rule(0.3))),
        compare((rows, Rule(0.3)), (rows, Rule(0.6))),
        measure(rows, Rule(0.3)),
    )
    assert same.difference == 0 and same.high - same.low < (alone["fbeta_high"] - alone["fbeta_low"]) / 5
    assert better.confidence > 0.99 and 0 < better.low < better.difference < better.high
