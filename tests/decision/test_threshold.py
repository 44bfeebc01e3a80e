import numpy as np
import pytest
from scipy.stats import beta as beta_distribution

from cutline.decision.calibration import fit_calibration
from cutline.decision.counts import Truth
from cutline.decision.objectives.cost import Cost
from cutline.decision.objectives.fbeta import FBeta
from cutline.decision.objectives.floors import PrecisionFloor, RecallFloor
from cutline.decision.sweep import Sweep
from cutline.decision.threshold import threshold_interval, tune
from cutline.runtime.odds import calibrate, logit
from cutline.runtime.rules import Rule
from tests.kit import scored


def tuned(scores, truth, objective):
    margin = logit(scores)
    return tune(Sweep(scores, truth, objective), calibrate(margin, fit_calibration(margin, truth)))


def test_tiny_scores_are_cut_exactly():
    truth = Truth(np.array([0, 0, 1, 1, 1], bool))
    assert 0.002 < tuned(np.array([0.001, 0.002, 0.003, 0.004, 0.9]), truth, FBeta()).rule.threshold <= 0.003


@pytest.mark.parametrize("seed", range(10))
def test_a_higher_beta_never_lowers_recall(seed):
    scores, positive = scored(600, seed)
    low, high = (tuned(scores, Truth(positive), FBeta(beta=beta)).rule.threshold for beta in (0.5, 2))
    assert high <= low


def test_the_cost_threshold_is_the_textbook_one():
    scores, positive = scored(100_000, 0)
    assert tuned(scores, Truth(positive), Cost(fp=1, fn=4)).rule.threshold == pytest.approx(0.2, abs=0.01)


def test_plentiful_labels_overrule_a_wrong_calibration():
    scores, positive = scored(50_000, 0)
    tuning = tune(Sweep(scores, Truth(positive), Cost(fp=1, fn=1)), scores / 3)
    assert tuning.rule.threshold == pytest.approx(0.5, abs=0.05)


def test_a_floor_on_noise_is_out_of_reach_and_the_floor_it_names_is_not():
    random = np.random.default_rng(0)
    scores, truth = random.random(2000), Truth(random.random(2000) < 0.2)
    tuning = tuned(scores, truth, PrecisionFloor(floor=0.99))
    assert not tuning.feasible and 0.15 < tuning.reachable < 0.25
    assert tuned(scores, truth, PrecisionFloor(floor=tuning.reachable - 1e-9)).feasible


def test_the_bound_is_clopper_pearsons():
    scores, positive = scored(1000, 1)
    objective = PrecisionFloor(floor=0.5)
    sweep = Sweep(scores, Truth(positive), objective)
    tp, fp = sweep.counts.tp[100], sweep.counts.fp[100]
    expected = beta_distribution.ppf(0.05 * objective.risk_share, tp, fp + 1)
    assert objective.lower_bound(sweep, np.array([100]), 0.05 * objective.risk_share)[0] == pytest.approx(expected)


def test_copies_of_a_group_are_not_new_evidence():
    scores, positive = scored(300, 2)
    rows, objective = np.repeat(np.arange(300), 10), RecallFloor(floor=0.8)
    once, naive = (tuned(scores[each], Truth(positive[each]), objective) for each in (np.arange(300), rows))
    grouped = tuned(scores[rows], Truth(positive[rows], group=rows), objective)
    assert grouped.rule.threshold < naive.rule.threshold
    assert grouped.rule.threshold == pytest.approx(once.rule.threshold, abs=0.03)


@pytest.mark.parametrize("objective", [PrecisionFloor(floor=0.6), RecallFloor(floor=0.8)])
@pytest.mark.parametrize("weighted", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_floor_holds_on_the_population(objective, weighted):
    population = Sweep(chance := scored(200_000, 0)[0], Truth(chance), objective)
    held, kept = getattr(population.counts, objective.held), []
    for seed in range(1, 151):
        scores, positive = scored(1500, seed)
        weight = np.random.default_rng([seed, 1]).gamma(2, size=1500) if weighted else None
        if (tuning := tuned(scores, Truth(positive, weight), objective)).feasible:
            kept.append(held[population.cut(tuning.rule)] >= objective.floor)
    assert len(kept) > 100 and np.mean(kept) >= 0.93


def test_the_threshold_interval_narrows_with_more_rows():
    widths = []
    for rows in (500, 50_000):
        scores, positive = scored(rows, 0)
        low, high = threshold_interval(Sweep(scores, Truth(positive), Cost(fp=1, fn=4)), Rule(0.2))
        assert low <= 0.2 <= high
        widths.append(high - low)
    assert widths[1] < widths[0] / 2
