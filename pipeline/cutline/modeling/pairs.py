"""Choosing the numbers whose ratios, differences and products trees get as extra columns.

A tree splits on one column at a time, so it needs many rows to learn that debt matters only relative to income.
"""

from itertools import combinations

import numpy as np
import xgboost

from cutline.modeling.families import Candidate
from cutline.modeling.problem import Problem

ROWS_PER_CLASS, ROUNDS = 10_000, 12
PROBE = {"objective": "binary:logistic", "max_depth": 4, "max_bin": 64, "colsample_bynode": 0.5, "nthread": 1}


def paired(problem: Problem, candidate: Candidate) -> int:
    return problem.params(candidate).get("paired", 0)


def pair_basis(problem: Problem, candidate: Candidate, fold: int | None) -> dict[str, np.ndarray]:
    """Every pair among the candidate's `paired` strongest numbers, judged on the fold's training rows alone."""
    count = paired(problem, candidate)
    strongest = problem.shared(("strongest", fold), lambda: _strongest(problem, fold))[:count] if count > 1 else []
    return {"pairs": np.array(list(combinations(sorted(strongest), 2)))} if len(strongest) > 1 else {}


def _strongest(problem: Problem, fold: int | None) -> list[int]:
    """The numeric columns with more than two values, by their gain in a few boosted trees."""
    negatives, positives = np.bincount(problem.truth.positive)
    rows = problem.training_rows(fold, (ROWS_PER_CLASS / negatives, ROWS_PER_CLASS / positives))
    matrix, weight = problem.matrix[rows], None if problem.weights is None else problem.weights[rows]
    sample = xgboost.DMatrix(matrix, problem.truth.positive[rows], weight=weight, **problem.xgboost_options(matrix))
    gains = xgboost.train(PROBE | {"seed": problem.seed}, sample, ROUNDS).get_score(importance_type="total_gain")
    ranked = [int(name[1:]) for name in sorted(gains, key=gains.__getitem__, reverse=True)]
    return [each for each in ranked if not problem.categorical[each] and len(np.unique(matrix[:, each])) > 2]
