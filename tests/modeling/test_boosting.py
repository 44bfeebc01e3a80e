import numpy as np
import pytest

from cutline.config import given, resolve
from cutline.modeling.boosting import fit_forest, margins_by_size
from cutline.modeling.families import Candidate
from cutline.workflows.preparing import prepare
from tests.kit import customers


@pytest.mark.parametrize("size", [1, 7, 20])
def test_the_first_trees_of_a_forest_are_the_smaller_forest(size):
    settings = {"target": "churn", "families.forest.estimator": "xgboost_forest"}
    problem = prepare(resolve(given(None, settings)), customers(), None).problem
    whole, own = (fit_forest(problem, Candidate("forest", {"n_estimators": trees}), 0) for trees in (20, size))
    rows = problem.folds[0][1]
    np.testing.assert_allclose(
        margins_by_size(whole, problem, rows)[:, size - 1], own.margin(problem.matrix[rows]), atol=1e-4
    )
