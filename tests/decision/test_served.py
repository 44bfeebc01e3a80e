import numpy as np
import pytest

from cutline.decision.counts import Scores, Truth
from cutline.decision.objectives.budget import AlertBudget
from cutline.decision.objectives.fbeta import FBeta
from cutline.decision.objectives.floors import PrecisionFloor, RecallFloor
from cutline.decision.served import carry_over
from cutline.decision.sweep import Sweep
from cutline.decision.threshold import tune
from tests.kit import scored

CHANCES, SHARES = np.array([0.9, 0.5, 0.02]), np.array([0.03, 0.12, 0.85])


def blocks(seed):
    """Three blocks of equal rows, as five folds score them."""
    random = np.random.default_rng(seed)
    chance = random.choice(CHANCES, 20_000, p=SHARES)
    truth = Truth(random.random(20_000) < chance)
    return Scores(chance * (1 + random.normal(0, 0.01, 5)[np.arange(20_000) % 5]), truth), chance


def served(objective, validation, refitted, test):
    rule = tune(Sweep(validation.probability, validation.truth, objective), validation.probability).rule
    return rule, carry_over(objective, rule, validation, refitted, test)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("drift", [0.95, 1, 1.05])
@pytest.mark.parametrize(
    ("objective", "flagged"),
    [(AlertBudget(rate=0.08), 1), (PrecisionFloor(floor=0.62), 1), (RecallFloor(floor=0.5), 2)],
)
def test_a_cut_inside_a_block_moves_to_the_side_that_keeps_the_promise(objective, flagged, drift, seed):
    validation, chance = blocks(seed)
    _, found = served(objective, validation, chance * drift, Scores(chance * drift, validation.truth))
    assert (CHANCES * drift >= found.rule.threshold).sum() == flagged


def test_a_budget_below_the_top_block_names_the_smallest_that_works():
    validation, chance = blocks(0)
    for refitted in (chance, None):
        _, found = served(AlertBudget(rate=0.01), validation, refitted, Scores(chance, validation.truth))
        assert found.reachable == np.mean(chance == 0.9)


@pytest.mark.parametrize(
    "objective", [FBeta(), AlertBudget(rate=0.1), PrecisionFloor(floor=0.5), RecallFloor(floor=0.7)]
)
def test_a_model_that_has_learned_its_own_rows_keeps_the_validated_threshold(objective):
    (chance, positive), (other, labels) = scored(5000, 0), scored(2000, 1)
    learned = np.where(positive, chance**0.9, chance**1.05)
    before, found = served(objective, Scores(chance, Truth(positive)), learned, Scores(other, Truth(labels)))
    assert found.rule == before


def test_test_rows_that_overrun_a_budget_set_it_without_their_labels():
    (chance, positive), (later, labels) = scored(5000, 0), scored(2000, 1, rate=0.4)
    validation, budget = Scores(chance, Truth(positive)), AlertBudget(rate=0.1)
    first, second = (served(budget, validation, chance, Scores(later, Truth(each)))[1] for each in (labels, ~labels))
    assert first.rule == second.rule and np.mean(first.rule.flags(later)) == 0.1
