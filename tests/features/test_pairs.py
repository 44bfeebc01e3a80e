from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from cutline.decision.counts import Truth
from cutline.families.fold_steps import fold_steps
from cutline.families.problem import Candidate, Shared
from cutline.features import KNOWN
from cutline.features.pairs import Pairs
from cutline.runtime.model import Model
from cutline.search.trial import run_trial
from tests.fitting import fitted, problem_of


def loans(rows=1500, seed=0):
    """Debt matters only relative to income."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.lognormal(size=(rows, 3)), columns=["noise", "debt", "income"])
    table["region"], table["owner"] = random.choice(list("abcd"), rows), random.integers(0, 2, rows)
    odds = 8 * np.log(table["debt"] / table["income"]) - 12 + 3 * (table["region"] == "a") - 3 * table["owner"]
    return table.assign(label=(random.logistic(size=rows) < odds).astype(int))


def pairs(problem, count, fold=0):
    (step,) = fold_steps(problem, [Pairs], {"paired": count}, fold)
    return [list(pair) for pair in combinations(step.numbers.tolist(), 2)]


def test_the_strongest_numbers_are_paired_and_categories_and_flags_are_not():
    problem = problem_of(loans())
    assert pairs(problem, 0) == []
    assert pairs(problem, 2) == [[1, 2]]
    assert pairs(problem, 5) == [[0, 1], [0, 2], [1, 2]]
    assert pairs(problem_of(loans().drop(columns=["noise", "debt"])), 5) == []


def test_the_rows_that_a_fold_scores_do_not_choose_its_pairs():
    problem = problem_of(loans(600))
    positive, scored = problem.truth.positive.copy(), np.concatenate([score for _, score in problem.folds[:4]])
    positive[scored] = problem.inputs.matrix[scored, 0] > 1
    altered = replace(problem, truth=Truth(positive), folds=[(problem.folds[4][1], scored)], common=Shared())
    assert pairs(altered, 2) == [[1, 2]]
    assert 0 in pairs(altered, 2, fold=None)[0]


@pytest.mark.parametrize("family", ["xgboost", "xgboost_forest"])
def test_trees_learn_a_ratio_better_with_pairs(family):
    problem = problem_of(loans())
    plain, paired = (run_trial(problem, 0, Candidate(family, {"paired": count}), None) for count in (0, 5))
    assert paired.metrics["log_loss"] < 0.9 * plain.metrics["log_loss"]


def test_zeros_gaps_and_huge_numbers_stay_within_what_xgboost_takes():
    matrix = np.array([[6, 3], [1, 0], [0, 0], [np.nan, 2], [-1e30, 1e30]], np.float32)
    expected = [[2, 3, 18], [1e30, 1, 0], [np.nan, 0, 0], [np.nan] * 3, [-1, -1e30, -1e30]]
    np.testing.assert_allclose(Pairs(np.array([0, 1])).apply(matrix), np.c_[matrix, expected], rtol=1e-6)


def test_a_saved_model_pairs_raw_rows_as_it_did_in_training(tmp_path):
    fresh = loans(200, seed=1)
    found = fitted(loans(), fresh, trials=2, **{"search.families": "xgboost_pairs"})
    assert all(isinstance(member.learner.steps[0], Pairs) for member in found.model.members)
    found.model.save(tmp_path)
    np.testing.assert_array_equal(Model.load(tmp_path, KNOWN).probability(fresh), found.scored.test.probability)
